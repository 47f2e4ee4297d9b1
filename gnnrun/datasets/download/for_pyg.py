"""Making PyG's data sets download through gnnrun's downloader, since PyG's own does not verify certificates.

PyG has no setting for this. Its classes call two public functions, which are replaced while one of them is read.
"""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


@contextlib.contextmanager
def checked_downloads() -> Iterator[None]:
    from unittest.mock import patch  # Slow to import, as PyG is.

    from torch_geometric.data import download_url
    from torch_geometric.io import fs

    copy = fs.cp
    terminal = sys.stderr  # PyG's own chatter is silenced later, and the progress must still be seen.

    def save(url: str, folder: str, log: bool = True, filename: str | None = None) -> str:
        from gnnrun.datasets.download.downloader import download

        path = Path(folder, filename or urlsplit(url).path.rpartition("/")[2])
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.redirect_stderr(terminal):
                download(url, path)
        return str(path)

    def copy_or_save(source: str, destination: str, *arguments: Any, **options: Any) -> None:
        if urlsplit(source).scheme not in ("http", "https"):
            return copy(source, destination, *arguments, **options)
        with tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch:
            return copy(save(source, scratch), destination, *arguments, **options)

    with contextlib.ExitStack() as replaced:
        replaced.enter_context(patch.object(fs, "cp", copy_or_save))
        for name, module in list(sys.modules.items()):  # Each has imported the function under a name of its own.
            if name.startswith("torch_geometric.") and vars(module).get("download_url") is download_url:
                replaced.enter_context(patch.object(module, "download_url", save))
        yield
