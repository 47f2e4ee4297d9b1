"""Finding the node that each row of another table names."""

import numpy as np
import pandas as pd

from gnnrun.datasets.own.nodes.index import JOINT
from gnnrun.tables import cells
from gnnrun.tables.table import Table, fold

MOST_COMPARED_IDS = 100_000


def locate(
    table: Table, column: str, keys: pd.Series, known: pd.Series, where: str, nodes: Table | None = None
) -> np.ndarray:
    """The position of each of `keys` among the `known` ones. A key that is not there is refused.

    `keys` are the ids in `column`, joined to a graph's id or a type where there is one. `where` tells the user what
    `known` is. `nodes` is the table in which to look for another column that the ids would match.
    """
    ids = cells.ids(table, column)
    positions = cells.positions_of(keys, known)
    is_lost = positions < 0
    if is_lost.any():
        fix = _suggest_fix(keys.iloc[is_lost.argmax()], ids, known, nodes)
        table.refuse(is_lost, column, f"is not an id in {where}. {fix}")
    return positions


def _suggest_fix(lost_key: str, ids: pd.Series, known: pd.Series, nodes: Table | None) -> str:
    if nodes is not None:
        share_to_beat = max(cells.is_among(ids, known).mean(), 0.9)
        for column in nodes.columns:
            if nodes[column].is_unique and cells.is_among(ids, nodes[column]).mean() > share_to_beat:
                return f"The edges match its column {column!r}. Add dataset.id={column}."

    plain = fold(lost_key).removesuffix(".0").lstrip("0")
    for key in known.head(MOST_COMPARED_IDS):
        if fold(key).lstrip("0") == plain:
            _, _, near_id = key.rpartition(JOINT)
            return f"Ids are compared as typed, and it has {near_id!r}."
    return "Add it there, or delete this row."
