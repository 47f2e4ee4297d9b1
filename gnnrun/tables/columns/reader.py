"""The columns of a table, each read once. Parsing is the slow part, and each is needed several times."""

from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from gnnrun.data.features.states import TableState
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.spelling import TrainedFormats, is_position
from gnnrun.tables.table import Table

WORDS_FOR_BOOLEANS = (("yes", "no"), ("Y", "N"), ("y", "n"), ("T", "F"), ("t", "f"), ("on", "off"), ("1", "0"))
"""As the keys of categories."""


class ColumnReader:
    """Columns go by the names that they had in training. `numbers` are those that have been read already."""

    def __init__(self, table: Table, numbers: Mapping[str, np.ndarray] | None = None) -> None:
        self.table = table
        self._numbers = dict(numbers or {})
        self._categories: dict[str, cells.Categories] = {}
        self._codes: dict[tuple[str, ...], np.ndarray] = {}
        self._bags: dict[tuple[str, str | None], cells.Bag] = {}

    def column(self, name: str) -> str:
        """The column of this table that was called `name` in training."""
        found = self.table.find(name)
        # A saved name such as `3` is a name, and not a position among the features.
        is_by_position = found != name and is_position(name)
        if found is None or is_by_position:
            raise InputError(f"{self.table.name} has no column {name!r}, which the model was trained on. Add it.")
        return found

    def expect(self, formats: TrainedFormats) -> None:
        """For new data: how training's numbers and dates were written."""
        if formats != self.table.spelling.trained_formats:
            self.table = self.table.with_formats(formats)
            self._numbers.clear()

    def read_ahead(self, numeric: Mapping[str, str]) -> None:
        """Reads the numbers of a new file all at once, if they are plain."""
        unread = [name for name, kind in numeric.items() if kind == "number" and name not in self._numbers]
        present = [name for name in unread if name in self.table.cells.arrays]
        self._numbers.update(cells.plain_numbers(self.table, present))

    def numbers(self, name: str, kind: str) -> np.ndarray:
        """For a `date` they are seconds."""
        if name not in self._numbers:
            read = cells.seconds if kind == "date" else cells.numbers
            self._numbers[name] = read(self.table, self.column(name))
        return self._numbers[name]

    def matrix(self, numeric: Mapping[str, str]) -> np.ndarray:
        """A new array [rows, numeric columns]."""
        if not numeric:
            return np.empty((len(self.table), 0))
        return np.stack([self.numbers(name, kind) for name, kind in numeric.items()]).T

    def categories(self, name: str) -> cells.Categories:
        if name not in self._categories:
            self._categories[name] = cells.categories(self.table, self.column(name))
        return self._categories[name]

    def codes_in(self, name: str, vocabulary: list[str]) -> np.ndarray:
        """The position of each row's category in `vocabulary`, or -1."""
        request = (name, *vocabulary)
        if request not in self._codes:
            found = self.categories(name)
            position_of_key = _positions_of_booleans(vocabulary)
            position_of_key |= {key: position for position, key in enumerate(vocabulary)}
            positions = [position_of_key.get(key, -1) for key in found.keys]
            # A blank has the code -1, which picks the last entry.
            self._codes[request] = np.array([*positions, -1])[found.codes]
        return self._codes[request]

    def bag(self, name: str, separator: str | None) -> cells.Bag:
        """The column's tags, or without a `separator` its words."""
        if (name, separator) not in self._bags:
            column = self.column(name)
            found = cells.words(self.table, column) if separator is None else cells.tags(self.table, column, separator)
            self._bags[name, separator] = found
        return self._bags[name, separator]

    def text_codes(self, name: str) -> np.ndarray:
        """A number that is equal for cells with the same text, and NaN for a blank."""
        text = self.table.text(name)
        codes = pc.index_in(text, pc.unique(text)).to_numpy()
        return np.where(cells.blank(self.table, name), np.nan, codes)

    def is_blank(self, name: str, state: TableState) -> np.ndarray:
        """An empty list of tags is a blank too."""
        if name in state.numeric:
            return np.isnan(self.numbers(name, state.numeric[name]))
        if name in state.vocabularies:
            return self.categories(name).codes < 0
        return np.diff(self.bag(name, state.terms[name].separator).counts.indptr) == 0


def _positions_of_booleans(vocabulary: list[str]) -> dict[str, int]:
    """A request in JSON has true and false where a file had yes and no."""
    known = set(vocabulary)
    for words in WORDS_FOR_BOOLEANS:
        if known.issuperset(words) or known.issubset(words):
            pairs = zip(("true", "false"), words, strict=True)
            return {boolean: vocabulary.index(word) for boolean, word in pairs if word in known}
    return {}
