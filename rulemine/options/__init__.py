"""Every option, declared once. The command line, configs and the Python API are all made from these."""
