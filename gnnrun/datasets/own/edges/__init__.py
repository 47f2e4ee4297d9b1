"""Reading a file of edges. Start at `read.read_edges`."""
