"""Assembling and executing one run."""
