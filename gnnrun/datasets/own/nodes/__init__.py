"""Reading a table of nodes."""
