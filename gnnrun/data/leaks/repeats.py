"""Finding items that are one item met again. Left on both sides of a split, one gives the other's label away.

Each public function returns a code for each item, equal for the repeats of one item, or None if there are no repeats.
Inside, `groups` number the sets of equal items from 0, before it is judged whether they are repeats.
"""

import functools
import weakref
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import scipy
import torch
from scipy import sparse

from gnnrun.data.features.composite import raw_blocks
from gnnrun.data.features.contracts import RawColumns
from gnnrun.data.leaks.hashing import feature_hashes, graph_hashes, mixed, row_hashes
from gnnrun.data.records import Collection, Labels, Links, Network, Record
from gnnrun.data.sensors import Scans
from gnnrun.data.unix_times import looks_like_unix_times

FEWEST_DISTINCT = 12
"""Where there are fewer kinds of item than this, equal items are a category and no repeats."""
LARGEST_SHARE = 0.1
"""So are those of a kind that makes up more than this share of the data."""
CHANCE = 0.05
"""The accepted risk that any rows of a table are taken for repeats when they are equal by chance."""
SAME_LABEL = 0.6
"""How far from chance towards always the labels of repeats must agree."""
FEWEST_OTHER_COLUMNS = 3
"""Time stamps are overlooked only if this many columns are left to know a row by."""
FEWEST_HEARD = 5
"""Scans that hear fewer access points are often equal by chance."""
MIRRORED = 0.5
"""Two relations go together if this share of the larger one comes with the other."""
IMPLIED = 0.9
"""Or if this share of the smaller one does."""

R = TypeVar("R", bound=Record)


def _once_a_record(find: Callable[[R], np.ndarray | None]) -> Callable[[R], np.ndarray | None]:
    """Every job of a sweep splits the same record, so the answer is kept for as long as the record lives."""
    answers: weakref.WeakKeyDictionary[R, np.ndarray | None] = weakref.WeakKeyDictionary()

    @functools.wraps(find)
    def cached(record: R) -> np.ndarray | None:
        if record not in answers:
            answers[record] = find(record)
        return answers[record]

    return cached


@_once_a_record
def repeated_nodes(network: Network) -> np.ndarray | None:
    """Nodes with the same features, where chance would not give so many, and such nodes mostly share their label."""
    assert network.labels is not None
    codes = np.arange(len(network))
    for nodes, raw in raw_blocks(network.features, len(network)):
        originals = _original_rows(_without_time_stamps(raw), network.labels.take(nodes))
        codes[nodes] = nodes[originals]
    return _if_any_repeat(codes)


@_once_a_record
def repeated_graphs(collection: Collection) -> np.ndarray | None:
    """Graphs that message passing cannot tell apart, and those that the data itself calls one."""
    codes = _original_items(graph_hashes(collection))
    return _if_any_repeat(joined(codes, collection.groups))


@_once_a_record
def repeated_scans(scans: Scans) -> np.ndarray | None:
    """Scans with the same strengths, from enough access points."""
    num_heard = np.count_nonzero(~np.isnan(scans.strength), axis=1)
    originals = _original_items(row_hashes(scans.strength))
    themselves = np.arange(len(originals))
    return _if_any_repeat(np.where(num_heard >= FEWEST_HEARD, originals, themselves))


def repeated_edge_rows(network: Network, rows: Links) -> np.ndarray | None:
    """Rows of an edge table with the same ends, weight, type and features."""
    source, target = rows.index if rows.directed else np.sort(rows.index, axis=0)
    columns = [values for values in (source, target, rows.weight, rows.type) if values is not None]
    hashes = row_hashes(np.column_stack(columns)) + mixed(feature_hashes(network.edge_features, len(rows)))
    return _if_any_repeat(_groups_of(hashes))


def mirrored_links(links: Links, nodes: int) -> np.ndarray | None:
    """Links between one pair of the `nodes` nodes, in either direction, whose relations mostly come together."""
    node_pair = _groups_of(links.index.min(0) * nodes + links.index.max(0))
    if links.type is None:
        return _if_any_repeat(node_pair)
    first, second = _pairs_within(node_pair)
    go_together = _relations_go_together(links, first, second)
    return _if_any_repeat(_components(first[go_together], second[go_together], len(links)))


