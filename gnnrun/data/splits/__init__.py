"""Ways to divide items into training, validation and test parts."""
