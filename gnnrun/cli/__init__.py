"""The command line: arguments in, console output out."""
