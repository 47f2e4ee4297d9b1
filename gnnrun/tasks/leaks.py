"""Features that give the label away: finding the copies to leave out, and warning of near copies."""

from typing import TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.features.blocks import as_csr, rows_at
from gnnrun.data.features.contracts import Features, RawColumns
from gnnrun.data.leaks.label_copies import AGREEMENT, SURPRISE, copies_among, label_copies, refuse_types_that_copy
from gnnrun.data.leaks.label_mentions import mentions_among
from gnnrun.data.leaks.sparse_copies import sparse_copies_among
from gnnrun.data.records import Collection, Labels, Links, Network
from gnnrun.data.sensors import Scans, Series
from gnnrun.errors import listing
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.preprocessors.shared_values import SharedColumns
from gnnrun.tables.table import words

EXPLAINED = 0.99
MOST_ROWS = 20_000
MOST_CELLS = 5_000_000
ROUNDING = 1e-10
"""Of a constant column's sum of squares, this share may seem to be variance."""
LEAST_SHARE_OF_A_CLASS = 0.5
TOO_GOOD = "known before the label is, scores are too good"

Matrix: TypeAlias = np.ndarray | sparse.csc_array


def node_copies(network: Network, labels: Labels, train: np.ndarray) -> list[str]:
    if not network.drops_label_copies:
        return []
    refuse_types_that_copy(network.node_type, labels, train, "dataset.node_type")
    return _copies(network.features, labels, train)


def graph_copies(collection: Collection, labels: Labels, train: np.ndarray) -> list[str]:
    """Columns of the node table that hold their graph's label."""
    if not collection.drops_label_copies:
        return []
    graph_of_node = np.arange(len(collection)).repeat(collection.sizes)
    nodes = np.flatnonzero(np.isin(graph_of_node, train))
    return _copies(collection.network.features, labels.take(graph_of_node), nodes, len(train))


def _copies(features: Features | None, labels: Labels, rows: np.ndarray, items: int | None = None) -> list[str]:
    """Whole columns, and then the single columns of a sparse matrix and the single tags and words that are left."""
    columns = copies_among(features, labels, rows, items)
    others = None if features is None else features.without(columns)
    return columns + sparse_copies_among(others, labels, rows, items) + mentions_among(others, labels, rows, items)


def sensor_copies(series: Series, train_rows: np.ndarray) -> list[str]:
    """The sensors with a channel that copies the label."""
    if not series.drops_label_copies or series.labels is None:
        return []
    names = [sensor for sensor in series.sensors for _ in series.channels]
    columns = _numbers(names, series.values.reshape(len(series), -1))
    return list(dict.fromkeys(label_copies(columns, series.labels, train_rows, are_readings=True)))


def access_point_copies(scans: Scans, labels: Labels, train: np.ndarray) -> list[str]:
    if not scans.drops_label_copies:
        return []
    return label_copies(_numbers(list(scans.sensors), scans.strength), labels, train, are_readings=True)


def weight_is_copy(network: Network, rows: Links, labels: Labels, train: np.ndarray) -> bool:
    """Whether a weight that the user did not ask for copies the edges' label."""
    if network.edge_rows is None or not network.edge_rows.drops_copied_weight or rows.weight is None:
        return False
    return bool(label_copies(_numbers(["weight"], rows.weight[:, None]), labels, train))


def _numbers(names: list[str], values: np.ndarray) -> RawColumns:
    return RawColumns(names, values, numeric=np.ones(len(names), dtype=bool))


