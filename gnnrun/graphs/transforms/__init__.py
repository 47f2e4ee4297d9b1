"""What is computed from a graph once it is built. Start at `transform`, and then `pipeline`."""
