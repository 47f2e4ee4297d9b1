"""Finding the features that are the label under another name. Only training rows are looked at."""

import numpy as np
import pandas as pd
from scipy.special import entr

from gnnrun.data.composite import raw_blocks
from gnnrun.data.records import Features, Labels, RawColumns
from gnnrun.errors import InputError, listing

AGREEMENT, AGREEMENT_IN_A_CLASS = 0.98, 0.9
"""A copy may have a few mistakes: these shares of all rows, and of each class, hold their class's usual value."""
EXPLAINED = 0.9995
"""A number is a copy if the label explains this share of its variance. That allows for rounding, but not for noise."""
SURPRISE = 7
"""Of the match, in nats, beyond what trying every column gives: chance makes one such match in a thousand tables."""
MOST_ROWS, MOST_CELLS = 20_000, 5_000_000


def copies_among(features: Features | None, labels: Labels, rows: np.ndarray, items: int | None = None) -> list[str]:
    """`labels` has a row for each row of `features`, and `rows` are those of training."""
    copies = []
    for nodes, raw in raw_blocks(features, len(labels.values)):
        copies += label_copies(raw, labels.take(nodes), np.flatnonzero(np.isin(nodes, rows)), items)
    return copies


def label_copies(
    raw: RawColumns, labels: Labels, rows: np.ndarray, items: int | None = None, are_readings: bool = False
) -> list[str]:
    """The columns that the label determines: a copy, a code, another unit, or an indicator of a class. So is a column
    that has values for some classes only, unless these `are_readings`, since a sensor may rest.

    `items` is how many graphs the rows belong to, if they share their labels.
    """
    rows = rows[labels.known[rows]]
    most_rows = min(MOST_ROWS, max(500, MOST_CELLS // len(raw.names)))
    rows = rows[:: 1 + len(rows) // most_rows]
    values = raw.values[rows].astype(np.float64)
    items = len(rows) if items is None else min(items, len(rows))
    found = np.zeros(len(raw.names), dtype=bool)
    for truth in labels.values[rows].reshape(len(rows), labels.values[0].size).T:
        known = ~np.isnan(truth)
        distinct = len(np.unique(truth[known]))
        if distinct < 2 or items < 6:
            continue
        if labels.classes is None and (are_readings or distinct > min(20, items / 5)):
            found |= raw.numeric & _follow_the_quantity(values[known], truth[known])
            continue
        classes = _Classes(truth[known], least_entropy=(SURPRISE + np.log(len(raw.names))) / items)
        found |= classes.determine(values[known]) | (raw.numeric & classes.explain(values[known]))
        if not are_readings:
            found |= classes.determine(_is_empty(values[known], raw.numeric))
    return [raw.names[column] for column in np.flatnonzero(found)]


def refuse_types_that_copy(types: np.ndarray | None, labels: Labels, rows: np.ndarray, option: str) -> None:
    """The types of nodes or edges are inputs too, but cannot simply be left out."""
    if types is None or labels.classes is None:
        return
    raw = RawColumns([option], types[:, None].astype(np.float64), np.zeros(1, dtype=bool))
    if label_copies(raw, labels, rows) and len(np.unique(types[rows])) >= len(np.unique(labels.values[rows])):
        raise InputError(
            f"The types copy the label on the training part, so the model would be told the answer. Add {option}=none, "
            "or dataset.label_copies=keep."
        )


def note_on_copies(copies: list[str]) -> list[str]:
    if not copies:
        return []
    what = "it copies" if len(copies) == 1 else "they copy"
    return [
        f"Left out {listing(copies, 6)}: {what} the label on the training part. To use such a column, add "
        "dataset.label_copies=keep."
    ]


class _Classes:
    """The class of each training row. The methods take columns [rows, columns], and answer for each column.

    A match counts only if it tells `least_entropy` about each item, and so is no accident.
    """

    def __init__(self, truth: np.ndarray, least_entropy: float) -> None:
        self.codes = np.unique(truth, return_inverse=True)[1]
        self.sizes = np.bincount(self.codes)
        self.least_entropy = least_entropy

    def determine(self, values: np.ndarray) -> np.ndarray:
        """Whether each class has one value, but for a few mistakes. A blank is a value too."""
        values = np.nan_to_num(values, nan=np.inf)
        usual = self._medians(values)  # Where a column is mostly one value, that value is its median.
        hits = np.stack([block.sum(0) for block in self._by_class(values == usual[self.codes])])
        in_each_class = (hits >= np.floor(AGREEMENT_IN_A_CLASS * self.sizes[:, None])).all(0)
        return self._tell_enough(usual, in_each_class & (hits.sum(0) >= AGREEMENT * len(values)))

    def explain(self, values: np.ndarray) -> np.ndarray:
        """Whether each class has one value, but for rounding."""
        within = sum(np.square(block - block.mean(0)).sum(0) for block in self._by_class(values))
        total = np.square(values - values.mean(0)).sum(0)
        spread = np.ptp(values, axis=0)
        tenths = (10 * (self._medians(values) - values.min(0)) / np.where(spread > 0, spread, 1)).round()
        return self._tell_enough(tenths, (within < (1 - EXPLAINED) * total) & (spread > 0))

    def _by_class(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values[np.argsort(self.codes, kind="stable")], self.sizes.cumsum()[:-1])

    def _medians(self, values: np.ndarray) -> np.ndarray:
        """[classes, columns]"""
        return np.stack([np.sort(block, axis=0)[len(block) // 2] for block in self._by_class(values)])

    def _tell_enough(self, value_of_class: np.ndarray, matches: np.ndarray) -> np.ndarray:
        telling = self.sizes > 2  # A class of one or two rows matches anything.
        found = np.zeros_like(matches)
        for column in np.flatnonzero(matches & telling.any()):
            values = np.unique(value_of_class[telling, column], return_inverse=True)[1]
            counts = np.bincount(values, self.sizes[telling])
            entropy = entr(counts / counts.sum()).sum() * counts.sum() / len(self.codes)
            found[column] = entropy >= self.least_entropy
        return found


def _is_empty(values: np.ndarray, numeric: np.ndarray) -> np.ndarray:
    """Blank, or 0, or a column's commonest category, such as `none`."""
    empty = np.isnan(values) | (numeric & (values == 0))
    for column in np.flatnonzero(~numeric & ~empty.any(0)):
        empty[:, column] = values[:, column] == np.bincount(values[:, column].astype(int)).argmax()
    return empty.astype(np.float64)


def _follow_the_quantity(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """[rows, columns] -> [columns]. Ranks are compared, so that a logarithm of the label is found and an outlier that
    two columns share is not."""
    found = np.zeros(values.shape[1], dtype=bool)
    order = np.argsort(truth, kind="stable")
    steps = np.diff(values[order], axis=0)
    # Only a column that mostly keeps the label's direction is worth ranking.
    turns = np.minimum((steps > 0).sum(0), (steps < 0).sum(0))
    for column in np.flatnonzero((turns < 0.25 * len(steps)) & (turns < 0.4 * (steps != 0).sum(0))):
        pair = pd.DataFrame({"feature": values[:, column], "label": truth}).dropna()
        if len(pair) >= 10:
            linear, ranked = (pair.corr(method).iloc[0, 1] ** 2 for method in ("pearson", "spearman"))
            found[column] = ranked >= EXPLAINED or (linear >= EXPLAINED and ranked >= 0.9)
    return found
