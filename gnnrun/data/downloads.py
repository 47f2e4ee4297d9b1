"""Opening PyG data sets so that `data_dir` only ever gains complete raw files."""

import contextlib
import io
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError, listing


def open_pyg(source: type, root: Path, **arguments: Any) -> Any:
    """Process the raw files afresh: `root` may be read-only, and no cache can go stale."""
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


def move_missing(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in source.iterdir():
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
        move_missing(Path(dataset.raw_dir), raw)
    dataset.root = root
