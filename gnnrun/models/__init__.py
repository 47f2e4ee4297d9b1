"""Encoders: from a graph to one row a node."""
