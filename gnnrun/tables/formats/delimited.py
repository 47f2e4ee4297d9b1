"""Text whose cells are parted by tabs, semicolons, commas, bars or spaces."""

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from gnnrun.errors import InputError
from gnnrun.tables.formats.content import read_text
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table

SEPARATORS = ("\t", ";", ",", "|")
SPACES = r"\s+"
MOST_COLUMNS = 50_000
SAMPLED_CHARACTERS = 2_000_000
SAMPLED_LINES = 200
CELLS_PER_CHUNK = 1_000_000
BLOCK_BYTES = 16 * 2**20

MARKUP = re.compile(r"\s*(<\?xml|<!doctype|<html|\{\s*\"|\[\s*[{\[])", re.IGNORECASE)
LEADING_COMMENTS = re.compile(r"(?:(?:# |#\r?(?=\n)|% )[^\n]*\n)+")


class Dialect(NamedTuple):
    separator: str
    num_columns: int


def read_delimited(path: Path, spelling: Spelling) -> Table:
    """Every line of the file as a row of cells, the header and any title among them."""
    text, notes = read_text(path, spelling.encoding)
    if MARKUP.match(text[:200]):
        raise InputError(f"{path.name} is XML, HTML or JSON, not a table. Save it as .csv, .parquet or .xlsx.")
    comments, text = _blank_out_comments(text)
    dialect = _find_dialect(text[:SAMPLED_CHARACTERS])
    if dialect.num_columns > MOST_COLUMNS:
        raise InputError(
            f"{path.name} has {dialect.num_columns:,} columns, and the limit is {MOST_COLUMNS:,}. Use dataset=npz."
        )

    content = text.encode()
    del text  # A large file should not be in memory twice while it is parsed.
    grid = _parse(content, dialect, path.name)
    return Table(Cells(grid.arrays, _first_lines(grid, content)), path.name, spelling, notes=notes, comments=comments)


def _blank_out_comments(text: str) -> tuple[str, str]:
    """The comments at the top, and the text with empty lines in their place, so that lines keep their numbers."""
    match = LEADING_COMMENTS.match(text)
    if match is None:
        return "", text
    comments = match[0]
    return comments, "\n" * comments.count("\n") + text[match.end() :]


def _find_dialect(start: str) -> Dialect:
    """The separator that cuts the most lines into the same number of cells, and the most cells in a line."""
    filled_lines = (line for line in io.StringIO(start, newline=None) if line.strip())
    lines = list(itertools.islice(filled_lines, SAMPLED_LINES))
    widths = {separator: _count_cells(lines, separator) for separator in SEPARATORS}
    best = max(SEPARATORS, key=lambda separator: _lines_that_agree(widths[separator]))

    word_counts = [len(line.split()) for line in lines]
    num_separated = sum(width > 1 for width in widths[best])
    num_spaced = sum(count > 1 for count in word_counts)
    if num_separated < 0.3 * len(lines) and num_spaced > 0.7 * len(lines):
        return Dialect(SPACES, max(word_counts))
    return Dialect(best, max(widths[best], default=1))


def _count_cells(lines: list[str], separator: str) -> list[int]:
    if not any('"' in line for line in lines):  # Counting is many times faster than cutting wide lines up.
        return [line.count(separator) + 1 for line in lines]
    try:
        return [len(row) for row in csv.reader(lines, delimiter=separator, skipinitialspace=separator != "\t")]
    except csv.Error:  # One huge cell: this is not the separator.
        return []


def _lines_that_agree(widths: list[int]) -> int:
    lines_by_width = Counter(width for width in widths if width > 1)
    return max(lines_by_width.values(), default=0)


def _parse(content: bytes, dialect: Dialect, name: str) -> Cells:
    # Programs mostly write rows of one length without quotes, and Arrow reads those many times faster.
    if dialect.separator != SPACES and b'"' not in content:
        with contextlib.suppress(pa.ArrowInvalid):
            return _parse_regular(content, dialect)
    return Cells.of(_parse_any(content, dialect, name))


def _parse_regular(content: bytes, dialect: Dialect) -> Cells:
    names = [str(position) for position in range(dialect.num_columns)]
    table = arrow_csv.read_csv(
        pa.BufferReader(content),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        arrow_csv.ParseOptions(delimiter=dialect.separator, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return Cells(dict(zip(names, table.columns, strict=True)), pd.RangeIndex(len(table)))


def _parse_any(content: bytes, dialect: Dialect, name: str) -> pd.DataFrame:
    try:
        chunks = pd.read_csv(
            io.BytesIO(content),
            sep=dialect.separator,
            header=None,
            names=range(dialect.num_columns),
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=dialect.separator != "\t",
            # pandas makes a Python object of each cell of a chunk before it packs them.
            chunksize=max(5000, CELLS_PER_CHUNK // dialect.num_columns),
            low_memory=False,
        )
        return pd.concat(chunks, ignore_index=True)
    except pd.errors.ParserError as error:
        raise InputError(
            f"{name} is not a table ({str(error).strip()}). Look there for a quote that never closes, or for text "
            "that holds the separator and is not in quotes."
        ) from error


def _first_lines(grid: Cells, content: bytes) -> pd.Index:
    """The line on which each row starts. A quoted cell may span several."""
    lines = grid.index + 1
    if b'"' not in content:
        return lines
    num_lines = content.count(b"\n")
    if not content.endswith(b"\n"):
        num_lines += 1
    if len(grid) >= num_lines:
        return lines
    breaks = sum(grid.series(column).str.count("\n").to_numpy() for column in grid.arrays)
    breaks_above = np.cumsum(breaks) - breaks
    return lines + breaks_above
