"""Downloads land in a scratch folder first, so that `data_dir` only ever gains complete raw files."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from gnnrun.errors import InputError

LONGEST_CAUSE = 300


@contextlib.contextmanager
def scratch_folder_for(folder: Path, wanted: str) -> Iterator[Path]:
    """Gives a temporary folder on the same disk as `folder`, from which a file can be moved in one step.

    Any failure inside the block becomes an `InputError` that tells the user to get the `wanted` files by hand.
    """
    try:
        existing_parent = next(parent for parent in folder.parents if parent.exists())
        with tempfile.TemporaryDirectory(prefix=".download-", dir=existing_parent) as scratch:
            yield Path(scratch)
    except Exception as error:
        cause = str(error)[:LONGEST_CAUSE]
        if not cause:
            cause = type(error).__name__
        raise InputError(
            f"Could not download the data set ({cause}). Put these files in {folder}, "
            f"or point data_dir at a folder that has them: {wanted}"
        ) from error


def move_missing(relative_paths: Iterable[Path], staged: Path, folder: Path) -> None:
    """Moves files from `staged` into `folder`, in the order given. Whatever `folder` already has is left as it is."""
    for relative_path in relative_paths:
        destination = folder / relative_path
        if not destination.exists():
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(staged / relative_path, destination)
