"""Values that could be a blank or could be data. They are refused until `dataset.missing` says which."""

import re
from typing import Literal, NamedTuple

import numpy as np

from gnnrun.tables import cells
from gnnrun.tables.spelling import USUAL_BLANKS
from gnnrun.tables.table import Table, fold

UNLABELLED_WORDS = frozenset(
    {"unknown", "unk", "unlabeled", "unlabelled", "not labeled", "not labelled", "no label", "unassigned", "none"}
    | {"unclassified", "undefined", "missing", "not available", "tbd", "nil", "n.a.", "-", "--", "–", "—", ".", "??"}
)
MARKS = (-1, -9, -99, -100, -200, -999, -999.9, -9999, -99999, 99, 255, 999, 999.9, 9999, 65535, 99999)
"""Numbers that people and devices write where they have no value."""
PLAIN_MARKS = (-99, -999, -999.9, -9999, -99999)
FAR = 5
"""How many times the spread of the other values a mark lies from them."""
FEWEST_FREE_VALUES = 10

LabelAdvice = Literal["none", "instead", "besides"]
"""How the error brings up `dataset.missing_labels`: instead of `dataset.missing`, or besides it."""


class Extreme(NamedTuple):
    """A column's least or greatest value, and all its other values."""

    mark: float
    others: np.ndarray


def refuse_doubtful_classes(table: Table, column: str, found: cells.Categories, advice: LabelAdvice = "none") -> None:
    """For class labels: `NA` beside other codes, a word such as `unknown`, or a number such as −1 or 999."""
    if not table.spelling.has_usual_blanks:
        return
    text = table[column]
    for spelling in text[found.codes < 0].unique():
        if _could_be_a_code(spelling, found.names):
            table.refuse(text == spelling, column, _doubt(table, column, spelling, "class", advice))

    sizes = np.bincount(found.codes[found.codes >= 0], minlength=len(found.names))
    values = np.array([cells.natural(name)[0] for name in found.names])
    is_number = np.isfinite(values)
    has_one_word = is_number.sum() == len(values) - 1 >= 2
    for code, name in enumerate(found.names):
        if is_number[code]:
            others = values[is_number & (np.arange(len(values)) != code)]
            is_doubtful = table.spelling.missing is None and _is_odd_class(values[code], others)
        else:
            is_doubtful = fold(name) in UNLABELLED_WORDS or (has_one_word and sizes[code] == sizes.max())
        if is_doubtful:
            table.refuse(found.codes == code, column, _doubt(table, column, name, "class", advice))


def refuse_doubtful_quantities(table: Table, column: str, values: np.ndarray, advice: LabelAdvice = "none") -> None:
    """For labels and ratings: a mark that repeats, and is the one negative value or lies far from the others."""
    if table.spelling.missing is not None:
        return
    for mark, others in _repeated_extremes(values, MARKS):
        is_only_negative = mark < 0 <= others.min()
        is_doubtful = not _is_a_step_down(mark, others) if is_only_negative else _is_far(mark, others)
        if is_doubtful:
            table.refuse(values == mark, column, _doubt(table, column, f"{mark:g}", "value", advice))


def refuse_doubtful_readings(table: Table, column: str, values: np.ndarray) -> None:
    """For sensors: 0 or a mark, now and then, far from readings that otherwise vary freely."""
    if table.spelling.missing is not None:
        return
    for mark, others in _repeated_extremes(values, (0, *MARKS)):
        is_mark = values == mark
        could_be_off = mark == 0 and _is_long_or_often(is_mark)
        if _is_far(mark, others) and _varies_freely(others) and not could_be_off:
            table.refuse(is_mark, column, _doubt(table, column, f"{mark:g}", "reading", "besides"))


