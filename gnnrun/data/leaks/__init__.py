"""Finding what would give a label away: repeated items, and features that copy it."""
