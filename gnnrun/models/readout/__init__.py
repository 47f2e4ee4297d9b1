"""From nodes' embeddings to a row for a graph or a score for a pair."""
