"""What is split in each kind of data, and what must stay together."""

from dataclasses import replace

import numpy as np

from gnnrun.data.leaks.repeats import (
    mirrored_links,
    repeated_edge_rows,
    repeated_graphs,
    repeated_nodes,
    repeated_scans,
)
from gnnrun.data.records import Collection, Labels, Links, Network, Parts
from gnnrun.data.sensors import Scans, Timeline
from gnnrun.data.splits.split import Items, Split, SplitResult
from gnnrun.data.splits.subject import FEWEST_SUBJECTS
from gnnrun.data.splits.time import ByTime
from gnnrun.errors import InputError


def pair_keys(index: np.ndarray, num_nodes: int) -> np.ndarray:
    """One number for each unordered pair."""
    return index.min(0) * num_nodes + index.max(0)


def split_nodes(network: Network, labels: Labels, split: Split) -> SplitResult:
    items = Items.labelled(labels, network.splits, repeats=repeated_nodes(network))
    return split(replace(items, ids=network.ids, file_order=network.file_order))


def nodes_without(network: Network, *held_out: np.ndarray) -> np.ndarray:
    return np.setdiff1d(np.arange(len(network)), np.concatenate(held_out))


def split_edge_rows(network: Network, rows: Links, labels: Labels, split: Split) -> SplitResult:
    """All rows between two nodes go to the same part."""
    split.refuse_inductive()
    pairs = pair_keys(rows.index, len(network))
    return split(Items.labelled(labels, rows.splits, pairs, repeated_edge_rows(network, rows)))


def split_links(network: Network, links: Links, split: Split) -> SplitResult:
    """All links between two nodes go to the same part, whatever their direction and type. Self-loops are in none."""
    split.refuse_inductive()
    if links.problem:
        raise InputError(links.problem)
    pairs = pair_keys(links.index, len(network))
    groups = pairs if links.type is None else pairs * len(links.type_names) + links.type
    repeats = None
    if links.splits:  # In a split that is given, only a link that another gives away counts as a repeat.
        repeats = mirrored_links(links, len(network))
    elif links.type is not None:
        repeats = pairs
    items = Items(
        pool=np.flatnonzero(links.index[0] != links.index[1]),
        given=links.splits,
        groups=groups,
        repeats=repeats,
        usual_train=0.85,
        usual_val=0.05,
    )
    return split(items)


def training_links(links: Links, parts: Parts) -> np.ndarray:
    """Those that messages may pass over: the training part, and any link that is in no part."""
    is_held_out = np.zeros(len(links), dtype=bool)
    is_held_out[parts.val] = True
    is_held_out[parts.test] = True
    return np.flatnonzero(~is_held_out)


def split_graphs(collection: Collection, labels: Labels, split: Split) -> SplitResult:
    split.refuse_inductive()
    items = Items.labelled(labels, collection.splits, collection.groups, repeated_graphs(collection))
    return split(replace(items, ids=collection.ids, file_order=collection.file_order, molecules=collection.molecules))


def split_scans(scans: Scans, labels: Labels, split: Split) -> SplitResult:
    """Scans from one spot stay in one part."""
    split.refuse_inductive()
    spots = np.unique(labels.values, axis=0, return_inverse=True)[1]
    return split(Items.labelled(labels, scans.splits, spots, repeated_scans(scans)))


def split_rows(timeline: Timeline, split: Split) -> SplitResult:
    """Overlapping windows must not be dealt out at random, so a split that would do that takes whole subjects."""
    split.refuse_inductive()
    subjects = timeline.subject if len(timeline.subjects) >= FEWEST_SUBJECTS else None
    items = Items(pool=np.arange(len(timeline)), given=timeline.splits, groups=subjects, timeline=timeline)
    if split.places_each_item(items) or subjects is not None:
        return split(items)
    if not split.adapts:
        raise InputError(
            "Windows overlap, so this split would leak. Use split=time, or name three or more subjects with "
            "dataset.subject."
        )
    result = ByTime(seed=split.seed)(items)
    result = result.with_unused("a recording is split by time; add split=time", "split.train", "split.val")
    result = result.with_unused("a recording has folds only with dataset.subject and split=subject", "split.fold")
    note = "Split by time: the first 70% trains, the next 10% validates, and the last 20% tests."
    return replace(result, notes=(note,))
