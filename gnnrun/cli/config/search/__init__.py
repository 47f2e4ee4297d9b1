"""Reading the command line of `gnnrun tune`. Start at `space`."""
