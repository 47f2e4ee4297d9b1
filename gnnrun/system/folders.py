"""Where gnnrun keeps what belongs to no one project."""

import os
from pathlib import Path


def user_cache() -> Path:
    """gnnrun's part of the user's cache folder. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gnnrun")
