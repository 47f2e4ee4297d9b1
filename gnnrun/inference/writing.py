"""Writing a table in the format that the user's file name asks for."""

import io
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.store.delimited import as_delimited
from gnnrun.store.files import write_bytes
from gnnrun.store.predictions import as_parquet

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
MOST_SHEET_ROWS = 1_048_575
"""Excel's limit, less the headings."""
MOST_SHEET_COLUMNS = 16_384
CONTROL_CHARACTERS = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
"""Those that a sheet cannot hold."""


def check_destination(path: Path, force: bool) -> None:
    """Call it before the work, so that none is lost to a name that cannot be used."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path.name}. End its name in {', '.join(SUFFIXES)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder, or its folder does not exist.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or add --force to replace it.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """The file is written whole or not at all, and has no cell that a spreadsheet would run as a formula."""
    match path.suffix.lower():
        case ".parquet":
            write_bytes(path, as_parquet(table))
        case ".xlsx":
            write_bytes(path, _as_sheet(table))
        case ".tsv":
            write_bytes(path, as_delimited(table, "\t"))
        case _:
            write_bytes(path, as_delimited(table, ","))


def _as_sheet(table: pd.DataFrame) -> memoryview:
    if len(table) > MOST_SHEET_ROWS or len(table.columns) > MOST_SHEET_COLUMNS:
        raise InputError(f"A sheet holds at most {MOST_SHEET_ROWS:,} rows. Write .csv or .parquet.")
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        table.replace(CONTROL_CHARACTERS, " ", regex=True).to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                # openpyxl takes text such as `=1+1` for a formula, and `#N/A` for an error. Both must stay strings.
                if cell.data_type in ("f", "e"):
                    cell.data_type = "s"
    return buffer.getbuffer()
