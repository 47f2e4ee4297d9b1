"""Data sets. Each reads or generates one record."""
