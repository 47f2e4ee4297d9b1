"""What is predicted: the head, loss and metrics of each task."""