def refuse_doubtful_features(table: Table, column: str, values: np.ndarray) -> None:
    """Features hold all sorts, so only a plain mark such as −999 is doubted, far from values that vary freely."""
    if table.spelling.missing is not None or not (values <= max(PLAIN_MARKS)).any():
        return
    for mark, others in _repeated_extremes(values, PLAIN_MARKS):
        if _is_far(mark, others) and _varies_freely(others):
            table.refuse(values == mark, column, _doubt(table, column, f"{mark:g}", "value", "besides"))


def _could_be_a_code(spelling: str, classes: list[str]) -> bool:
    """`NA` beside `EU` and `AS`, or `Na` beside `K` and `Cl`; but not `NA` beside `cat` and `dog`."""
    if spelling == "NA":
        return any(re.fullmatch(r"[A-Z]+", name) and name not in ("TRUE", "FALSE") for name in classes)
    if spelling == "na":
        return any(re.fullmatch(r"[a-z]{2}", name) and name != "no" for name in classes)
    return spelling == "Na"


def _is_odd_class(value: float, others: np.ndarray) -> bool:
    """Whether a class that is a number stands apart from the `others` that are."""
    if not len(others):
        return value == -1
    is_minus_and_plus_one = value == -1 and others.tolist() == [1]
    if value not in MARKS or is_minus_and_plus_one:
        return False
    is_only_negative = value < 0 <= others.min()
    return is_only_negative or value > 3 * others.max() or value < 3 * others.min() < 0


def _repeated_extremes(values: np.ndarray, marks: tuple[float, ...]) -> list[Extreme]:
    """The least and the greatest value, each where it is one of `marks` and repeats."""
    known = values[~np.isnan(values)]
    if not len(known):
        return []
    extremes = []
    for mark in (known.min(), known.max()):
        if mark in marks:
            others = known[known != mark]
            if 0 < len(others) < len(known) - 1:
                extremes.append(Extreme(mark, others))
    return extremes


def _is_a_step_down(mark: float, others: np.ndarray) -> bool:
    """On a scale of −1, 0 and 1, or −1 and 1, the −1 is a value."""
    return mark == -1 and set(np.unique(others)) in ({1}, {0, 1})


def _is_far(mark: float, others: np.ndarray) -> bool:
    low, high = np.quantile(others, [0.25, 0.75])
    spread = max(high - low, others.std())
    return spread > 0 and np.abs(others - mark).min() > FAR * spread


def _varies_freely(values: np.ndarray) -> bool:
    return len(np.unique(values)) >= FEWEST_FREE_VALUES


def _is_long_or_often(is_zero: np.ndarray) -> bool:
    """A device that is switched off reads 0 too, but for long, or for much of the time."""
    num_stretches = np.count_nonzero(is_zero[1:] & ~is_zero[:-1]) + is_zero[0]
    are_long = is_zero.sum() > 12 * num_stretches
    return is_zero.mean() > 0.3 or (are_long and is_zero.mean() > 0.15)


def _doubt(table: Table, column: str, value: str, noun: str, advice: LabelAdvice) -> str:
    """Says which option makes `value` a blank, and which makes it a `noun`."""
    # A list with words in it replaces the usual spellings, so those that the column has must be in it too.
    numbers = [f"{mark:g}" for mark in table.spelling.blank_numbers]
    text = table[column]
    words = [word for word in USUAL_BLANKS if word != value and (text == word).any()]
    with_value = ",".join([value, *numbers, *words])
    if numbers and not words:  # Numbers alone would add to the usual spellings, which may include the value.
        words = ["N/A"]
    without_value = ",".join([*numbers, *words])

    as_blank = f"dataset.missing=[{with_value}]"
    if advice == "instead":
        as_blank += f" (or dataset.missing_labels=[{with_value}], to leave the other columns alone)"
    elif advice == "besides":
        as_blank += f" (and dataset.missing_labels=[], if {value} is also a label)"
    as_data = f"dataset.missing=[{without_value}]"
    return f"could be a blank or a {noun}. For a blank, add {as_blank}; for a {noun}, {as_data}."
