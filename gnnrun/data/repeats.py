"""Finding items that are one item met again. Left on both sides of a split, one gives the other's label away.

Each function returns a code for each item, equal for the repeats of one item, or None if there are no repeats.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.ndimage import uniform_filter1d
from scipy.sparse.csgraph import connected_components
from scipy.special import pdtrc

from gnnrun.data.composite import raw_blocks
from gnnrun.data.hashing import feature_hashes, graph_hashes, mixed, row_hashes
from gnnrun.data.records import Collection, Labels, Links, Network, RawColumns
from gnnrun.data.sensors import Scans
from gnnrun.data.unix_times import looks_like_unix_times

FEWEST_DISTINCT, LARGEST_SHARE = 12, 0.1
"""Where there are fewer kinds of item than this, or one kind has this share, equal items are a category."""
CHANCE = 0.05
"""That any rows of a table are taken for repeats when they are equal by chance."""
SAME_LABEL = 0.6
"""How far from chance towards always the labels of repeats agree."""
FEWEST_HEARD = 5
"""Scans that hear fewer access points are often equal by chance."""
MIRRORED, IMPLIED = 0.5, 0.9
"""The share of the larger relation, or of the smaller, that comes with the other."""


def _once_a_record(find: Callable[[Any], np.ndarray | None]) -> Callable[[Any], np.ndarray | None]:
    """Every job of a sweep splits the same record."""
    found: weakref.WeakKeyDictionary[Any, np.ndarray | None] = weakref.WeakKeyDictionary()

    @functools.wraps(find)
    def cached(record: Any) -> np.ndarray | None:
        if record not in found:
            found[record] = find(record)
        return found[record]

    return cached


@_once_a_record
def repeated_nodes(network: Network) -> np.ndarray | None:
    """Nodes with the same features, where chance would not give so many, and such nodes mostly share their label."""
    assert network.labels is not None
    codes = np.arange(len(network))
    for nodes, raw in raw_blocks(network.features, len(network)):
        raw = _without_time_stamps(raw)
        groups = pd.factorize(row_hashes(raw.values))[0]
        first = np.unique(groups, return_index=True)[1]
        suspects = np.flatnonzero(_is_no_category(groups))
        suspects = suspects[np.nan_to_num(raw.values[first[suspects]]).any(1)]  # Empty rows are not one item.
        if not len(suspects):
            continue
        chance, has_own_value = _chance_of_so_many(raw, first[suspects], np.bincount(groups)[suspects])
        is_unlikely = chance * len(first) < CHANCE
        # Common values that go together are weaker evidence than a shared measurement, so each kind is judged apart.
        for kind in (has_own_value, ~has_own_value):
            inside = np.isin(groups, suspects[is_unlikely & kind])
            if _share_their_label(groups, inside, network.labels.take(nodes)):
                codes[nodes[inside]] = nodes[first[groups[inside]]]
    return _if_any(codes)


@_once_a_record
def repeated_graphs(collection: Collection) -> np.ndarray | None:
    """Graphs that message passing cannot tell apart, and those that the data itself calls one."""
    return _if_any(joined(_equal_items(graph_hashes(collection)), collection.groups))


@_once_a_record
def repeated_scans(scans: Scans) -> np.ndarray | None:
    hears = np.count_nonzero(~np.isnan(scans.strength), axis=1) >= FEWEST_HEARD
    return _if_any(np.where(hears, _equal_items(row_hashes(scans.strength)), np.arange(len(hears))))


def repeated_edge_rows(network: Network, rows: Links) -> np.ndarray | None:
    """Rows with the same ends and the same features."""
    index = rows.index if rows.directed else np.sort(rows.index, axis=0)
    own = [values for values in (rows.weight, rows.type) if values is not None]
    hashes = row_hashes(np.column_stack([*index, *own])) + mixed(feature_hashes(network.edge_features, len(rows)))
    return _if_any(pd.factorize(hashes)[0])


def mirrored_links(links: Links, nodes: int) -> np.ndarray | None:
    """Links between one pair of nodes, in either direction, whose relations mostly come together."""
    pair = pd.factorize(links.index.min(0) * nodes + links.index.max(0))[0]
    if links.type is None:
        return _if_any(pair)
    # A relation has a column for each way round, so that child_of(b, a) is found with parent_of(a, b).
    relations = len(links.type_names)
    backwards = links.index[0] > links.index[1]
    on_pair = sparse.csr_array((np.ones(len(links)), (np.arange(len(links)), pair)))
    first, second = (on_pair @ on_pair.T).nonzero()
    first, second = first[first != second], second[first != second]
    way = (links.type[first] * relations + links.type[second]) * 2 + (backwards[first] != backwards[second])
    _, which, together = np.unique(way, return_inverse=True, return_counts=True)
    sizes = np.bincount(links.type)
    smaller, larger = np.sort([sizes[links.type[first]], sizes[links.type[second]]], axis=0)
    implies = (together[which] >= IMPLIED * smaller) & (smaller >= FEWEST_DISTINCT)
    mirrors = implies | (together[which] >= MIRRORED * larger)
    return _if_any(_components(first[mirrors], second[mirrors], len(links)))


def joined(codes: np.ndarray, other: np.ndarray | None) -> np.ndarray:
    """Codes that are equal wherever either of the two is, directly or through other items."""
    if other is None:
        return codes
    items = np.arange(len(codes))
    leaders = []
    for values in (codes, other):
        _, first, group = np.unique(values, return_index=True, return_inverse=True)
        leaders.append(first[group])
    return _components(np.tile(items, 2), np.concatenate(leaders), len(items))


def _components(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    matrix = sparse.csr_array((np.ones(len(first), dtype=bool), (first, second)), shape=(count, count))
    return connected_components(matrix, directed=False)[1]


def _if_any(codes: np.ndarray) -> np.ndarray | None:
    return codes if len(pd.unique(codes)) < len(codes) else None


def _equal_items(hashes: np.ndarray) -> np.ndarray:
    groups = pd.factorize(hashes)[0]
    first = np.unique(groups, return_index=True)[1]
    return np.where(_is_no_category(groups)[groups], first[groups], np.arange(len(groups)))


def _is_no_category(groups: np.ndarray) -> np.ndarray:
    """For each group of equal items: whether it has several, and is one of many such kinds."""
    sizes = np.bincount(groups)
    return (sizes > 1) & (sizes <= max(2, LARGEST_SHARE * len(groups))) & (len(sizes) >= FEWEST_DISTINCT)


def _without_time_stamps(raw: RawColumns) -> RawColumns:
    """A row that was fetched twice differs in when that was."""
    is_time = np.array([looks_like_unix_times(column, 1) for column in raw.values[:100].T])
    if not is_time.any() or np.count_nonzero(~is_time) < 3:
        return raw
    return RawColumns(np.array(raw.names)[~is_time].tolist(), raw.values[:, ~is_time], raw.numeric[~is_time])


def _share_their_label(groups: np.ndarray, inside: np.ndarray, labels: Labels) -> bool:
    """Whether, among the items `inside`, those of one group have one label. People of one town are no repeats."""
    table = pd.DataFrame({"group": groups, "label": row_hashes(labels.values.reshape(len(groups), -1))})
    by_chance = (table["label"][labels.known].value_counts(normalize=True) ** 2).sum()
    table = table[inside & labels.known]
    others = table.groupby("group")["label"].transform("size") - 1
    agreeing = table.groupby(["group", "label"])["label"].transform("size") - 1
    agreement = (agreeing / others)[others > 0].mean()
    return bool(agreement >= by_chance + SAME_LABEL * (1 - by_chance))


def _chance_of_so_many(raw: RawColumns, rows: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """That `sizes` − 1 other rows equal each of `rows`, if the columns were drawn independently. Also whether those
    rows share a measurement that no other row has."""
    count = len(raw.values)
    log_chance = np.zeros(len(rows))
    has_own_value = np.zeros(len(rows), dtype=bool)
    for column, numeric in zip(raw.values.T, raw.numeric, strict=True):
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        frequency = np.bincount(codes)[codes[rows]]
        chance = frequency / count
        if numeric and len(distinct) >= FEWEST_DISTINCT:
            # A value that only these rows have is rarer than its frequency says, if the column could have had many
            # more values between its neighbours.
            levels = np.sort(distinct[~np.isnan(distinct)]).astype(np.float64)
            gaps = np.diff(levels)
            gap_here = np.interp(column[rows], levels[1:], uniform_filter1d(gaps, 9))
            room = np.nan_to_num(gap_here / gaps.min(), nan=1)
            chance = np.where(frequency == sizes, chance / room, chance)
            has_own_value |= frequency == sizes
        log_chance += np.log(chance)
    return pdtrc(sizes - 2, count * np.exp(log_chance)), has_own_value
