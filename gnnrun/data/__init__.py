"""Records, the data sets that return them, and splits."""
