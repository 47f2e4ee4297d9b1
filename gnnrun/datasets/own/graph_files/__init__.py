"""The files in which graph tools save a graph. Each comes down to a table of edges, and perhaps one of nodes."""
