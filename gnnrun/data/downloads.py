"""Getting data sets, so that `data_dir` only ever gains complete raw files."""

import contextlib
import importlib
import io
import shutil
import tempfile
import urllib.request
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError, listing


def open_pyg(source: type | str, root: Path, **arguments: Any) -> Any:
    """Process the raw files afresh: `root` may be read-only, and no cache can go stale.

    A `source` can be the name of one of PyG's classes, so that only reading pays the seconds that PyG takes to import.
    """
    source = getattr(importlib.import_module("torch_geometric.datasets"), source) if isinstance(source, str) else source
    assert isinstance(source, type)
    with tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch:
        staged = type(source.__name__, (source,), {"processed_dir": scratch, "_download": _download_whole})
        try:
            with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
                return staged(root=str(root), **arguments)
        except InputError:
            raise
        except Exception as error:
            raise InputError(
                f"Could not read the {source.__name__} files under {root} ({type(error).__name__}: {error}). "
                "Delete the data set's folder to download it again."
            ) from error


def fetch(folder: Path, names: list[str], url: str) -> Path:
    """Makes sure that `folder` has these files. `url` is the file, an archive with them, or a folder ending in /."""
    if missing := [name for name in names if not (folder / name).exists()]:
        with downloading(folder, missing, url) as staging:
            for address in [url + name for name in missing] if url.endswith("/") else [url]:
                path = staging / address.rpartition("/")[2]
                with urllib.request.urlopen(address, timeout=30) as response:
                    path.write_bytes(response.read())
                if path.name not in missing:
                    shutil.unpack_archive(path, staging, **({} if path.suffix == ".zip" else {"filter": "data"}))  # type: ignore[arg-type]
            found = [min(staging.rglob(name), key=lambda path: len(path.parts)) for name in missing]
            _move_missing(found, folder)
    return folder


def require_files(folder: Path, pattern: str, source: str) -> list[Path]:
    """For data that may not be fetched by a program, or has no stable address."""
    if not (paths := sorted(folder.glob(pattern))):
        raise InputError(f"There is no {pattern} in {folder}. Get it from {source} and put it there, or set data_dir.")
    return paths


def require_extra(module: str, extra: str, package: str = "") -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise InputError(f"This needs {package}, from gnnrun's extra `{extra}`. Run: pip install {package}") from error


@contextlib.contextmanager
def downloading(folder: Path, missing: list[str], url: str) -> Iterator[Path]:
    """A scratch folder on the same disk as `folder`. Any failure removes it and says what to do by hand."""
    try:
        anchor = next(parent for parent in folder.parents if parent.exists())
        with tempfile.TemporaryDirectory(prefix=".download-", dir=anchor) as staging:
            yield Path(staging)
    except Exception as error:
        cause = f"{type(error).__name__}: {str(error)[:120]}"
        raise InputError(
            f"Could not download the data set ({cause}). Get these files from {url} and put them in {folder}, "
            f"or point data_dir at a folder that has them: {listing(missing, 20)}"
        ) from error


def _move_missing(paths: Iterable[Path], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        if not (folder / path.name).exists():
            shutil.move(path, folder / path.name)


def _download_whole(dataset: Any) -> None:
    missing = [Path(path).name for path in dataset.raw_paths if not Path(path).exists()]
    if not missing:
        return
    root, raw = dataset.root, Path(dataset.raw_dir)
    with downloading(raw, missing, str(getattr(dataset, "url", "its publisher"))) as staging:
        dataset.root = str(staging)
        Path(dataset.raw_dir).mkdir(parents=True)
        dataset.download()
        dataset.process()  # A mirror's error page downloads well, and fails only here.
        _move_missing(list(Path(dataset.raw_dir).iterdir()), raw)
    dataset.root = root