def joined(codes: np.ndarray, other: np.ndarray | None) -> np.ndarray:
    """Codes that are equal wherever either of the two is, directly or through other items."""
    if other is None:
        return codes
    items = np.arange(len(codes))
    first_equals = np.concatenate([_first_equal(codes), _first_equal(other)])
    return _components(np.tile(items, 2), first_equals, len(items))


# Groups of equal items


def _groups_of(values: np.ndarray) -> np.ndarray:
    groups, _ = pd.factorize(values)
    return groups


def _first_equal(values: np.ndarray) -> np.ndarray:
    """For each item, the first one that has its value."""
    _, first, group = np.unique(values, return_index=True, return_inverse=True)
    return first[group]


def _if_any_repeat(codes: np.ndarray) -> np.ndarray | None:
    return codes if len(pd.unique(codes)) < len(codes) else None


def _could_be_repeats(groups: np.ndarray) -> np.ndarray:
    """For each group: whether it has several items, and is no category."""
    sizes = np.bincount(groups)
    if len(sizes) < FEWEST_DISTINCT:
        return np.zeros(len(sizes), dtype=bool)
    largest_size = max(2, LARGEST_SHARE * len(groups))
    return (sizes > 1) & (sizes <= largest_size)


def _original_items(hashes: np.ndarray) -> np.ndarray:
    """For each item, the first one that it repeats, or else itself."""
    groups = _groups_of(hashes)
    is_repeated = _could_be_repeats(groups)[groups]
    return np.where(is_repeated, _first_equal(groups), np.arange(len(groups)))


def _components(first: np.ndarray, second: np.ndarray, num_items: int) -> np.ndarray:
    """Codes that are equal for the items of each pair (`first`, `second`), and along chains of pairs."""
    entries = np.ones(len(first), dtype=bool)
    matrix = sparse.csr_array((entries, (first, second)), shape=(num_items, num_items))
    _, codes = sparse.csgraph.connected_components(matrix, directed=False)
    return codes


# Rows of a node table


class _Evidence(NamedTuple):
    """That groups of equal rows are no accident, with an entry for each group."""

    chance: np.ndarray
    """Of meeting so many equal rows, if the columns were drawn independently."""
    has_own_value: np.ndarray
    """Whether the rows share a measurement that no other row has."""


def _without_time_stamps(raw: RawColumns) -> RawColumns:
    """A row that was fetched twice differs in when that was."""
    first_rows = raw.values[:100]
    is_kept = np.array([not looks_like_unix_times(column, per_second=1) for column in first_rows.T])
    if is_kept.all() or np.count_nonzero(is_kept) < FEWEST_OTHER_COLUMNS:
        return raw
    return RawColumns(np.array(raw.names)[is_kept].tolist(), raw.values[:, is_kept], raw.numeric[is_kept])


def _original_rows(raw: RawColumns, labels: Labels) -> np.ndarray:
    """For each row, the first one that it repeats, or else itself."""
    originals = np.arange(len(raw.values))
    groups = _groups_of(row_hashes(raw.values))
    _, first_rows, sizes = np.unique(groups, return_index=True, return_counts=True)
    suspects = np.flatnonzero(_could_be_repeats(groups))
    has_content = np.nan_to_num(raw.values[first_rows[suspects]]).any(1)  # Empty rows are not one item.
    suspects = suspects[has_content]
    if len(suspects) == 0:
        return originals

    evidence = _evidence_for(raw, first_rows[suspects], sizes[suspects])
    is_unlikely = evidence.chance * len(first_rows) < CHANCE
    # Common values that go together are weaker evidence than a shared measurement, so each kind is judged apart.
    for is_of_kind in (evidence.has_own_value, ~evidence.has_own_value):
        is_judged = np.isin(groups, suspects[is_unlikely & is_of_kind])
        if _share_their_label(groups, is_judged, labels):
            originals[is_judged] = first_rows[groups[is_judged]]
    return originals


