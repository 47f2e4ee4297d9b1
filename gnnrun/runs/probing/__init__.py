"""The probes, applied to a run: those that every run gets, and those that are asked for by name."""
