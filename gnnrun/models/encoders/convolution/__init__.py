"""Encoders whose messages are a fixed weighted sum."""
