"""The one reader of tables: delimited text (gzipped or not), xlsx, Parquet, or a DataFrame."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.tables.formats.content import OLD_WORKBOOK, PARQUET, ZIP, reading
from gnnrun.tables.formats.delimited import read_delimited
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
    Messages call a DataFrame `frame_name`.
    """
    if isinstance(source, pd.DataFrame):
        return read_frame(source, frame_name, spelling, may_be_empty)

    path = Path(source)
    names = [str(name) for name in expected if name is not None]
    with reading(path, "CSV, TSV, gzip, Parquet or xlsx"):
        with path.open("rb") as file:
            signature = file.read(4)
        if signature == PARQUET:
            return read_parquet(path, spelling, may_be_empty)
        if signature == OLD_WORKBOOK:
            raise InputError(f"{path.name} is an old or password-protected workbook. Save it as .xlsx or .csv.")
        grid = read_sheet(path, spelling, sheet, names) if signature == ZIP else read_delimited(path, spelling)
    return find_table(grid, names, is_data, may_be_empty)
