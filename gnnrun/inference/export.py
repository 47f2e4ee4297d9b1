"""Writing a table in the format that the user's file name asks for."""

import io
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.store.files import as_text, write_bytes
from gnnrun.store.predictions import as_parquet

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx")
SHEET_ROWS, SHEET_COLUMNS = 1_048_575, 16_384


def check_destination(path: Path, force: bool) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot tell the format of {path.name}. End its name in {', '.join(SUFFIXES)}.")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder, or its folder does not exist.")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another name, or add --force to replace it.")


def export(table: pd.DataFrame, path: Path) -> None:
    buffer, suffix = io.BytesIO(), path.suffix.lower()
    if suffix == ".parquet":
        buffer.write(as_parquet(table))
    elif suffix == ".xlsx":
        _write_sheet(table, buffer)
    else:
        as_text(table).to_csv(buffer, sep="\t" if suffix == ".tsv" else ",", index=False, lineterminator="\n")
    write_bytes(path, buffer.getbuffer())


def _write_sheet(table: pd.DataFrame, buffer: io.BytesIO) -> None:
    if len(table) > SHEET_ROWS or len(table.columns) > SHEET_COLUMNS:
        raise InputError(f"A sheet holds at most {SHEET_ROWS:,} rows. Write .csv or .parquet.")
    with pd.ExcelWriter(buffer, engine="openpyxl") as writer:
        table.replace(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", regex=True).to_excel(writer, index=False)
        for row in writer.book.active.iter_rows():
            for cell in row:
                if cell.data_type in ("f", "e"):  # openpyxl takes text that starts with = for a formula.
                    cell.data_type = "s"
