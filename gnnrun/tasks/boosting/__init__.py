"""Gradient boosting on the same split as the model: the rival that tells whether a graph and a GNN are worth having."""
