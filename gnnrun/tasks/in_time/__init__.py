"""Tasks on a history. Each example has a time, and sees only what happened strictly before it."""
