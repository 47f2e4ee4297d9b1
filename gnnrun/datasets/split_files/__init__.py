"""`split=file`: splits that are kept in a file of their own, beside the data."""
