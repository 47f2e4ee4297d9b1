"""From the embeddings of nodes to an embedding for a graph, or a score for a pair of nodes."""
