"""One sheet of an xlsx workbook."""

import zipfile
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError, listing
from gnnrun.tables.formats.content import require_room
from gnnrun.tables.layout import SEARCHED_ROWS
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table, fold, typed_numbers_among


def read_sheet(path: Path, spelling: Spelling, wanted: str, expected: list[str]) -> Table:
    """Every row of the sheet called `wanted`, or else of the sheet with the most of the `expected` column names.

    The cells become text, since in a sheet each cell has a type of its own and a column has none.
    """
    _require_workbook(path)
    with pd.ExcelFile(path, engine="openpyxl") as book:
        visible = [sheet.title for sheet in book.book.worksheets if sheet.sheet_state == "visible"]
        candidates = [title for title in visible if fold(title) == wanted]
        if not candidates:
            candidates = visible
        grids = {title: book.parse(title, header=None, dtype=object, keep_default_na=False) for title in candidates}
    title = max(grids, key=lambda title: (_count_names(grids[title], expected), grids[title].size))

    cells = grids[title].map(_cell_text).astype("str")
    cells.index += 1
    typed_numbers = typed_numbers_among(grids[title].to_numpy().flat)
    grid = Table(Cells.of(cells), path.name, spelling, unit="row", typed_numbers=typed_numbers)
    if len(visible) > 1:
        return grid.with_note(f"Read the sheet {title!r} of {path.name}, which has: {listing(visible)}.")
    return grid


def _require_workbook(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(f"{path.name} is an archive, not a workbook. Unpack it, or save it as .xlsx or .csv.")
        require_room(path, sum(member.file_size for member in archive.infolist()))


def _count_names(grid: pd.DataFrame, names: list[str]) -> int:
    top_cells = {fold(str(cell)) for cell in grid.head(SEARCHED_ROWS).to_numpy().flat}
    return len(top_cells & {fold(name) for name in names})


def _cell_text(cell: object) -> str:
    # pandas reads a cell that holds an error as NaN.
    return "#N/A" if pd.isna(cell) else str(cell)
