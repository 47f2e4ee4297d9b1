"""Reading a file of edges."""
