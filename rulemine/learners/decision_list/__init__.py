"""Learning a list as a whole. `steps.py` says how a table becomes one."""
