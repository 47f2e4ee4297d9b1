"""Reading a table of nodes. Start at `read.read_nodes`."""
