"""Predicting which links exist."""
