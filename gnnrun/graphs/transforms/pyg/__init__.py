"""Transforms in PyG's form: its own, and the user's. PyG is slow to import, so that waits until one is used."""
