"""The forms that the features of nodes and edges take, and what each learns from the training rows."""
