"""Generated graphs whose truth is known."""
