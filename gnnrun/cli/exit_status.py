"""What a command tells the shell."""

DONE = 0
FAILED = 1
"""A run failed, or is not finished."""
BAD_INPUT = 2
"""An option or the data was refused, and no run was created."""
INTERRUPTED = 130
