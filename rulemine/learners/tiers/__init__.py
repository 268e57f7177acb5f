"""Learning a list of tiers. `steps.py` says how a table becomes one."""
