"""Predictors: what it takes to apply a trained model to new data, with no split and no labels."""
