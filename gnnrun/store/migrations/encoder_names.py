"""What encoders called their weights in 0.1.0."""

ENCODER_RENAMES: list[tuple[str, str]] = []
"""Each is a regular expression for a saved key, and its replacement."""
