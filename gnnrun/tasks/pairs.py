"""Pairs of nodes: splitting links without a leak, and drawing pairs that are not links."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Links, Network, Parts
from gnnrun.data.splits import Items, Split
from gnnrun.errors import InputError, counted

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
    """a→b and b→a of one type go to the same part. Self-loops are in none."""
    links = require_links(network, split)
    groups = pair_keys(links.index, len(network))
    groups = groups if links.type is None else groups * len(links.type_names) + links.type
    return split(Items(np.flatnonzero(links.index[0] != links.index[1]), None, links.splits, groups, LINK_SHARES))


def training_links(links: Links, parts: Parts) -> np.ndarray:
    return np.setdiff1d(np.arange(len(links)), np.concatenate([parts.val, parts.test]))


def held_out_negatives(links: Links, nodes: int, wanted: tuple[int, int], rng: np.random.Generator) -> list[np.ndarray]:
    """Two disjoint sets of unordered pairs that are not links, of the `wanted` sizes or as near as there is room."""
    taken = np.unique(pair_keys(links.index[:, links.index[0] != links.index[1]], nodes))
    free = nodes * (nodes - 1) // 2 - len(taken)
    if free < 2:
        raise InputError(
            f"The graph is complete, or nearly: {counted(free, 'pair')} of nodes not linked. There is no link to "
            "predict."
        )
    count = min(sum(wanted), free)
    if free < 4 * count or free < len(taken):
        keys = rng.permutation(np.setdiff1d(pair_keys(np.stack(np.triu_indices(nodes, 1)), nodes), taken))
    else:
        keys = np.empty(0, dtype=np.int64)
        while len(keys) < count:
            drawn = rng.integers(nodes, size=(2, 2 * count))
            keys = rng.permutation(
                np.setdiff1d(np.append(keys, pair_keys(drawn[:, drawn[0] != drawn[1]], nodes)), taken)
            )
    first = min(max(1, round(count * wanted[0] / sum(wanted))), count - 1)
    pairs = np.stack(np.divmod(keys[:count], nodes))
    pairs[:, ::2] = pairs[::-1, ::2].copy()  # A directed decoder must not find every non-link running from low to high.
    return [pairs[:, :first], pairs[:, first:]]


def random_negatives(count: int, nodes: int, known: Tensor) -> Tensor:
    """About `count` pairs that are not among the sorted `known` keys.

    Held-out links may be drawn: avoiding them would tell training where they are.
    """
    pairs = torch.randint(nodes, (2, count), device=known.device)
    low, high = pairs.aminmax(dim=0)
    keys = low * nodes + high
    linked = known[torch.searchsorted(known, keys).clamp(max=len(known) - 1)] == keys
    return pairs[:, (low != high) & ~linked]
