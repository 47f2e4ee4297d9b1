"""The modules that PyG generates for each MessagePassing class."""

import sys
import tempfile
from pathlib import Path

PYG_GENERATED_ENDINGS = ("_propagate", "_edge_updater")
"""They are named after the class and its module, and reused by name."""


def remove_generated_files() -> None:
    """PyG imports each from a file in the temporary folder, and leaves that behind. Only this process's are removed."""
    for name in [name for name in sys.modules if name.endswith(PYG_GENERATED_ENDINGS)]:
        path = Path(getattr(sys.modules[name], "__file__", None) or "")
        if path.parent == Path(tempfile.gettempdir()) and path.name.startswith(f"{name}_"):
            path.unlink(missing_ok=True)
