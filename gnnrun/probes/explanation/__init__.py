"""Which features, edges and nodes drove one prediction."""
