"""How a data set gets its raw files, and has PyG read them."""

import contextlib
import importlib
import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gnnrun.datasets.download.fetching import Source, move_missing, provide, staging_for
from gnnrun.errors import InputError


def fetch(folder: Path, names: list[str], url: str) -> Path:
    """Makes sure that `folder` has these files. `url` is the file, an archive with them, or a folder ending in /."""
    provide(folder, [Source(url, names)])
    return folder


def pyg_class(name: str) -> Any:
    """One of PyG's data set classes, by name, so that only reading pays the seconds that PyG takes to import."""
    return getattr(importlib.import_module("torch_geometric.datasets"), name)


def open_named(reader: type, folder: Path, sources: Sequence[Source], **arguments: Any) -> Any:
    """A named data set: gnnrun downloads its raw files into `folder`, and PyG's class `reader` only reads them."""

    def read(raw: Path) -> Any:
        return _process_afresh(reader, raw.parent, {"raw_dir": str(raw), "has_download": False}, arguments)

    provide(folder, sources, read)
    try:
        return read(folder)
    except Exception as error:
        raise _unreadable(reader, folder, error) from error


def open_pyg(source: type | str, root: Path, **arguments: Any) -> Any:
    """Any PyG data set class, or the name of one. Only the class knows its addresses, so it does its own download."""
    reader = pyg_class(source) if isinstance(source, str) else source
    try:
        return _process_afresh(reader, root, {"_download": _download_whole}, arguments)
    except InputError:
        raise
    except Exception as error:
        raise _unreadable(reader, root, error) from error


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


def _process_afresh(reader: type, root: Path, overrides: dict[str, Any], arguments: dict[str, Any]) -> Any:
    """Processed files go to a scratch folder: `root` may be read-only, and no cache can go stale."""
    with tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch:
        staged = type(reader.__name__, (reader,), {"processed_dir": scratch} | overrides)
        with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
            return staged(root=str(root), **arguments)


def _unreadable(reader: type, folder: Path, error: Exception) -> InputError:
    return InputError(
        f"Could not read the {reader.__name__} files under {folder} ({type(error).__name__}: {error}). "
        "Delete the data set's folder to download it again."
    )


def _download_whole(dataset: Any) -> None:
    missing = [Path(path).name for path in dataset.raw_paths if not Path(path).exists()]
    if not missing:
        return
    root, raw = dataset.root, Path(dataset.raw_dir)
    with staging_for(raw, [Source(str(getattr(dataset, "url", "its publisher")), missing)]) as staging:
        dataset.root = str(staging)
        staged = Path(dataset.raw_dir)
        staged.mkdir(parents=True)
        dataset.download()
        dataset.process()  # A mirror's error page downloads well, and fails only here.
        move_missing([Path(path.name) for path in staged.iterdir()], staged, raw)
    dataset.root = root
