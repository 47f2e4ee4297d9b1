"""Reaching an MLflow store: the one in the outputs folder, somebody's database, or a server."""
