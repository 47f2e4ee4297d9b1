"""What any file of edges comes down to, whatever its format."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.tables.table import Table, TableOptions, as_spelling


@dataclass(frozen=True)
class EdgeFile:
    """`directed` and `bipartite` are what the file itself says, or None if it does not."""

    edges: Table
    nodes: Table | None = None
    """The nodes that the file lists, with the column `id` and their attributes."""
    directed: bool | None = None
    bipartite: bool | None = None
    positional: bool = False
    """Whether the nodes' ids only number the rows of a matrix."""
    direction_column: str | None = None


def text_table(columns: dict[str, Any], path: Path, options: TableOptions, unit: str, *notes: str) -> Table:
    """A table of values that were read by a library, which writes numbers with a decimal point."""
    cells = pd.DataFrame({name: pd.Series(values).astype("str").fillna("") for name, values in columns.items()})
    cells.index += 1
    return Table(cells, path.name, replace(as_spelling(options), decimal="point"), notes=notes, unit=unit)
