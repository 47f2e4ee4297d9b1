"""Parsed public data, kept so that a later command need not parse it again, nor import what parses it."""
