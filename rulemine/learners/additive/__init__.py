"""Learning a sum of rules. `steps.py` says how a table becomes one."""
