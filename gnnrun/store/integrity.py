"""Whether the files of a finished run are still as it wrote them.

A run notes each file's size and checksum in result.json. Runs of format 1 did not, so their files are judged by their
own structure.
"""

import os
import zipfile
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from gnnrun.store.files import sync
from gnnrun.store.result import FileSignature, Result

RECORD = (
    "history.csv",
    "depth.csv",
    "predictions.csv",
    "predictions.parquet",
    "embeddings.npz",
    "weights.pt",
    "preprocessing.pt",
)
"""The files that only training again can bring back."""
OF_A_REFIT = ("first_fit_weights.pt", "first_fit_preprocessing.pt", "refit_history.csv")
"""More such files, which only a run with `refit=true` has."""
ALWAYS_READ = ("history.csv", "depth.csv")
"""They are small, and every report plots them."""
BLOCK_BYTES = 1 << 20


def seal(folder: Path) -> dict[str, FileSignature]:
    """Waits until the run's files are on the disk, and returns the size and checksum of each, for result.json."""
    files = [folder / name for name in (*RECORD, *OF_A_REFIT) if (folder / name).exists()]
    # A disk that is asked for all of them at once takes hardly longer than for one.
    with ThreadPoolExecutor(max_workers=len(files) + 1) as threads:
        list(threads.map(sync, [*files, folder]))
    return {path.name: FileSignature(size=path.stat().st_size, crc32=_checksum(path)) for path in files}


def damaged_files(folder: Path, result: Result, thorough: bool = False) -> list[str]:
    """Files that are missing, cut short or overwritten. Unless `thorough`, large ones are judged without reading."""
    return [name for name in _expected_files(result) if not is_whole(folder / name, result, thorough)]


def is_whole(path: Path, result: Result, thorough: bool = True) -> bool:
    try:
        if result.files is not None and path.name in result.files:
            return _matches(path, result.files[path.name], thorough)
        return _looks_whole(path, result, thorough)
    except OSError:
        return False


def archive_is_whole(path: Path, thorough: bool = True) -> bool:
    """.pt and .npz files are zip archives, which end in an index and carry checksums of their own."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not thorough or archive.testzip() is None
    except (zipfile.BadZipFile, OSError, ValueError, EOFError, NotImplementedError):
        return False


def _expected_files(result: Result) -> list[str]:
    if result.files is not None:
        return [name for name in (*RECORD, *OF_A_REFIT) if name in result.files]
    never_written = ["predictions.parquet"]
    if "zero_rows" not in result.metrics:  # The depth probe reports this metric.
        never_written.append("depth.csv")
    return [name for name in RECORD if name not in never_written]


def _matches(path: Path, signature: FileSignature, thorough: bool) -> bool:
    if path.stat().st_size != signature.size:
        return False
    if thorough or path.name in ALWAYS_READ:
        return _checksum(path) == signature.crc32
    return True


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        for block in iter(lambda: file.read(BLOCK_BYTES), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _looks_whole(path: Path, result: Result, thorough: bool) -> bool:
    """For a file without a checksum. A table must have its header and its last row."""
    if path.suffix != ".csv":
        return archive_is_whole(path, thorough)
    if path.name == "predictions.csv":
        return _predictions_look_whole(path, result, thorough)

    header, _, body = path.read_bytes().partition(b"\n")
    *rows, unfinished_row = body.split(b"\n")
    if unfinished_row:
        return False
    if path.name == "history.csv":
        return b"train/loss" in header and len(rows) == result.metrics["epochs_run"]
    # depth.csv has each layer twice: untrained, and then trained.
    num_layers = sum(b"untrained" in row for row in rows)
    return b"stage" in header and num_layers > 0 and len(rows) == 2 * num_layers


def _predictions_look_whole(path: Path, result: Result, thorough: bool) -> bool:
    with path.open("rb") as file:
        header = file.readline()
        first_row = file.readline()
        if not header.startswith(b"id,") or not first_row:
            return False
        # gnnrun's tasks on nodes and on graphs have a row for each embedding.
        if thorough and header.startswith(b"id,split") and result.config.task.is_built_in:
            num_rows = 1 + sum(1 for _ in file)
            if num_rows < _count_embeddings(path.with_name("embeddings.npz")):
                return False
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _count_embeddings(path: Path) -> int:
    """0 if the file cannot tell."""
    if not archive_is_whole(path):
        return 0
    with np.load(path) as saved:
        return len(saved["ids"])
