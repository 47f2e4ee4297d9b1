"""Encoders that learn or choose their messages."""
