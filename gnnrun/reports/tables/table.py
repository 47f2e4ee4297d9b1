"""A table for people, before it is written for the terminal, a page or a paper."""

import math
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace

COLUMN_GAP = 2
SPACE_OR_CONTROL = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


@dataclass(frozen=True)
class Cell:
    text: str = ""
    value: float = math.nan
    """What a page sorts it by. A cell without one is sorted by its text."""
    marks: str = ""
    """Signs that the legend explains, one character each."""
    is_best: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.marks}" if self.marks else self.text


@dataclass(frozen=True)
class Table:
    headings: list[str]
    rows: list[list[Cell]]
    num_labels: int
    """So many columns, on the left, say which row it is."""
    footer: list[list[Cell]] = field(default_factory=list)
    """Rows that are no settings, such as the baseline."""
    legend: list[str] = field(default_factory=list)

    @classmethod
    def of_columns(cls, labels: dict[str, list[Cell]], others: dict[str, list[Cell]]) -> "Table":
        """From each column's cells, by its heading. Empty columns are left out."""
        filled_labels = [column for column in labels.items() if any(cell.text for cell in column[1])]
        filled = filled_labels + [column for column in others.items() if any(cell.text for cell in column[1])]
        rows = [list(cells) for cells in zip(*(cells for _, cells in filled), strict=True)]
        return cls([heading for heading, _ in filled], rows, len(filled_labels))

    def texts(self) -> list[list[str]]:
        """The rows and the footer, with their marks."""
        return [[str(cell) for cell in row] for row in self.rows + self.footer]

    def split(self, width: int, least_width: Callable[[str, list[Cell]], int]) -> list["Table"]:
        """Tables of at most `width` characters, each with the labels and as many of the other columns as fit.

        `least_width` says what a column needs, from its heading and its cells.
        """
        widths = []
        for column, heading in enumerate(self.headings):
            widths.append(least_width(heading, [row[column] for row in self.rows + self.footer]) + COLUMN_GAP)
        labels = list(range(self.num_labels))
        blocks = [labels.copy()]
        for column in range(self.num_labels, len(widths)):
            is_full = sum(widths[index] for index in [*blocks[-1], column]) - COLUMN_GAP > width
            if is_full and blocks[-1] != labels:
                blocks.append(labels.copy())
            blocks[-1].append(column)
        return [self._with_columns(block) for block in blocks]

    def _with_columns(self, columns: list[int]) -> "Table":
        footer = [[row[column] for column in columns] for row in self.footer]
        return replace(
            self,
            headings=[self.headings[column] for column in columns],
            rows=[[row[column] for column in columns] for row in self.rows],
            footer=[row for row in footer if any(cell.text for cell in row[self.num_labels :])],
        )


def text_width(text: str) -> int:
    """In the places of a terminal, of which a Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def one_line(text: str) -> str:
    """A line break would end a row of the table."""
    return SPACE_OR_CONTROL.sub(" ", text).strip()
