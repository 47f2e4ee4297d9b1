"""Cells as numbers, however a spreadsheet wrote them, and which cells are blank."""

import contextlib
import functools
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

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


class Numbers(NamedTuple):
    values: np.ndarray
    """NaN where a cell holds no number."""
    bad: np.ndarray
    """Which cells are neither blank nor a finite number."""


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
    """What `numbers` gives for each of these columns, if they are text with a plain number in every cell. Else nothing.

    They are read in one call, since in a wide table the calls for each column take longer than the reading.
    """
    spelling = table.spelling
    are_text = all(table.stored_type(column) == "text" for column in columns)
    if not are_text or spelling.missing is not None or spelling.decimal == "comma":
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
    is_blank = _spelled_blank(table, column)
    if stored_type == "date":
        return Numbers(np.full(len(table), np.nan), bad=~is_blank)
    if stored_type == "number" or table.spelling.decimal != "comma":
        # Most files write numbers as programs do, and Arrow reads those many times faster.
        with contextlib.suppress(pa.ArrowInvalid):
            stored = table.stored(column)
            return _to_float64(pc.if_else(is_blank, None, stored) if is_blank.any() else stored)
    return _parse_formatted(table, column, is_blank)


def _to_float64(stored: ArrowColumn) -> Numbers:
    if stored.type in (pa.float16(), pa.float32()):
        # A float32 0.1 stands for 0.1, and a plain cast gives 0.10000000149. That would not equal a blank such as
        # 999.9, nor the same value from a CSV file, and would change the fingerprints of labels and weights.
        stored = stored.cast(pa.large_string())
    if stored.type != pa.float64():
        stored = stored.cast(pa.float64(), safe=False)
    values = stored.to_numpy(zero_copy_only=False)
    return Numbers(values, bad=np.abs(values) > LARGEST)


def _parse_formatted(table: Table, column: str, is_blank: np.ndarray) -> Numbers:
    """Reads decimal commas, thousands separators, currency signs and the like. Each distinct text is parsed once."""
    codes, distinct = pd.factorize(table[column])
    text = _without_formatting(pd.Series(distinct))
    fits_point = text.str.fullmatch(WITH_POINT).to_numpy()
    fits_comma = text.str.fullmatch(WITH_COMMA).to_numpy()

    decimal = table.spelling.decimal
    if decimal is None:
        decimal = _likelier_decimal(fits_point, fits_comma)
        nothing_tells = np.array_equal(fits_point, fits_comma)
        if nothing_tells and fits_point[codes].mean() > 0.5:
            _refuse_ambiguous_commas(table, column, (fits_point & text.str.contains(",").to_numpy())[codes])
    if decimal == "comma":
        plain = text.str.replace(".", "", regex=False).str.replace(",", ".").where(fits_comma)
    else:
        plain = text.str.replace(",", "").where(fits_point)

    values = np.where(is_blank, np.nan, plain.astype(np.float64).to_numpy()[codes])
    says_no_number = _says_no_number(pa.array(text)).to_numpy(zero_copy_only=False)[codes]
    is_unread = np.isnan(values) & ~is_blank & ~says_no_number
    return Numbers(values, bad=is_unread | (np.abs(values) > LARGEST))


def _likelier_decimal(fits_point: np.ndarray, fits_comma: np.ndarray) -> Decimal:
    return "comma" if fits_comma.sum() > fits_point.sum() else "point"


def _refuse_ambiguous_commas(table: Table, column: str, has_comma: np.ndarray) -> None:
    problem = "could have a decimal comma or a thousands comma. Add dataset.decimal=comma or dataset.decimal=point."
    table.refuse(has_comma, column, problem)


def _without_formatting(text: pd.Series) -> pd.Series:
    """Takes off what spreadsheets put around a number."""
    text = text.str.normalize("NFKC").str.replace("−", "-")
    text = text.str.replace(r"^(-?)[$€£¥] ?| ?[$€£¥%]$", r"\1", regex=True)
    # Accountants write −3 as (3) or as 3-.
    text = text.str.replace(r"^\((.+)\)$", r"-\1", regex=True)
    text = text.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    has_spaced_thousands = text.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
    return text.mask(has_spaced_thousands, text.str.replace(r"[ '’]", "", regex=True))
