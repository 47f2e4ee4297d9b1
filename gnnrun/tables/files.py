"""The one reader of tables: delimited text (gzipped or not), xlsx, Parquet, or a DataFrame."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.system.patterns import is_pattern, matching_files, names_within
from gnnrun.tables.formats.content import OLD_WORKBOOK, PARQUET, ZIP, reading, require_room
from gnnrun.tables.formats.delimited import read_delimited
from gnnrun.tables.formats.stacking import stacked
from gnnrun.tables.formats.typed import read_frame, read_parquet
from gnnrun.tables.formats.workbook import read_sheet
from gnnrun.tables.layout import RowTest, find_table
from gnnrun.tables.spelling import Column, Spelling
from gnnrun.tables.table import Table, TableSource


def read_table(
    source: TableSource,
    spelling: Spelling,
    expected: Sequence[Column | None] = (),
    is_data: RowTest | None = None,
    sheet: str = "",
    may_be_empty: bool = False,
    frame_name: str = "the DataFrame",
) -> Table:
    """Reads a file of any of the formats, which its content tells apart, or takes a DataFrame as it is.

    `expected` are names that columns may have, and `is_data` recognises a row of data: both help to find the header.
    Of a workbook, the sheet called `sheet` is read if there is one, and else the one with the most `expected` names.
    Messages call a DataFrame `frame_name`. The files that a pattern such as `day_*.csv` matches become one table.
    """
    if isinstance(source, pd.DataFrame):
        return read_frame(source, frame_name, spelling, may_be_empty)

    path = Path(source)
    names = [str(name) for name in expected if name is not None]
    if not is_pattern(path):
        return _read_file(path, spelling, names, is_data, sheet, may_be_empty)

    files = files_of(path)
    require_room(path, sum(file.stat().st_size for file in files))
    tables: list[Table] = []
    for file, name in zip(files, names_within(path, files), strict=True):
        # Each file is judged as the first was, since a short one may not show by itself whether it has a header.
        if tables and tables[0].has_header:
            names = tables[0].columns
        header = False if tables and not tables[0].has_header else spelling.header
        with _naming(file, name):
            table = _read_file(file, replace(spelling, header=header), names, is_data, sheet, may_be_empty=True)
        tables.append(replace(table, name=name))
    table = stacked(tables, names_within(path, [path])[0])
    if not len(table) and not may_be_empty:
        raise InputError(f"The files that match {table.name} have no rows of data.")
    return table


def files_of(path: Path) -> list[Path]:
    """The file itself, or those that the pattern matches."""
    if not is_pattern(path):
        return [path]
    files = matching_files(path)
    if not files:
        raise InputError(f"There is no file {path}, and none that matches it as a pattern.")
    return files


@contextlib.contextmanager
def _naming(file: Path, name: str) -> Iterator[None]:
    """Files in several folders may have one name, which is all that an error would give."""
    try:
        yield
    except InputError as error:
        if name == file.name:
            raise
        raise InputError(*(f"In {Path(name).parent}: {problem}" for problem in error.args)) from error


def _read_file(
    path: Path, spelling: Spelling, names: list[str], is_data: RowTest | None, sheet: str, may_be_empty: bool
) -> Table:
    with reading(path, "CSV, TSV, gzip, Parquet or xlsx"):
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == PARQUET:
            return read_parquet(path, spelling, may_be_empty)
        if signature == OLD_WORKBOOK:
            raise InputError(f"{path.name} is an old or password-protected workbook. Save it as .xlsx or .csv.")
        grid = read_sheet(path, spelling, sheet, names) if signature == ZIP else read_delimited(path, spelling)
    return find_table(grid, names, is_data, may_be_empty)
