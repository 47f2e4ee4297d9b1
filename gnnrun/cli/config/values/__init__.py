"""The values of one job: set, resolved and checked. Start at `composing`."""
