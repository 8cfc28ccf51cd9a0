"""The four steps that the service, the command line and the Python API all run: read, compare, fit, merge."""
