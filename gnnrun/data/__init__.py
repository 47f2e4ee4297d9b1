"""Records, `Graph` and splits: the forms that data takes inside gnnrun."""
