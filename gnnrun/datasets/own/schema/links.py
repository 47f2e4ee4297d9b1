"""Following the columns by which the rows of one table name those of another."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gnnrun.datasets.own.schema.rows import Rows
from gnnrun.tables import cells
from gnnrun.tables.table import Table

BLANK = -1
NOWHERE = -2
MOST_LOST_IN_A_REQUEST = 20


class Link(NamedTuple):
    table: str
    column: str
    target: str
    rows: np.ndarray
    """For each row of `table`: the row of `target` that it names, or `BLANK`, or `NOWHERE`."""

    @property
    def name(self) -> str:
        return f"{self.table}.{self.column}"


def follow_links(name: str, tables: Mapping[str, Rows], predicting: bool) -> list[Link]:
    """A few ids that lead nowhere are usual in an export. If none leads anywhere, the schema is wrong."""
    rows = tables[name]
    links = []
    for link, target in sorted(rows.spec.links.items()):
        column = rows.links[link]
        found = rows_named(rows.table, column, tables[target])
        # A request need only have the rows that its examples reach, and may have one that stands in for the others.
        may_be_partial = predicting and (len(tables[target]) < 2 or (found == NOWHERE).sum() < MOST_LOST_IN_A_REQUEST)
        if not may_be_partial and not (found >= 0).any():
            ids = tables[target].index
            problem = f"is not an id in {ids.table.name}, and nor is any other. Those are such as {ids.ids.iloc[0]!r}."
            rows.table.refuse(found == NOWHERE, column, problem)
        links.append(Link(name, link, target, found))
    return links


def rows_named(table: Table, column: str, target: Rows) -> np.ndarray:
    text = table[column]
    found = cells.positions_of(text, target.index.ids)
    lost = found < 0
    # pandas saves a column of whole numbers with a blank among them as 17.0.
    found[lost] = cells.positions_of(text[lost].str.removesuffix(".0"), target.index.ids)
    is_blank = cells.blank(table.with_numbers_kept(), column)
    return np.where(found >= 0, found, np.where(is_blank, BLANK, NOWHERE))
