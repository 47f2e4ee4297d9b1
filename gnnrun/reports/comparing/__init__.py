"""Which runs belong together, and which settings differ."""