def _evidence_for(raw: RawColumns, rows: np.ndarray, sizes: np.ndarray) -> _Evidence:
    """`rows` holds one row of each group, and `sizes` how many the group has."""
    num_rows = len(raw.values)
    # A bag of words has thousands of columns of 0 and 1, which are counted all at once.
    num_ones = (raw.values == 1).sum(axis=0)
    is_flag = num_ones + (raw.values == 0).sum(axis=0) == num_rows
    flag_frequency = np.where(raw.values[rows][:, is_flag] == 1, num_ones[is_flag], num_rows - num_ones[is_flag])
    log_chance = np.log(flag_frequency / num_rows).sum(axis=1)
    has_own_value = np.zeros(len(rows), dtype=bool)
    for position in np.flatnonzero(~is_flag):
        column = raw.values[:, position]
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        frequency = np.bincount(codes)[codes[rows]]
        chance = frequency / num_rows
        if raw.numeric[position] and len(distinct) >= FEWEST_DISTINCT:
            # A value that only this group has is rarer than its frequency says, if many others would have fitted there.
            is_own = frequency == sizes
            chance = np.where(is_own, chance / _room_around(column[rows], distinct), chance)
            has_own_value |= is_own
        log_chance += np.log(chance)
    expected_equals = num_rows * np.exp(log_chance)
    # The Poisson chance of more than `sizes` − 2 equal rows beside the first. torch has it, and is loaded already.
    chance_of_so_many = torch.special.gammainc(torch.from_numpy(sizes - 1.0), torch.from_numpy(expected_equals))
    return _Evidence(chance_of_so_many.numpy(), has_own_value)


def _room_around(values: np.ndarray, distinct: np.ndarray) -> np.ndarray:
    """How many numbers of the column's precision would fit between neighbouring ones of `distinct`, near each value."""
    levels = np.sort(distinct[~np.isnan(distinct)]).astype(np.float64)
    gaps = np.diff(levels)
    typical_gaps = scipy.ndimage.uniform_filter1d(gaps, size=9)
    gap_here = np.interp(values, levels[1:], typical_gaps)
    return np.nan_to_num(gap_here / gaps.min(), nan=1)


def _share_their_label(groups: np.ndarray, is_judged: np.ndarray, labels: Labels) -> bool:
    """Whether the judged rows of one group mostly have one label. People of one town, say, do not."""
    label_hashes = row_hashes(labels.values.reshape(len(groups), -1))
    table = pd.DataFrame({"group": groups, "label": label_hashes})
    label_shares = table["label"][labels.known].value_counts(normalize=True)
    agreement_by_chance = (label_shares**2).sum()

    judged = table[is_judged & labels.known]
    num_others = judged.groupby("group")["label"].transform("size") - 1
    num_agreeing = judged.groupby(["group", "label"])["label"].transform("size") - 1
    agreement = (num_agreeing / num_others)[num_others > 0].mean()
    return bool(agreement >= agreement_by_chance + SAME_LABEL * (1 - agreement_by_chance))


# Typed links


def _pairs_within(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every two items of one group, in both orders."""
    items = np.arange(len(groups))
    membership = sparse.csr_array((np.ones(len(items)), (items, groups)))
    first, second = (membership @ membership.T).nonzero()
    differ = first != second
    return first[differ], second[differ]


def _relations_go_together(links: Links, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For pairs of links on the same two nodes: whether their relations mostly come together in that way.

    The way includes whether they point in opposite directions, so that child_of(b, a) is found with parent_of(a, b).
    """
    assert links.type is not None
    first_relation = links.type[first]
    second_relation = links.type[second]
    points_down = links.index[0] > links.index[1]
    are_opposed = points_down[first] != points_down[second]
    way = (first_relation * len(links.type_names) + second_relation) * 2 + are_opposed
    _, way_codes, way_counts = np.unique(way, return_inverse=True, return_counts=True)
    times_together = way_counts[way_codes]

    sizes = np.bincount(links.type)
    smaller = np.minimum(sizes[first_relation], sizes[second_relation])
    larger = np.maximum(sizes[first_relation], sizes[second_relation])
    is_implied = (times_together >= IMPLIED * smaller) & (smaller >= FEWEST_DISTINCT)
    is_mirrored = times_together >= MIRRORED * larger
    return is_implied | is_mirrored
