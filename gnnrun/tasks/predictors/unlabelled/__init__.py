"""Applying a model that was trained without labels."""
