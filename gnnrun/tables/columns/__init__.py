"""What each kind of column becomes. `gnnrun.tables.features` puts these together."""
