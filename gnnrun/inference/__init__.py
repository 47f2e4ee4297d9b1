"""A saved run put to use: predictions, explanations and probes."""
