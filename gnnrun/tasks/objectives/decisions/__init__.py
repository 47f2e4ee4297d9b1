"""From a model's scores for two classes to probabilities that can be trusted, and from those to a yes or a no."""
