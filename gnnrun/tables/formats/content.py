"""A file's content as bytes or as text, within the limits of size and memory."""

import contextlib
import gzip
import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from gnnrun.errors import InputError
from gnnrun.system.memory import free_memory, require_memory
from gnnrun.system.patterns import matching_files

if TYPE_CHECKING:
    from bs4 import UnicodeDammit

# Beautiful Soup would log a file that it cannot decode, beside the error that says so.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

# The bytes that each format starts with.
PARQUET = b"PAR1"
ZIP = b"PK\x03\x04"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
GZIP = b"\x1f\x8b"

MOST_BYTES = 4 * 10**9
MEMORY_PER_BYTE = 8
PIECE_BYTES = 16 * 2**20
START_BYTES = 64 * 2**10
USUAL_ENCODINGS = ["utf-8", "windows-1252"]


class FileText(NamedTuple):
    text: str
    notes: tuple[str, ...]


@contextlib.contextmanager
def reading(path: Path, formats: str) -> Iterator[None]:
    """Each format's library has its own errors for a damaged file. They all become one that names the file."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, not a file.")
    if matching_files(path):
        raise InputError(f"{path.name} is a pattern, and only tables can be in several files. Name one file.")
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"Cannot read {path} ({_cause(error)}). It must be {formats}.") from error


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    message = str(error)
    return message[:150] if message else type(error).__name__


def require_room(path: Path, num_bytes: float) -> None:
    """Refuses a table of this unpacked size if it is past the limit, or would not fit in memory."""
    advice = "Use fewer rows or columns."
    if num_bytes > MOST_BYTES:
        limit = f"{MOST_BYTES // 10**9} GB"
        raise InputError(f"{path.name} holds more than {limit}, which is the limit for a table. {advice}")
    require_memory(MEMORY_PER_BYTE * num_bytes, f"Reading {path.name}", advice)


def read_bytes(path: Path) -> bytes:
    """The content, unpacked in pieces, so that a small archive of a huge file is refused before it fills memory."""
    require_room(path, path.stat().st_size)
    limit = min(MOST_BYTES, free_memory() // MEMORY_PER_BYTE)
    content = io.BytesIO()
    with _open_unpacked(path) as file:
        for piece in iter(lambda: file.read(PIECE_BYTES), b""):
            content.write(piece)
            if content.tell() > limit:
                require_room(path, content.tell())
    return content.getvalue()


def read_text(path: Path, encoding: str | None) -> FileText:
    """The whole file as text. `encoding` is the user's option."""
    decoded = _decode(read_bytes(path), encoding)
    # No cell holds a NUL, but a log that was cut off is padded with them.
    text = (decoded.unicode_markup or "").replace("\0", "")
    if not text.strip():
        raise InputError(f"{path.name} is empty.")

    used = str(decoded.original_encoding)
    if decoded.contains_replacement_characters or (encoding and used != encoding.lower()):
        wanted = f"the encoding {encoding}" if encoding else "a known encoding"
        raise InputError(f"{path.name} is not text in {wanted}. Save it as UTF-8, or set dataset.encoding.")
    if encoding or used.startswith("utf"):
        return FileText(text, notes=())
    note = f"{path.name} is not UTF-8, and was read as {used}. If letters look wrong, set dataset.encoding."
    return FileText(text, notes=(note,))


def read_start(path: Path, encoding: str | None) -> str:
    """The first lines, which show the format. Blank for a workbook or Parquet."""
    with reading(path, "a table or a graph"), _open_unpacked(path) as file:
        start = file.read(START_BYTES)
    if start.startswith((PARQUET, ZIP)):
        return ""
    return _decode(start, encoding).unicode_markup or ""


def _decode(content: bytes, encoding: str | None) -> "UnicodeDammit":
    from bs4 import UnicodeDammit  # Slow to import.

    named = [encoding] if encoding else []
    return UnicodeDammit(content, known_definite_encodings=named, user_encodings=USUAL_ENCODINGS)


def _open_unpacked(path: Path) -> IO[bytes] | gzip.GzipFile:
    with path.open("rb") as file:
        is_gzipped = file.read(len(GZIP)) == GZIP
    return gzip.open(path) if is_gzipped else path.open("rb")
