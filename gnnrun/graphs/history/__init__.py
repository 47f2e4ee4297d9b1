"""A history as of some moment: what had happened to each node by then, as a sampled graph and as a summary."""
