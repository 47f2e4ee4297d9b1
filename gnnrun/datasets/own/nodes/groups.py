"""The columns of a table of nodes as groups of rows, for `graph=shared`."""

from dataclasses import dataclass, field

from gnnrun.data.features.contracts import NodeTable
from gnnrun.data.features.groups import GroupedColumn, Groups
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import ColumnHints, judge_columns
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.table import Table

OPTION = "graph.columns"
PLAIN_SEPARATORS = ("|", ";", "；")
"""Unlike a comma or a space, these are hardly ever part of a name."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupedTable(NodeTable):
    table: Table
    labels: list[str]
    splits: list[str]
    tags: list[str]
    """The features that the user says hold several values."""
    categorical: list[str]
    """And those that hold one."""
    refuses_label_copies: bool
    _groups: dict[GroupedColumn, Groups] = field(default_factory=dict)
    """Each part of an inductive split, and each job of a sweep, asks again."""

    def find(self, column: str | int, tags: list[str | int]) -> GroupedColumn:
        name = self.table.column(column, OPTION)
        if name in self.labels:
            raise InputError(f"{OPTION} holds the label {name!r}, so the edges would tell the answer. Take it out.")
        if name in self.splits:
            raise InputError(f"{OPTION} holds the split {name!r}, which new rows will not have. Take it out.")
        is_tags = name in self.tags or name in self.table.find_each(tags)
        return GroupedColumn(name=name, separator=self._separator(name, is_tags))

    def groups(self, column: GroupedColumn) -> Groups:
        if column not in self._groups:
            bag = cells.tags(self.table, self.table.column(column.name, OPTION), column.separator)
            self._groups[column] = Groups(bag.counts, bag.names)
        return self._groups[column]

    def as_features(self, column: GroupedColumn) -> TableFeatures:
        table = self.table.select([column.name])
        kinds = judge_columns(table, table.columns, are_named=True, hints=ColumnHints(tags=table.columns))
        return TableFeatures(table, kinds=kinds)

    def content(self, columns: list[str | int]) -> Table:
        return self.table.select(self.table.find_each(columns))

    def _separator(self, name: str, is_tags: bool) -> str:
        """Values may be too rare to look like tags, as the actors of a film are."""
        if (name in self.categorical and not is_tags) or self.table.stored_type(name) != "text":
            return cells.NO_SEPARATOR
        likeliest = cells.likeliest_separator(self.table, name)
        if is_tags or likeliest in PLAIN_SEPARATORS:
            return likeliest
        return cells.tag_separator(self.table, name) or cells.NO_SEPARATOR
