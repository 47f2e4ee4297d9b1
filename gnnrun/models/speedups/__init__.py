"""Ways in which a `Stack` saves time or memory, one to a file. The other is `Stack.mean_output`."""
