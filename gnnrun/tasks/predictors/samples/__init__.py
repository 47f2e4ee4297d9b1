"""Applying a model to many small graphs."""
