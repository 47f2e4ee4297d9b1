"""Values that could be a blank or could be data. They are refused until `dataset.missing` says which."""

import re

import numpy as np

from gnnrun.tables import cells
from gnnrun.tables.table import MISSING, Table, fold

UNLABELLED_WORDS = frozenset(
    {"unknown", "unk", "unlabeled", "unlabelled", "not labeled", "not labelled", "no label", "unassigned", "none"}
    | {"unclassified", "undefined", "missing", "not available", "tbd", "nil", "n.a.", "-", "--", "–", "—", ".", "??"}
)
MARKS = (-1, -9, -99, -100, -200, -999, -999.9, -9999, -99999, 99, 255, 999, 999.9, 9999, 65535, 99999)
"""Numbers that people and devices write where they have no value."""
PLAIN_MARKS = (-99, -999, -999.9, -9999, -99999)
FAR = 5
"""How many times the spread of the other values a mark lies from them."""


def refuse_doubtful_classes(table: Table, column: str, codes: np.ndarray, classes: list[str]) -> None:
    """`codes` and `classes` are the column's categories, with the usual spellings of a blank taken out."""
    if not table.options.has_usual_blanks:
        return
    text = table[column]
    for spelling in text[codes < 0].unique():
        if _could_be_a_code(spelling, classes):
            _refuse(table, column, text == spelling, spelling, "class", labels=True)
    sizes = np.bincount(codes[codes >= 0], minlength=len(classes))
    numbers = {name: cells.natural(name)[0] for name in classes if np.isfinite(cells.natural(name)[0])}
    for code, name in enumerate(classes):
        if name in numbers:
            others = np.array([value for other, value in numbers.items() if other != name])
            is_odd = _is_odd_class(numbers[name], others) or (numbers[name] == -1 and not len(others))
            doubtful = is_odd and table.options.missing is None
        else:
            word_among_numbers = len(numbers) == len(classes) - 1 >= 2 and sizes[code] == sizes.max()
            doubtful = fold(name) in UNLABELLED_WORDS or word_among_numbers
        if doubtful:
            _refuse(table, column, codes == code, name, "class", labels=True)


def refuse_doubtful_quantities(table: Table, column: str, values: np.ndarray) -> None:
    """For labels and ratings: a mark that repeats, and is the one negative value or lies far from the others."""
    if table.options.missing is not None:
        return
    for mark, others in _repeated_extremes(values, MARKS):
        if mark < 0 <= others.min() and _is_a_step_down(mark, others):
            continue
        if mark < 0 <= others.min() or _is_far(mark, others):
            _refuse(table, column, values == mark, f"{mark:g}", "value", labels=True)


def refuse_doubtful_readings(table: Table, column: str, values: np.ndarray) -> None:
    """For sensors: 0 or a mark, now and then, far from readings that otherwise vary freely."""
    if table.options.missing is not None:
        return
    for mark, others in _repeated_extremes(values, (0, *MARKS)):
        lost = values == mark
        # A device that is switched off reads 0 too, but for long, or for much of the time.
        outages = np.count_nonzero(lost[1:] & ~lost[:-1]) + lost[0]
        could_be_off = mark == 0 and (lost.mean() > 0.3 or (lost.sum() > 12 * outages and lost.mean() > 0.15))
        if _is_far(mark, others) and len(np.unique(others)) >= 10 and not could_be_off:
            _refuse(table, column, lost, f"{mark:g}", "reading", labels=False)


def refuse_doubtful_features(table: Table, column: str, values: np.ndarray) -> None:
    """Features hold all sorts, so only a plain mark such as −999 is doubted, far from values that vary freely."""
    if table.options.missing is not None:
        return
    for mark, others in _repeated_extremes(values, PLAIN_MARKS):
        if _is_far(mark, others) and len(np.unique(others)) >= 10:
            _refuse(table, column, values == mark, f"{mark:g}", "value", labels=False)


def _could_be_a_code(spelling: str, classes: list[str]) -> bool:
    """`NA` beside `EU` and `AS`, or `Na` beside `K` and `Cl`; but not `NA` beside `cat` and `dog`."""
    if spelling == "NA":
        return any(re.fullmatch(r"[A-Z]+", name) and name not in ("TRUE", "FALSE") for name in classes)
    if spelling == "na":
        return any(re.fullmatch(r"[a-z]{2}", name) and name != "no" for name in classes)
    return spelling == "Na"


def _is_odd_class(value: float, others: np.ndarray) -> bool:
    if value not in MARKS or not len(others) or (value, others.tolist()) == (-1, [1]):
        return False
    return value < 0 <= others.min() or value > 3 * others.max() or value < 3 * others.min() < 0


def _repeated_extremes(values: np.ndarray, marks: tuple[float, ...]) -> list[tuple[float, np.ndarray]]:
    """The least and the greatest value, where it is one of `marks` and repeats, each with all the other values."""
    known = values[~np.isnan(values)]
    extremes = {known.min(), known.max()}.intersection(marks) if len(known) else set()
    found = [(mark, known[known != mark]) for mark in sorted(extremes)]
    return [(mark, others) for mark, others in found if 0 < len(others) < len(known) - 1]


def _is_a_step_down(mark: float, others: np.ndarray) -> bool:
    """On a scale of −1, 0 and 1, or −1 and 1, the −1 is a value."""
    return mark == -1 and set(np.unique(others)) in ({1}, {0, 1})


def _is_far(mark: float, others: np.ndarray) -> bool:
    low, high = np.quantile(others, [0.25, 0.75])
    return np.abs(others - mark).min() > FAR * max(high - low, others.std()) > 0


def _refuse(table: Table, column: str, rows: np.ndarray, value: str, kind: str, labels: bool) -> None:
    # A list with words in it replaces the usual spellings, so those that the column has must be in it too.
    kept = [f"{mark:g}" for mark in table.options.missing or []]
    kept += [word for word in MISSING if word != value and (table[column] == word).any()]
    has_only_numbers = bool(kept) and len(kept) == len(table.options.missing or [])
    as_data = [*kept, "N/A"] if has_only_numbers else kept
    blanks = ",".join([value, *kept])
    as_blank = f"dataset.missing=[{blanks}]"
    if hasattr(table.options, "missing_labels") and labels:
        as_blank += f" (or dataset.missing_labels=[{blanks}], to leave the other columns alone)"
    elif hasattr(table.options, "missing_labels"):
        as_blank += f" (and dataset.missing_labels=[], if {value} is also a label)"
    fix = f"For a blank, add {as_blank}; for a {kind}, dataset.missing=[{','.join(as_data)}]."
    table.refuse(rows, column, f"could be a blank or a {kind}. {fix}")
