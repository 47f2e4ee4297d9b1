"""One module for each command, with a function `command(arguments)` that returns the exit status.

A command imports what is slow, such as torch, only once its arguments have been checked. So a typo is answered at once.
"""
