"""Applying a model to the graph of users and items."""
