"""What gnnrun needs to know of the machine: its memory, signals, streams and installed extras."""
