"""Encoders that pass no messages."""
