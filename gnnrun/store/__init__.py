"""Run, sweep and search folders, and the records in them."""
