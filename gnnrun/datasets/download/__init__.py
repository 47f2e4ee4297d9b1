"""Getting the raw files of public data sets."""
