"""The one reader of tables: delimited text (gzipped or not), Parquet and xlsx."""

import contextlib
import csv
import gzip
import io
import itertools
import logging
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from gnnrun.errors import InputError, listing
from gnnrun.system.memory import free_memory, require_memory
from gnnrun.tables.layout import find_table
from gnnrun.tables.table import Column, Table, TableOptions, fold

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

MOST_BYTES = 4 * 10**9
MOST_COLUMNS = 50_000
MEMORY_PER_BYTE = 8
PIECE_BYTES, START_BYTES = 16 << 20, 64 << 10
SEPARATORS = ("\t", ";", ",", "|")
SPACES = r"\s+"
SMALLER = "Use fewer rows or columns."


def read_table(
    path: str | Path,
    options: TableOptions,
    names: Sequence[Column | None] = (),
    is_data: Callable[[list[str]], bool] | None = None,
    sheet: str = "",
    may_be_empty: bool = False,
) -> Table:
    """`names` are columns to expect, and `is_data` recognises a row of data: both help to find the header.

    In a workbook, the sheet called `sheet` is read if there is one, and else the one with the most of `names`.
    """
    path = Path(path)
    with reading(path, "CSV, TSV, gzip, Parquet or xlsx"):
        with path.open("rb") as file:
            start = file.read(4)
        if start == b"PAR1":
            return _read_parquet(path, options, may_be_empty)
        if start == b"\xd0\xcf\x11\xe0":
            raise InputError(f"{path.name} is an old or password-protected workbook. Save it as .xlsx or .csv.")
        if start == b"PK\x03\x04":
            cells, notes = _read_sheet(path, sheet, names)
            grid = Table(cells, path, options, notes=notes, unit="row")
        else:
            grid = _read_delimited(path, options)
    return find_table(grid, names, is_data, may_be_empty)


@contextlib.contextmanager
def reading(path: Path, formats: str) -> Iterator[None]:
    """Each format's library has its own errors for a damaged file. They all become one that names the file."""
    if not path.is_file():
        raise InputError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error)[:150] or type(error).__name__
        raise InputError(f"Cannot read {path} ({cause}). It must be {formats}.") from error


def open_bytes(path: Path) -> IO[bytes] | gzip.GzipFile:
    """The file's content, unpacked if it is gzipped."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def text_start(path: Path, options: TableOptions) -> str:
    """The first lines, which show the format. Blank for a workbook or Parquet."""
    with reading(path, "a table or a graph"), open_bytes(path) as file:
        start = file.read(START_BYTES)
    if start.startswith((b"PAR1", b"PK\x03\x04")):
        return ""
    return _decoded(start, options).unicode_markup or ""


def _decoded(raw: bytes, options: TableOptions) -> UnicodeDammit:
    return UnicodeDammit(raw, [options.encoding] if options.encoding else [], user_encodings=["utf-8", "windows-1252"])


def read_bytes(path: Path) -> bytes:
    """In pieces, so that a small archive of a huge file is refused as soon as it passes the limit."""
    _require_room(path, path.stat().st_size)
    limit = min(MOST_BYTES, free_memory() // MEMORY_PER_BYTE)
    content = io.BytesIO()
    with open_bytes(path) as file:
        while piece := file.read(PIECE_BYTES):
            content.write(piece)
            if content.tell() > limit:
                _require_room(path, content.tell())
    return content.getvalue()


def _require_room(path: Path, size: float) -> None:
    if size > MOST_BYTES:
        raise InputError(
            f"{path.name} holds more than {MOST_BYTES // 10**9} GB, which is the limit for a table. {SMALLER}"
        )
    require_memory(MEMORY_PER_BYTE * size, f"Reading {path.name}", SMALLER)


def read_text(path: Path, options: TableOptions) -> tuple[str, tuple[str, ...]]:
    """The file's text, and notes on how it was read."""
    raw = read_bytes(path)
    if not raw:
        raise InputError(f"{path.name} is empty.")
    decoded = _decoded(raw, options)
    if decoded.contains_replacement_characters:
        raise InputError(f"{path.name} is not text in a known encoding. Save it as UTF-8, or set dataset.encoding.")
    text, encoding = (decoded.unicode_markup or "").replace("\0", ""), decoded.original_encoding or "utf-8"
    del raw, decoded
    if options.encoding and encoding != options.encoding.lower():
        raise InputError(f"{path.name} cannot be read as dataset.encoding={options.encoding}. Save it as UTF-8.")
    guessed = not encoding.startswith("utf") and not options.encoding
    notes = (
        f"{path.name} is not UTF-8, and was read as {encoding}. If letters look wrong, set dataset.encoding.",
    ) * guessed
    if not text.strip():
        raise InputError(f"{path.name} is empty.")
    return text, notes


