"""Memory, signals and streams: what gnnrun needs to know of the machine."""
