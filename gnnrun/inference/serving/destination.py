"""The folder of an exported model, which is written whole or not at all. Nothing slow is imported here."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from gnnrun.errors import InputError

DATA = Path("data", "model")
"""Where MLflow puts the folder of gnnrun's own files."""
RECORD = "model.json"


def is_exported(path: Path) -> bool:
    return (path / "MLmodel").is_file() and (path / DATA).is_dir()


def check_destination(path: Path, force: bool) -> None:
    """Even `force` replaces only an exported model, so that a slip of the keyboard cannot delete other work."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: its folder does not exist.")
    if Path.cwd().is_relative_to(path):
        raise InputError(f"{path} holds the working directory. Name a new folder, such as --out model.")
    is_free = not path.exists() or (path.is_dir() and not any(path.iterdir()))
    if is_free:
        return
    if not is_exported(path):
        raise InputError(f"{path} exists and is not an exported model, so it is never replaced. Choose another name.")
    if not force:
        raise InputError(f"{path} exists. Choose another name, or add --force to replace it.")


@contextlib.contextmanager
def writing_to(path: Path, force: bool) -> Iterator[Path]:
    """A path for the new model, which takes the place of `path` if the block succeeds."""
    with tempfile.TemporaryDirectory(prefix=".export-", suffix=".partial", dir=path.parent) as scratch:
        new = Path(scratch, "new")
        old = Path(scratch, "old")
        yield new
        check_destination(path, force)  # Something may have been put there meanwhile.
        try:
            if path.exists():
                path.rename(old)
            new.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)
