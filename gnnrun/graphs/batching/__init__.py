"""Cutting graphs into mini-batches, and joining them into one."""
