"""What is fitted on the training part, for each kind of record."""
