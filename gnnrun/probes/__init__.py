"""Measurements of a model that never change it."""
