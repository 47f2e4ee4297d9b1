"""Applying a model to pairs of nodes and to triples."""
