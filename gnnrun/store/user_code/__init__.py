"""Users' own modules: loading them, and keeping a copy with each run."""
