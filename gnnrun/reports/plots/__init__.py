"""Plots, drawn from saved tables."""
