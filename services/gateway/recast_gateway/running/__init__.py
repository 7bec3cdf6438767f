"""Beginning a run, starting and watching its executions, and planning its waves."""
