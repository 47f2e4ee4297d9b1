"""What tasks' heads called their weights in 0.1.0."""

HEAD_RENAMES: list[tuple[str, str]] = []
"""Each is a regular expression for a saved key, and its replacement."""
