"""The tables of a summary, and the formats that they are written in. Start at `table`."""
