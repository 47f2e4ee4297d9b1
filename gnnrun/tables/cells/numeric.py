"""Cells as numbers, however a spreadsheet wrote them, and which cells are blank."""

import functools
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnrun.options import CellFormat
from gnnrun.tables.spelling import USUAL_BLANKS, Decimal
from gnnrun.tables.storage import ArrowColumn
from gnnrun.tables.table import Table

LARGEST = 1e30
NO_NUMBER = ("none", "-", "–", "—", "--", ".", "missing", "unknown", *map(str.lower, USUAL_BLANKS))
"""Among numbers these are blanks, though among categories they may be values."""
SHEET_ERROR = r"#[A-Z/0]+[!?]"
WITH_POINT = r"[-+]?(?:\d*\.?\d+|\d+\.|[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?)(?:[eE][-+]?\d+)?"
WITH_COMMA = r"[-+]?(?:\d*,?\d+|[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?)(?:[eE][-+]?\d+)?"
NOT_IN_A_NUMBER = r"[^\PLeE]|[|;\[]"
"""Any letter but that of an exponent, or what lists are written with."""
SAMPLED_ROWS = 1000
DECIMAL_OF_FORMAT: dict[CellFormat | None, Decimal] = {"1,234.5": "point", "1.234,5": "comma", "1234,5": "comma"}
NAME_THE_DECIMAL = "Add dataset.decimal=comma or dataset.decimal=point."


class Numbers(NamedTuple):
    values: np.ndarray
    """NaN where a cell holds no number."""
    bad: np.ndarray
    """Which cells are neither blank nor a finite number."""


class _Distinct(NamedTuple):
    """The distinct texts of a column, without currency signs and the like, and the decimal marks that each allows."""

    text: pd.Series
    codes: np.ndarray
    """[rows]: each cell's place in `text`."""
    fits_point: np.ndarray
    fits_comma: np.ndarray

    @classmethod
    def of(cls, table: Table, column: str) -> "_Distinct":
        codes, distinct = pd.factorize(table[column])
        text = _without_formatting(pd.Series(distinct))
        return cls(text, codes, text.str.fullmatch(WITH_POINT).to_numpy(), text.str.fullmatch(WITH_COMMA).to_numpy())

    def has(self, mark: str) -> np.ndarray:
        return self.text.str.contains(mark, regex=False).to_numpy()


def numbers(table: Table, column: str, fix: str = "Correct it.", required: bool = False) -> np.ndarray:
    """The column as float64, NaN where blank. Any other cell is refused, and so is a blank if values are `required`."""
    if required:
        table = table.with_numbers_kept()
    values, bad = try_numbers(table, column)
    if required:
        bad = bad | np.isnan(values)
    table.refuse(bad, column, f"is not a finite number. {fix}")
    return values


def try_numbers(table: Table, column: str) -> Numbers:
    """For a column that may or may not hold numbers."""
    values, bad = _read_numbers(table, column)
    if not table.spelling.blank_numbers:
        return Numbers(values, bad)
    is_marked = np.isin(values, table.spelling.blank_numbers)
    return Numbers(np.where(is_marked, np.nan, values), bad & ~is_marked)


def number_format(table: Table, column: str) -> CellFormat | None:
    """How a column of numbers is written. None if it is typed, or has at most a decimal point."""
    if table.stored_type(column) != "text" or _as_programs_write(table, column) is not None:
        return None
    distinct = _Distinct.of(table, column)
    if _decimal_in(table, column, distinct) == "point":
        return "1,234.5" if (distinct.fits_point & distinct.has(",")).any() else None
    return "1.234,5" if (distinct.fits_comma & distinct.has(".")).any() else "1234,5"


