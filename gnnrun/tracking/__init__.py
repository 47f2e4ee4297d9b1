"""The only user of MLflow, which mirrors the run folders."""
