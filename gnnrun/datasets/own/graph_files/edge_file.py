"""What any file of edges comes down to, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.errors import InputError
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table


@dataclass(frozen=True)
class EdgeFile:
    """`directed` and `bipartite` are what the file itself says, or None if it does not."""

    edges: Table
    nodes: Table | None = None
    """The nodes that the file lists, with their ids and attributes."""
    directed: bool | None = None
    bipartite: bool | None = None
    positional: bool = False
    """Whether the nodes' ids only number the rows of a matrix."""
    direction_column: str | None = None
    """The column that `directed` was read from."""


def require_one_file(path: Path, others: list[Path]) -> None:
    """For a file in a graph's format. `others` are the further files that a pattern matches."""
    if others:
        raise InputError(
            f"The pattern matches {len(others) + 1:,} files, and {path.name} holds a whole graph. Only tables can be "
            "joined, so name one file."
        )


def text_table(columns: Mapping[str, list | np.ndarray], name: str, spelling: Spelling, unit: str) -> Table:
    """A table of values that a library has read. Their text has a decimal point, whatever the file had."""
    cells = pd.DataFrame({column: pd.Series(values).astype("str").fillna("") for column, values in columns.items()})
    cells.index += 1
    return Table(Cells.of(cells), name, replace(spelling, decimal="point"), unit=unit)
