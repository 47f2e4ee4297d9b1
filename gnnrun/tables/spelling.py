"""What the user can say about how a table is written, and the types of the options that name its columns."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from gnnrun.options import CellFormat, Text

Column = str | int
"""A column's name, or its position from 1. The last column is also -1."""

ColumnOption = Annotated[Column, Text.NAME]
ColumnsOption = Annotated[list[Column], Text.NAMES]
LabelOption = Annotated[Column | list[Column], Text.NAME]
Blanks = Annotated[list[str | int | float], Text.BLANKS]
"""Values that stand for a blank. Text is compared as text, and numbers as numbers."""
Decimal = Literal["point", "comma"]
TrainedColumns = dict[str, str]
"""The column that training found for an option, such as `{"source": "citing"}`. The runner sets it for new data."""
TrainedFormats = dict[str, CellFormat]
"""Likewise, how training found each column's numbers or dates to be written."""

USUAL_BLANKS = ("NA", "N/A", "NaN", "NULL", "#N/A", "<NA>", "?", "\\N")


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """Settles what a file cannot settle by itself. Whatever is None is worked out from the file, or refused."""

    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    """What stands for a blank. Unset, it is the usual spellings, and a doubtful value is refused."""
    trained_columns: TrainedColumns = field(default_factory=dict)
    """Where a table has one of these columns, nothing is guessed, so its columns may be in any order."""
    trained_formats: TrainedFormats = field(default_factory=dict)
    """They settle what `decimal` and `day_first` leave open."""
    tags: tuple[Column, ...] = ()
    """In Parquet or a DataFrame, the lists of these columns are tags. Others become a column for each position."""
    finds_tags: bool = False
    """Whether lists of text, and lists of whole numbers that differ in length, are tags too."""

    @property
    def blank_numbers(self) -> list[float]:
        return [blank for blank in self.missing or [] if not isinstance(blank, str)]

    @property
    def blank_words(self) -> list[str]:
        if self.has_usual_blanks:
            return list(USUAL_BLANKS)
        return [blank for blank in self.missing or [] if isinstance(blank, str)]

    @property
    def has_usual_blanks(self) -> bool:
        """A list of nothing but numbers adds to the usual spellings, and any other list replaces them."""
        if self.missing is None:
            return True
        return 0 < len(self.blank_numbers) == len(self.missing)

    def without_blank_numbers(self) -> "Spelling":
        if self.has_usual_blanks:
            return replace(self, missing=None)
        return replace(self, missing=list(self.blank_words))


def is_position(name: Column) -> bool:
    return str(name).lstrip("-").isdigit()


def found_columns(**columns: str | None) -> TrainedColumns:
    """Without the options for which no column was found."""
    return {option: column for option, column in columns.items() if column is not None}
