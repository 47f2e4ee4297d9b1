"""Finding the features that are the label under another name. Only training rows are looked at."""

import numpy as np
import pandas as pd
from scipy.special import entr

from gnnrun.data.composite import raw_blocks
from gnnrun.data.records import Features, Labels, RawColumns
from gnnrun.errors import listing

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
    raw: RawColumns, labels: Labels, rows: np.ndarray, items: int | None = None, few_values_are_classes: bool = True
) -> list[str]:
    """The columns that the label determines: a copy, a code, another unit, an indicator of a class, or a column that
    is filled in for some classes only. `items` is how many graphs the rows belong to, if they share their labels."""
    rows = rows[labels.known[rows]]
    most_rows = min(MOST_ROWS, max(500, MOST_CELLS // len(raw.names)))
    rows = rows[:: 1 + len(rows) // most_rows]
    values = raw.values[rows].astype(np.float64)
    items = len(rows) if items is None else min(items, len(rows))
    needed = SURPRISE + np.log(len(raw.names))
    found = np.zeros(len(raw.names), dtype=bool)
    for truth in labels.values[rows].reshape(len(rows), labels.values[0].size).T:
        known = ~np.isnan(truth)
        distinct = len(np.unique(truth[known]))
        if distinct < 2 or items < 6:
            continue
        if labels.classes is not None or (few_values_are_classes and distinct <= min(20, items / 5)):
            classes = np.unique(truth[known], return_inverse=True)[1]
            found |= _follow_the_class(values[known], classes, raw.numeric, needed / items)
        else:
            found |= raw.numeric & _follow_the_quantity(values[known], truth[known])
    return [raw.names[column] for column in np.flatnonzero(found)]


def note_on_copies(copies: list[str]) -> list[str]:
    if not copies:
        return []
    what = "it copies" if len(copies) == 1 else "they copy"
    return [
        f"Left out {listing(copies, 6)}: {what} the label on the training part. To use such a column, add "
        "dataset.label_copies=keep."
    ]


def _follow_the_class(values: np.ndarray, classes: np.ndarray, numeric: np.ndarray, least_entropy: float) -> np.ndarray:
    """[rows, columns] -> [columns]. `least_entropy` is what a match must tell about each item, to be no accident."""
    sizes = np.bincount(classes)
    by_class = np.split(values[np.argsort(classes, kind="stable")], sizes.cumsum()[:-1])
    filled = [~np.isnan(block) for block in by_class]
    # Where a column is mostly one value in a class, that value is its median.
    usual = np.stack([np.sort(block, axis=0)[len(block) // 2] for block in by_class])
    equal = [
        (block == value) | (np.isnan(block) & np.isnan(value)) for block, value in zip(by_class, usual, strict=True)
    ]
    usually_filled = np.stack([block.mean(0) > 0.5 for block in filled])
    filled_alike = [block == value for block, value in zip(filled, usually_filled, strict=True)]

    found = np.zeros(values.shape[1], dtype=bool)
    for agrees, pattern in ((equal, usual), (filled_alike, usually_filled)):
        hits = np.stack([block.sum(0) for block in agrees])
        in_each_class = (hits >= np.floor(AGREEMENT_IN_A_CLASS * sizes[:, None])).all(0)
        for column in np.flatnonzero(in_each_class & (hits.sum(0) >= AGREEMENT * len(values))):
            found[column] |= _entropy(pattern[:, column], sizes) >= least_entropy

    within = sum(np.square(block - block.mean(0)).sum(0) for block in by_class)
    total = np.square(values - values.mean(0)).sum(0)
    for column in np.flatnonzero(numeric & (within < (1 - EXPLAINED) * total) & (np.ptp(values, axis=0) > 0)):
        levels = ((usual[:, column] - values[:, column].min()) / np.ptp(values[:, column])).round(1)
        found[column] |= _entropy(levels, sizes) >= least_entropy
    return found


def _entropy(value_of_class: np.ndarray, sizes: np.ndarray) -> float:
    """Of a column that takes these values. Classes of one or two rows match anything, and count for nothing."""
    telling = sizes > 2
    counts = np.bincount(np.unique(value_of_class[telling], return_inverse=True)[1], sizes[telling])
    return float(entr(counts / counts.sum()).sum() * counts.sum() / sizes.sum()) if len(counts) else 0.0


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
