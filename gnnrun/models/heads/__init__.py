"""Heads: from an encoder's embeddings to a prediction for each node, edge, link, graph or rating."""
