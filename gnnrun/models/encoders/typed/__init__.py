"""Encoders for graphs whose edges or nodes have types."""
