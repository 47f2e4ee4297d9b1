"""Opening an .npz file or a folder of .npy files, for the readers of graphs and of splits."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.data.large import open_array
from gnnrun.errors import InputError
from gnnrun.system.memory import require_memory

Arrays = Mapping[str, Any]

COPIES_WHILE_READING = 4
TOO_LARGE = "Use fewer rows or, for dataset=npz, a folder with an .npy file for each array."


def load_arrays(source: str | Path | Arrays) -> tuple[str, Arrays]:
    """What messages call the source, and its arrays."""
    if not isinstance(source, str | Path):
        return "the mapping", {key: np.asarray(values) for key, values in source.items()}
    if Path(source).is_dir():
        return Path(source).name, {path.stem: _open_in_folder(path) for path in sorted(Path(source).glob("*.npy"))}
    try:
        with zipfile.ZipFile(source) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        require_memory(COPIES_WHILE_READING * unpacked_bytes, f"Reading {source}", TOO_LARGE)
        with np.load(source) as file:
            return Path(source).name, dict(file)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {source} ({error}). Save arrays of numbers or text with numpy.savez.") from error


def _open_in_folder(path: Path) -> np.ndarray:
    try:
        return open_array(path)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"Cannot read {path} ({error}). Save an array of numbers or text with numpy.save.") from error


def with_a_row_each(mask: np.ndarray, count: int) -> np.ndarray:
    """Masks for several splits are kept as [count, splits] by some, and as [splits, count] by others."""
    return mask.T if mask.ndim == 2 and len(mask) != count and mask.shape[1] == count else mask
