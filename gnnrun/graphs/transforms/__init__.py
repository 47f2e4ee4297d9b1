"""What is computed from a graph once it is built."""
