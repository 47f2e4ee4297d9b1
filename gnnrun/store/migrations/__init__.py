"""Bringing what an earlier release stored up to today's format, in memory. The files stay as they are."""
