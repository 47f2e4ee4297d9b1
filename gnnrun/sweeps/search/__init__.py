"""Searching for hyper-parameters with Optuna: `gnnrun tune`."""
