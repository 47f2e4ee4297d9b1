"""Pairs of nodes: splitting links without a leak."""

import numpy as np

from gnnrun.data.records import Links, Network, Parts
from gnnrun.data.repeats import mirrored_links
from gnnrun.data.splits.split import Items, Split
from gnnrun.errors import InputError

LINK_SHARES = (0.85, 0.05)


def pair_keys(index: np.ndarray, nodes: int) -> np.ndarray:
    """One number for each unordered pair."""
    return index.min(0) * nodes + index.max(0)


def require_links(network: Network, split: Split | None) -> Links:
    if network.links is None or not len(network.links):
        raise InputError("This task needs edges that come with the data. For your own files, give dataset.edges=FILE.")
    if split is not None:
        split.refuse_inductive()
    return network.links


def split_links(network: Network, split: Split) -> Parts:
    """All links between two nodes go to the same part, whatever their direction and type. Self-loops are in none."""
    links = require_links(network, split)
    if links.problem:
        raise InputError(links.problem)
    pairs = pair_keys(links.index, len(network))
    groups = pairs if links.type is None else pairs * len(links.type_names) + links.type
    repeats = None
    if links.splits:  # In a split that is given, only a link that another gives away counts as a repeat.
        repeats = mirrored_links(links, len(network))
    elif links.type is not None:
        repeats = pairs
    pool = np.flatnonzero(links.index[0] != links.index[1])
    return split(Items(pool, None, links.splits, groups, LINK_SHARES, repeats=repeats))


def training_links(links: Links, parts: Parts) -> np.ndarray:
    return np.setdiff1d(np.arange(len(links)), np.concatenate([parts.val, parts.test]))
