"""From a record to the graph that a model reads."""
