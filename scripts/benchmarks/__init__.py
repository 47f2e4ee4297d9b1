"""What scripts/benchmark measures. `__main__.py` lists the parts, and each part gives `Case`s."""
