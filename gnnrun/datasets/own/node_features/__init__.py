"""`dataset.node_features`: features that come in a file of their own, and join those of the table of nodes."""
