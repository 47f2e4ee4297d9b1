"""Finding the features that are the label under another name, and would tell a model the answer.

A copy is a column that the label determines: the label itself, a code for it, an indicator of one class, or the same
quantity in another unit. A column that merely predicts the label well is none. Only training rows are looked at.

The private functions take `values` [num_rows, num_columns], and answer for each column.
"""

import numpy as np
import scipy

from gnnrun.data.features.composite import raw_blocks
from gnnrun.data.features.contracts import Features, RawColumns
from gnnrun.data.records import Labels
from gnnrun.errors import InputError, listing

AGREEMENT = 0.98
"""A copy may have a few mistakes. This share of all rows must hold the usual value of their class."""
AGREEMENT_IN_A_CLASS = 0.9
"""And so must this share of each class."""
EXPLAINED = 0.9995
"""A number is a copy if the label explains this share of its variance. That allows for rounding, but not for noise."""
EXPLAINED_RANKS = 0.9
"""A linear match must also explain this much of the ranks, or it may rest on one outlier that both columns share."""
SURPRISE = 7
"""Of a match, in nats, beyond what trying every column gives: chance makes one such match in a thousand tables."""

FEWEST_ITEMS = 6
"""Among fewer, any match could be chance."""
FEWEST_IN_A_CLASS = 3
"""A smaller class matches anything."""
FEWEST_PAIRS = 10
"""Of a feature and a quantity, for their correlation to count."""
MOST_LEVELS = 20
ITEMS_PER_LEVEL = 5
"""A numeric label with at most `MOST_LEVELS` values, each met this often on average, is checked like classes."""

MOST_ROWS = 20_000
MOST_CELLS = 5_000_000
ROWS_OF_A_WIDE_TABLE = 500
"""Of a large table, evenly spaced rows are enough."""


def copies_among(features: Features | None, labels: Labels, rows: np.ndarray, items: int | None = None) -> list[str]:
    """The names of the features that copy the label, in any node type. See `label_copies` for the arguments."""
    copies = []
    for nodes, raw in raw_blocks(features, len(labels.values)):
        rows_in_block = np.flatnonzero(np.isin(nodes, rows))
        copies += label_copies(raw, labels.take(nodes), rows_in_block, items)
    return copies


def label_copies(
    raw: RawColumns,
    labels: Labels,
    rows: np.ndarray,
    items: int | None = None,
    are_readings: bool = False,
    num_tried: int | None = None,
) -> list[str]:
    """The names of the columns that copy the label on the training `rows`. `labels` has a row for each row of `raw`.

    `items` is how many graphs the rows belong to, if the rows of a graph share its label. A column that is empty for
    some classes only is a copy too, unless the columns `are_readings`, since a sensor may rest. `num_tried` is how
    many columns these were picked from, if they were.
    """
    rows = thinned(rows[labels.known[rows]], num_columns=len(raw.names))
    num_items = len(rows) if items is None else min(items, len(rows))
    if num_items < FEWEST_ITEMS:
        return []
    values = raw.values[rows].astype(np.float64)
    least_entropy = (SURPRISE + np.log(num_tried or len(raw.names))) / num_items

    is_copy = np.zeros(len(raw.names), dtype=bool)
    for label in labels.values[rows].reshape(len(rows), -1).T:
        known = ~np.isnan(label)
        num_levels = len(np.unique(label[known]))
        if num_levels < 2:
            continue
        has_many_levels = num_levels > min(MOST_LEVELS, num_items / ITEMS_PER_LEVEL)
        if labels.classes is None and (are_readings or has_many_levels):
            is_copy |= raw.numeric & _follows_the_quantity(values[known], label[known])
            continue
        classes = _Classes(label[known], least_entropy)
        is_copy |= classes.determine(values[known])
        is_copy |= raw.numeric & classes.explain(values[known])
        if not are_readings:
            is_copy |= classes.determine(_emptiness(values[known], raw.numeric))
    return [raw.names[column] for column in np.flatnonzero(is_copy)]


def refuse_types_that_copy(types: np.ndarray | None, labels: Labels, rows: np.ndarray, option: str) -> None:
    """The types of nodes or edges are inputs too, but cannot simply be left out. `option` is the one that set them."""
    if types is None or labels.classes is None:
        return
    raw = RawColumns(names=[option], values=types[:, None].astype(np.float64), numeric=np.array([False]))
    tell_all_classes_apart = len(np.unique(types[rows])) >= len(np.unique(labels.values[rows]))
    if tell_all_classes_apart and label_copies(raw, labels, rows):
        raise InputError(
            f"The types copy the label on the training part, so the model would be told the answer. Add {option}=none, "
            "or dataset.label_copies=keep."
        )


def note_on_copies(copies: list[str]) -> list[str]:
    """What to tell the user about the columns that were left out: one note, or none."""
    if not copies:
        return []
    they_copy = "it copies" if len(copies) == 1 else "they copy"
    return [
        f"Left out {listing(copies, 6)}: {they_copy} the label on the training part. To use such a column, add "
        "dataset.label_copies=keep."
    ]