def is_mostly_words(table: Table, column: str, filled_rows: np.ndarray) -> bool:
    """Whether a sample of a long column shows that it holds no numbers. Trying every cell of a text is slow."""
    if len(filled_rows) < 10 * SAMPLED_ROWS or table.stored_type(column) != "text":
        return False
    sample = table.text(column).take(filled_rows[:: len(filled_rows) // SAMPLED_ROWS])
    is_wordy = pc.and_(pc.match_substring_regex(sample, NOT_IN_A_NUMBER), pc.invert(_says_no_number(sample)))
    return pc.mean(is_wordy).as_py() > 0.9


def _says_no_number(text: ArrowColumn) -> ArrowColumn:
    is_a_blank = pc.is_in(pc.utf8_lower(text), pa.array(NO_NUMBER, text.type))
    return pc.or_(is_a_blank, pc.match_substring_regex(text, f"^{SHEET_ERROR}$"))


def plain_numbers(table: Table, columns: list[str]) -> dict[str, np.ndarray]:
    """What `numbers` gives for those with decimal points, if all their cells are plain numbers as text. Else nothing.

    They are read in one call, since in a wide table the calls for each column take longer than the reading.
    """
    spelling = table.spelling
    columns = [column for column in columns if not _expects_decimal_commas(table, column)]
    are_text = all(table.stored_type(column) == "text" for column in columns)
    if not columns or not are_text or spelling.missing is not None:
        return {}
    try:
        values, bad = _to_float64(table.cells.end_to_end(columns))
    except pa.ArrowInvalid:
        return {}
    return {} if bad.any() else dict(zip(columns, values.reshape(len(columns), len(table)), strict=True))


def blank(table: Table, column: str) -> np.ndarray:
    """Which cells are empty, or hold a word or a number that stands for a blank."""
    is_blank = _spelled_blank(table, column)
    if not table.spelling.blank_numbers:
        return is_blank
    values = _read_numbers(table, column).values
    return is_blank | np.isin(values, table.spelling.blank_numbers)


def _spelled_blank(table: Table, column: str) -> np.ndarray:
    if table.stored_type(column) != "text" and table.spelling.has_usual_blanks:
        return pc.is_null(table.stored(column), nan_is_null=True).to_numpy(zero_copy_only=False)
    spellings = _spellings_of(tuple(table.spelling.blank_words))
    return pc.is_in(table.text(column), spellings).to_numpy(zero_copy_only=False)


@functools.lru_cache
def _spellings_of(blank_words: tuple[str, ...]) -> pa.Array:
    """Converting them for each column adds up in a table of thousands."""
    spellings = {""}
    for word in blank_words:
        spellings.update((word, word.lower(), word.upper(), word.title()))
    return pa.array(spellings, pa.large_string())


def _read_numbers(table: Table, column: str) -> Numbers:
    stored_type = table.stored_type(column)
    if stored_type == "number" and table.spelling.has_usual_blanks:  # Its blanks are NaN already.
        return _to_float64(table.stored(column))
    if stored_type == "date":
        return Numbers(np.full(len(table), np.nan), bad=~_spelled_blank(table, column))
    plain = _as_programs_write(table, column)
    return _parse_formatted(table, column) if plain is None else plain


def _as_programs_write(table: Table, column: str) -> Numbers | None:
    """Most files write numbers so, and Arrow reads those many times faster. None if this column does not."""
    if table.stored_type(column) == "text" and _expects_decimal_commas(table, column):
        return None
    is_blank = _spelled_blank(table, column)
    stored = table.stored(column)
    try:
        return _to_float64(pc.if_else(is_blank, None, stored) if is_blank.any() else stored)
    except pa.ArrowInvalid:
        return None


def _expects_decimal_commas(table: Table, column: str) -> bool:
    return (table.spelling.decimal or DECIMAL_OF_FORMAT.get(table.trained_formats.get(column))) == "comma"


def _to_float64(stored: ArrowColumn) -> Numbers:
    if stored.type in (pa.float16(), pa.float32()):
        # A float32 0.1 stands for 0.1, and a plain cast gives 0.10000000149. That would not equal a blank such as
        # 999.9, nor the same value from a CSV file, and would change the fingerprints of labels and weights.
        stored = stored.cast(pa.large_string())
    if stored.type != pa.float64():
        stored = stored.cast(pa.float64(), safe=False)
    values = stored.to_numpy(zero_copy_only=False)
    return Numbers(values, bad=np.abs(values) > LARGEST)


def _parse_formatted(table: Table, column: str) -> Numbers:
    """Reads decimal commas, thousands separators, currency signs and the like. Each distinct text is parsed once."""
    distinct = _Distinct.of(table, column)
    text = distinct.text
    if _decimal_in(table, column, distinct) == "comma":
        plain = text.str.replace(".", "", regex=False).str.replace(",", ".").where(distinct.fits_comma)
    else:
        plain = text.str.replace(",", "").where(distinct.fits_point)

    is_blank = _spelled_blank(table, column)
    values = np.where(is_blank, np.nan, plain.astype(np.float64).to_numpy()[distinct.codes])
    says_no_number = _says_no_number(pa.array(text)).to_numpy(zero_copy_only=False)[distinct.codes]
    is_unread = np.isnan(values) & ~is_blank & ~says_no_number
    return Numbers(values, bad=is_unread | (np.abs(values) > LARGEST))


def _decimal_in(table: Table, column: str, distinct: _Distinct) -> Decimal:
    if table.spelling.decimal is not None:
        return table.spelling.decimal
    trained = table.trained_formats.get(column)
    if trained in DECIMAL_OF_FORMAT:
        return _decimal_of_new_cells(table, column, distinct, trained)

    nothing_tells = np.array_equal(distinct.fits_point, distinct.fits_comma)
    if nothing_tells and distinct.fits_point[distinct.codes].mean() > 0.5:
        problem = f"could have a decimal comma or a thousands comma. {NAME_THE_DECIMAL}"
        table.refuse((distinct.fits_point & distinct.has(","))[distinct.codes], column, problem)
    return "comma" if distinct.fits_comma.sum() > distinct.fits_point.sum() else "point"


def _decimal_of_new_cells(table: Table, column: str, distinct: _Distinct, trained: CellFormat | None) -> Decimal:
    """That of training, unless the cells allow only the other. A cell is refused if either could be meant."""
    was_typed = distinct.text.isin(table.typed_numbers).to_numpy()
    fits = {"point": distinct.fits_point, "comma": distinct.fits_comma & ~was_typed}
    usual = DECIMAL_OF_FORMAT[trained]
    other: Decimal = "point" if usual == "comma" else "comma"
    if (fits[usual] & ~fits[other]).any():
        problem = f"is a number, among texts written like {trained}. Give them all as numbers, or all as text."
        table.refuse((fits[other] & ~fits[usual] & was_typed)[distinct.codes], column, problem)
        return usual

    reads_both_ways = fits[usual] & fits[other] & (distinct.has(".") | distinct.has(","))
    if (fits[other] & ~fits[usual]).any():
        problem = f"reads two ways: training's numbers were like {trained}, and others here are not. {NAME_THE_DECIMAL}"
        table.refuse(reads_both_ways[distinct.codes], column, problem)
        return other
    if trained == "1234,5":
        problem = f"could have a decimal point or a thousands point, and training had neither. {NAME_THE_DECIMAL}"
        table.refuse((reads_both_ways & distinct.has("."))[distinct.codes], column, problem)
    return usual


def _without_formatting(text: pd.Series) -> pd.Series:
    """Takes off what spreadsheets put around a number."""
    text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace(r"^(-?)[$€£¥] ?| ?[$€£¥%]$", r"\1", regex=True)
    # Accountants write −3 as (3) or as 3-.
    text = text.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    has_spaced_thousands = text.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
    return text.mask(has_spaced_thousands, text.str.replace(r"[ '’]", "", regex=True))
