"""Encoders for graphs whose edges or nodes have types."""

NEEDS_TYPES = "needs edge types, and this graph has none. Use model=gcn, or name the column with dataset.edge_type."