def thinned(rows: np.ndarray, num_columns: int) -> np.ndarray:
    """As many of `rows` as it takes to judge so many columns."""
    most_rows = min(MOST_ROWS, max(ROWS_OF_A_WIDE_TABLE, MOST_CELLS // num_columns))
    step = 1 + len(rows) // most_rows
    return rows[::step]


class _Classes:
    """The class of each row, for finding the columns that have one value in each class.

    A constant column has that too, and a nearly constant one may by accident. So a match counts only if the column
    tells `least_entropy` about each item.
    """

    def __init__(self, label: np.ndarray, least_entropy: float) -> None:
        _, self.codes = np.unique(label, return_inverse=True)
        self.sizes = np.bincount(self.codes)
        self.least_entropy = least_entropy

    def determine(self, values: np.ndarray) -> np.ndarray:
        """Whether each class has one value, but for a few mistakes. A blank is a value too."""
        values = np.nan_to_num(values, nan=np.inf)
        usual = self._medians(values)  # Where a class has mostly one value, that value is its median.
        is_usual = values == usual[self.codes]
        hits_by_class = np.stack([block.sum(0) for block in self._by_class(is_usual)])
        needed_by_class = np.floor(AGREEMENT_IN_A_CLASS * self.sizes[:, None])
        agrees_in_each_class = (hits_by_class >= needed_by_class).all(0)
        agrees_overall = hits_by_class.sum(0) >= AGREEMENT * len(values)
        return self._informative_among(agrees_in_each_class & agrees_overall, usual)

    def explain(self, values: np.ndarray) -> np.ndarray:
        """Whether each class has one value, but for rounding."""
        within_classes = sum(_sum_of_squares(block) for block in self._by_class(values))
        spread = np.ptp(values, axis=0)
        matches = (within_classes < (1 - EXPLAINED) * _sum_of_squares(values)) & (spread > 0)
        # Classes count as having the same value if they fall on the same tenth of the column's range.
        tenths = 10 * (self._medians(values) - values.min(0)) / np.where(spread > 0, spread, 1)
        return self._informative_among(matches, tenths.round())

    def _by_class(self, values: np.ndarray) -> list[np.ndarray]:
        order = np.argsort(self.codes, kind="stable")
        return np.split(values[order], self.sizes.cumsum()[:-1])

    def _medians(self, values: np.ndarray) -> np.ndarray:
        """[num_classes, num_columns]. Each is a value that occurs, and never the mean of two."""
        return np.stack([np.sort(block, axis=0)[len(block) // 2] for block in self._by_class(values)])

    def _informative_among(self, matches: np.ndarray, value_of_class: np.ndarray) -> np.ndarray:
        """Which of the matching columns differ enough between the classes."""
        informative = np.zeros_like(matches)
        is_large = self.sizes >= FEWEST_IN_A_CLASS
        if not is_large.any():
            return informative
        for column in np.flatnonzero(matches):
            _, value_codes = np.unique(value_of_class[is_large, column], return_inverse=True)
            rows_by_value = np.bincount(value_codes, weights=self.sizes[is_large])
            num_rows = rows_by_value.sum()
            entropy = scipy.special.entr(rows_by_value / num_rows).sum()
            informative[column] = entropy * num_rows / len(self.codes) >= self.least_entropy
        return informative


def _sum_of_squares(values: np.ndarray) -> np.ndarray:
    return np.square(values - values.mean(0)).sum(0)


def _emptiness(values: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    """1 where a cell is blank or the number 0. Among categories with no blanks, the commonest, such as `none`, is."""
    is_empty = np.isnan(values) | (numeric & (values == 0))
    for column in np.flatnonzero(~numeric & ~is_empty.any(0)):
        commonest = np.bincount(values[:, column].astype(int)).argmax()
        is_empty[:, column] = values[:, column] == commonest
    return is_empty.astype(np.float64)


def _follows_the_quantity(values: np.ndarray, label: np.ndarray) -> np.ndarray:
    """Whether a column is the label in another unit. Ranks are compared too, so that its logarithm is found."""
    follows = np.zeros(values.shape[1], dtype=bool)
    label_ranks = _ranks(label)
    for column in np.flatnonzero(_mostly_keeps_its_direction(values, label)):
        is_known = ~np.isnan(values[:, column]) & ~np.isnan(label)
        if np.count_nonzero(is_known) < FEWEST_PAIRS:
            continue
        feature = values[is_known, column]
        of_values = _squared_correlation(feature, label[is_known])
        of_ranks = _squared_correlation(_ranks(feature), label_ranks if is_known.all() else _ranks(label[is_known]))
        is_linear = of_values >= EXPLAINED and of_ranks >= EXPLAINED_RANKS
        follows[column] = is_linear or of_ranks >= EXPLAINED
    return follows


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share their mean rank."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[level]


def _squared_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """NaN if either is constant."""
    with np.errstate(all="ignore"):
        return np.corrcoef(first, second)[0, 1] ** 2


def _mostly_keeps_its_direction(values: np.ndarray, label: np.ndarray) -> np.ndarray:
    """A cheap first test, since ranking every column is slow. As the label grows, noise rises as often as it falls."""
    steps = np.diff(values[np.argsort(label, kind="stable")], axis=0)
    num_against = np.minimum((steps > 0).sum(0), (steps < 0).sum(0))
    num_changes = (steps != 0).sum(0)
    return (num_against < 0.25 * len(steps)) & (num_against < 0.4 * num_changes)
