"""The nodes that have a value in common, in any column of their table. `graph=shared` joins them."""

from dataclasses import dataclass
from typing import NamedTuple

from scipy import sparse


@dataclass(frozen=True, kw_only=True)
class GroupedColumn:
    """How training read a column. A run saves it, so that a new table is read alike."""

    name: str
    separator: str
    """What parts the values of one cell. Empty if nothing does."""


class Groups(NamedTuple):
    members: sparse.csr_array
    """[nodes, values]: not zero where the node has the value. A blank is no value."""
    names: list[str]
    """Of the values."""
