"""Applying a model to examples of a history, each as of its own time."""