def warn_of_copies(x: Tensor, names: list[str], labels: Labels, rows: np.ndarray) -> list[str]:
    """For each feature that the label all but determines on `rows`: a copy, a code for it, or an indicator.

    Any columns after those with `names` are encodings. They come from the edges, so they may well tell the label.
    """
    x = x.coalesce() if x.is_sparse else x
    entries_a_row = len(x.values()) // max(1, len(x)) if x.is_sparse else x.shape[1]
    rows = spread_sample(rows, min(MOST_ROWS, 1 + MOST_CELLS // max(1, entries_a_row)))
    x = rows_at(x, torch.from_numpy(rows).to(x.device))
    values = as_csr(x)[:, : len(names)].tocsc() if x.is_sparse else x[:, : len(names)].cpu().numpy()
    return _warnings(values, names, labels.take(rows), "feature", remedy="out of the data")


def warn_of_shared_copies(network: Network, shared: SharedColumns, labels: Labels, rows: np.ndarray) -> list[str]:
    """As `warn_of_copies`, for the values by which `graph=shared` joins rows. They need not be features."""
    if not shared or network.table is None:
        return []
    rows = spread_sample(rows, MOST_ROWS)
    groups = {column.name: network.table.groups(column) for column in shared.values()}
    names = [f"{column}={value}" for column, of_column in groups.items() for value in of_column.names]
    members = sparse.hstack([of_column.members[rows] for of_column in groups.values()], format="csc")
    return _warnings(members, names, labels.take(rows), "shared value", remedy="out of the data that makes the edges")


def _warnings(values: Matrix, names: list[str], labels: Labels, noun: str, remedy: str) -> list[str]:
    # The weight of a word differs from cell to cell, so there it is the word's presence that tells.
    is_present = values != 0
    copies = _near_copies(values, labels) | _near_copies(is_present, labels)
    namesakes = _telling_namesakes(is_present, names, labels) - copies
    findings = [
        (copies, "copies the label, or nearly", "copy the label, or nearly"),
        (
            namesakes,
            "is named like the label, and marks most of one class and hardly anything else",
            "are named like the label, and each marks most of one class and hardly anything else",
        ),
    ]
    warnings = []
    for columns, of_one, of_several in findings:
        listed = listing([repr(names[column]) for column in sorted(columns)], 6)
        if len(columns) == 1:
            warnings.append(f"The {noun} {listed} {of_one}. Unless it is {TOO_GOOD}: take it {remedy}.")
        elif columns:
            warnings.append(f"The {noun}s {listed} {of_several}. Unless they are {TOO_GOOD}: take them {remedy}.")
    return warnings


def _telling_namesakes(is_present: Matrix, names: list[str], labels: Labels) -> set[int]:
    """Such as the word `fraud` in most rows whose `is_fraud` is 1, and in no others.

    In real text too a class's name is hardly ever wrong, but there few of the class have it.
    """
    if labels.classes is None or not names:
        return set()
    num_rows = len(labels.values)
    members = sparse.csr_array((np.ones(num_rows), (labels.values, np.arange(num_rows))))
    counts = sparse.coo_array(members @ is_present)  # [classes, columns]
    class_size = np.bincount(labels.values)[counts.row]
    is_never_wrong = counts.data >= AGREEMENT * is_present.sum(axis=0)[counts.col]
    is_in_most = counts.data >= LEAST_SHARE_OF_A_CLASS * class_size
    is_no_chance = counts.data * np.log(num_rows / class_size) >= SURPRISE + np.log(len(names))
    tells = is_never_wrong & is_in_most & is_no_chance
    return {
        int(column)
        for code, column in zip(counts.row[tells], counts.col[tells], strict=True)
        if any(_spells(names[column], phrase) for phrase in (labels.classes[code], *labels.names))
    }


def _spells(name: str, phrase: str) -> bool:
    """Short words such as the `is` of `is_fraud` do not count."""
    wanted = {word for word in words(str(phrase)) if len(word) > 2 or not word.isascii()}
    return bool(wanted) and wanted.issubset(words(str(name)))


def _near_copies(values: Matrix, labels: Labels) -> set[int]:
    values = values.astype(np.float64)
    if isinstance(values, np.ndarray):
        values -= values[:1].copy()  # Without its offset, a column's sum of squares loses no digits.
    num_rows = values.shape[0]
    copies = set()
    for column in np.flatnonzero(_is_explained(values, labels)):
        _, counts = np.unique(values[:, [column]].sum(axis=1), return_counts=True)
        if num_rows - counts.max() >= min(5, num_rows // 4):  # A rare word may match a rare class by chance.
            copies.add(int(column))
    return copies


def _is_explained(values: Matrix, labels: Labels) -> np.ndarray:
    """[columns]: whether the class means explain nearly all of the variance, or else the best single target does."""
    num_rows = values.shape[0]
    of_the_mean = values.sum(axis=0) ** 2 / num_rows
    total = (values * values).sum(axis=0) - of_the_mean
    if labels.classes is None:
        truth = torch.from_numpy(labels.values)
        truth = (truth - truth.nanmean(0)).nan_to_num()
        explained = np.square((truth / truth.norm(dim=0)).numpy().T @ values).max(axis=0)
    else:
        weights = 1 / np.sqrt(np.bincount(labels.values)[labels.values])
        sums = sparse.csr_array((weights, (labels.values, np.arange(num_rows)))) @ values
        explained = (sums * sums).sum(axis=0) - of_the_mean
    return (total > ROUNDING * of_the_mean) & (explained >= EXPLAINED * total)