def _read_delimited(path: Path, options: TableOptions) -> Table:
    text, notes = read_text(path, options)
    if re.match(r"\s*(<\?xml|<!doctype|<html|\{\s*\"|\[\s*[{\[])", text[:200], re.IGNORECASE):
        raise InputError(f"{path.name} is XML, HTML or JSON, not a table. Save it as .csv, .parquet or .xlsx.")
    comments = ""
    if found := re.match(r"(?:(?:# |#\r?(?=\n)|% )[^\n]*\n)+", text):
        comments = found[0]
        text = "\n" * comments.count("\n") + text[found.end() :]  # Blanked, so that lines keep their numbers.
    separator, width = text_layout(text[:2_000_000])
    if width > MOST_COLUMNS:
        raise InputError(f"{path.name} has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Use dataset=npz.")
    lines, quoted = text.count("\n") + (not text.endswith("\n")), '"' in text
    source = io.BytesIO(text.encode())
    del text
    try:
        chunks = pd.read_csv(
            source,
            sep=separator,
            header=None,
            names=range(width),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=separator != "\t",
            chunksize=max(5000, 1_000_000 // width),
            low_memory=False,
        )
        grid = pd.concat(chunks, ignore_index=True)
    except pd.errors.ParserError as error:
        raise InputError(_explain(path, error)) from error
    grid.index += 1
    if quoted and len(grid) < lines:  # Some cells span lines.
        breaks = sum(grid[column].str.count("\n").to_numpy() for column in grid)
        grid.index += np.cumsum(breaks) - breaks
    return Table(grid, path, options, notes=notes, comments=comments)


def text_layout(text: str) -> tuple[str, int]:
    """The separator that cuts the most lines into the same number of cells, and the most cells in a line."""
    lines = list(itertools.islice((line for line in io.StringIO(text, newline=None) if line.strip()), 200))
    widths = {separator: _widths(lines, separator) for separator in SEPARATORS}

    def agreement(separator: str) -> int:
        return max((count for width, count in Counter(widths[separator]).items() if width > 1), default=0)

    best = max(SEPARATORS, key=agreement)
    words = [len(line.split()) for line in lines]
    separated, spaced = (sum(count > 1 for count in counts) for counts in (widths[best], words))
    if separated < 0.3 * len(lines) and spaced > 0.7 * len(lines):
        return SPACES, max(words)
    return best, max(widths[best], default=1)


def _widths(lines: list[str], separator: str) -> list[int]:
    try:
        return [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")]
    except csv.Error:  # One huge cell: this is not the separator.
        return []


def _explain(path: Path, error: Exception) -> str:
    if long := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
        return (
            f"{path.name}, line {long[2]} has {long[3]} cells, not {long[1]}. Put text that holds the separator in "
            "quotes."
        )
    if unclosed := re.search(r"EOF inside string starting at row (\d+)", str(error)):
        return f"{path.name}, line {int(unclosed[1]) + 1} opens a quote that never closes. Close it, or double it."
    return f"{path.name} is not a table ({str(error).strip()})."


def _read_sheet(path: Path, wanted: str, names: Sequence[Column | None]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{path.name} is an archive, not a workbook. Unpack it, or save it as .xlsx or .csv.")
        _require_room(path, sum(member.file_size for member in archive.infolist()))
    with pd.ExcelFile(path, engine="openpyxl") as book:
        sheets = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
        named = [name for name in sheets if fold(name) == wanted]
        grids = {name: book.parse(name, header=None, dtype=object, keep_default_na=False) for name in named or sheets}
    words = {fold(str(name)) for name in names if name is not None}

    def expected_names(name: str) -> int:
        return len(words.intersection(fold(str(cell)) for cell in grids[name].head(50).to_numpy().flat))

    name = max(grids, key=lambda name: (expected_names(name), grids[name].size))
    # pandas reads an error cell as NaN.
    grid = grids[name].map(lambda cell: "#N/A" if cell != cell else str(cell)).astype("str")
    grid.index += 1
    return grid, (f"Read the sheet {name!r} of {path.name}, which has: {listing(sheets)}.",) * (len(sheets) > 1)


def _read_parquet(path: Path, options: TableOptions, may_be_empty: bool) -> Table:
    import pyarrow as pa
    import pyarrow.compute as pc
    from pyarrow import parquet

    file = parquet.ParquetFile(path)
    _require_room(path, 10 * file.metadata.num_rows * file.metadata.num_columns)
    columns: dict[str, Any] = {}
    stored = file.read()
    for name, values in zip(stored.column_names, stored.columns, strict=True):
        if (
            pa.types.is_list(values.type)
            or pa.types.is_large_list(values.type)
            or pa.types.is_fixed_size_list(values.type)
        ):
            width = pc.max(pc.list_value_length(values)).as_py() or 0
            columns |= {f"{name}_{index}": pc.list_element(values, index) for index in range(width)}
        elif not name.startswith("__index_level_"):
            columns[name.strip()] = values
    text = pa.table(
        {
            name: pc.utf8_trim_whitespace(values.cast(pa.large_string())).fill_null("")
            for name, values in columns.items()
        }
    )
    cells = text.to_pandas().astype("str")
    cells.index += 1
    if not len(cells.columns) or (cells.empty and not may_be_empty):
        raise InputError(f"{path.name} has no rows of data.")
    return Table(cells, path, options, unit="row")
