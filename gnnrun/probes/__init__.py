"""Measurements of a model that never change it. Throughout, `z` is a matrix with an embedding for each node."""
