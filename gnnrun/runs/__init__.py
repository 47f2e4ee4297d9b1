"""Assembling, executing, storing and reporting runs."""
