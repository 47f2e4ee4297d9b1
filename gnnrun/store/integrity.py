"""Whether the files of a finished run are still as it wrote them."""

import os
import zipfile
import zlib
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
ALWAYS_READ = ("history.csv", "depth.csv")
"""They are small, and every report plots them."""


def seal(folder: Path) -> dict[str, FileSignature]:
    """Syncs the record to disk, and returns the size and checksum of each file, for result.json."""
    paths = [folder / name for name in RECORD if (folder / name).exists()]
    for path in [*paths, folder]:
        sync(path)
    return {path.name: FileSignature(size=path.stat().st_size, crc32=_checksum(path)) for path in paths}


def damaged_files(folder: Path, result: Result, thorough: bool = False) -> list[str]:
    """Files that are missing, cut short or overwritten. Unless `thorough`, large ones are judged without reading."""
    return [name for name in _expected(result) if not is_whole(folder / name, result, thorough)]


def is_whole(path: Path, result: Result, thorough: bool = True) -> bool:
    signature = (result.files or {}).get(path.name)
    try:
        if signature is None:
            is_table = path.suffix == ".csv"
            return _table_is_whole(path, result, thorough) if is_table else archive_is_whole(path, thorough)
        if path.stat().st_size != signature.size:
            return False
        return not (thorough or path.name in ALWAYS_READ) or _checksum(path) == signature.crc32
    except OSError:
        return False


def archive_is_whole(path: Path, thorough: bool = True) -> bool:
    """.pt and .npz files are zip archives, which end in an index and carry checksums of their own."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not thorough or archive.testzip() is None
    except (zipfile.BadZipFile, OSError, ValueError, EOFError, NotImplementedError):
        return False


def _expected(result: Result) -> list[str]:
    if result.files is not None:
        return [name for name in RECORD if name in result.files]
    has_depth = "zero_rows" in result.metrics
    return [name for name in RECORD if name != "predictions.parquet" and (has_depth or name != "depth.csv")]


def _table_is_whole(path: Path, result: Result, thorough: bool) -> bool:
    """For a run that saved no checksums: the table has its header and its last row."""
    if path.name == "predictions.csv":
        return _predictions_are_whole(path, result, thorough)
    header, _, body = path.read_bytes().partition(b"\n")
    *rows, unfinished_row = body.split(b"\n")
    if unfinished_row:
        return False
    if path.name == "history.csv":
        return b"train/loss" in header and len(rows) == result.metrics["epochs_run"]
    untrained = sum(b"untrained" in row for row in rows)
    return b"stage" in header and 0 < len(rows) == 2 * untrained


def _predictions_are_whole(path: Path, result: Result, thorough: bool) -> bool:
    embeddings = path.with_name("embeddings.npz")
    with path.open("rb") as file:
        header = file.readline()
        if not (header.startswith(b"id,") and file.readline()):
            return False
        # gnnrun's tasks on nodes and on graphs have a row for each embedding.
        is_by_item = header.startswith(b"id,split") and result.config.task.is_built_in
        if thorough and is_by_item and archive_is_whole(embeddings):
            with np.load(embeddings) as saved:
                if 1 + sum(1 for _ in file) < len(saved["ids"]):
                    return False
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
