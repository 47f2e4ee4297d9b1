"""The `graph` group: builders decide the edges."""
