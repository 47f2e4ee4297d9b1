"""Whether the files of a finished run are still as it wrote them."""

import zipfile
import zlib
from pathlib import Path
from typing import Any

from gnnrun.runs.files import sync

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


def seal(folder: Path) -> dict[str, dict[str, int]]:
    """Syncs the record to disk, and returns the size and checksum of each file, for result.json."""
    paths = [folder / name for name in RECORD if (folder / name).exists()]
    for path in [*paths, folder]:
        sync(path)
    return {path.name: {"size": path.stat().st_size, "crc32": _checksum(path)} for path in paths}


def damaged_files(folder: Path, result: dict[str, Any], thorough: bool = False) -> list[str]:
    """Files that are missing, cut short or overwritten. Unless `thorough`, large ones are judged without reading."""
    return [name for name in _expected(result) if not is_whole(folder / name, result, thorough)]


def is_whole(path: Path, result: dict[str, Any], thorough: bool = True) -> bool:
    signature = result.get("files", {}).get(path.name)
    try:
        if signature is None:
            return _table_is_whole(path, result) if path.suffix == ".csv" else archive_is_whole(path, thorough)
        if path.stat().st_size != signature["size"]:
            return False
        return not (thorough or path.name in ALWAYS_READ) or _checksum(path) == signature["crc32"]
    except OSError:
        return False


def archive_is_whole(path: Path, thorough: bool = True) -> bool:
    """.pt and .npz files are zip archives, which end in an index and carry checksums of their own."""
    try:
        with zipfile.ZipFile(path) as archive:
            return not thorough or archive.testzip() is None
    except (zipfile.BadZipFile, OSError, ValueError, EOFError, NotImplementedError):
        return False


def _expected(result: dict[str, Any]) -> list[str]:
    if "files" in result:
        return [name for name in RECORD if name in result["files"]]
    has_depth = "zero_rows" in result["metrics"]
    return [name for name in RECORD if name != "predictions.parquet" and (has_depth or name != "depth.csv")]


def _table_is_whole(path: Path, result: dict[str, Any]) -> bool:
    """For a run that saved no checksums: the table has its header and its last row."""
    if path.name in ALWAYS_READ:
        header, _, body = path.read_bytes().partition(b"\n")
        *rows, last = body.split(b"\n")
        if path.name == "history.csv":
            return b"train/loss" in header and len(rows) == result["metrics"]["epochs_run"] and not last
        untrained = sum(b"untrained" in row for row in rows)
        return b"stage" in header and 0 < len(rows) == 2 * untrained and not last
    with path.open("rb") as file:
        if not (file.readline().startswith(b"id,") and file.readline()):
            return False
        file.seek(-1, 2)
        return file.read() == b"\n"


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
