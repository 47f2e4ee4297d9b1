"""The name of a cache entry: a hash of everything that the parsed data depends on. So no entry can go stale."""

import functools
import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parents[2]
PARSING_CODE = ("datasets", "tables", "data", "system")
"""The packages that a reader may import."""
PARSING_LIBRARIES = (
    *("numpy", "scipy", "pandas", "pyarrow", "torch", "torch_geometric"),
    *("scikit-learn", "rdkit", "rdflib", "networkx"),
)


def key_of(reader: str, options: Mapping[str, Any], folder: Path | None) -> str:
    """Raises `TypeError` for options that are not plain values, and `OSError` if a file in `folder` cannot be read."""
    files = {} if folder is None else _hashes(folder)
    text = json.dumps([reader, options, files, _parser()], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


@functools.cache
def _parser() -> tuple[dict[str, str], dict[str, str | None]]:
    """gnnrun's source, since an installed version can be edited, and the versions of the libraries."""
    sources = [*PACKAGE.glob("*.py"), *(path for name in PARSING_CODE for path in (PACKAGE / name).rglob("*.py"))]
    code = {str(path.relative_to(PACKAGE)): _hash(path) for path in sources}
    return code, {name: _version(name) for name in PARSING_LIBRARIES}


def _version(library: str) -> str | None:
    try:
        return metadata.version(library)
    except metadata.PackageNotFoundError:
        return None


def _hashes(folder: Path) -> dict[str, str]:
    return {str(path.relative_to(folder)): _hash(path) for path in _files_in(folder)}


def _files_in(folder: Path) -> Iterator[Path]:
    """At any depth, and behind symbolic links, which readers follow too."""
    for parent, _, names in os.walk(folder, followlinks=True):
        paths = (Path(parent, name) for name in names)
        yield from (path for path in paths if path.is_file())


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
