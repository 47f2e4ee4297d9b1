"""What a run has seen and what it holds out, as hashes. With them, `init_from` refuses a start that would leak."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor

from gnnrun.data.large import is_large, stretches
from gnnrun.data.leaks.hashing import mixed, tensor_row_hashes, with_neighbours
from gnnrun.data.records import Network, Parts
from gnnrun.graphs.batching.samples import Samples

Hashes = dict[str, np.ndarray]
"""`labels` and `edges` know items by their ids, and `label contents` and `edge contents` by what they hold."""

MOST_SEEN = 200_000
MOST_HELD_OUT = 20_000
MOST_OF_A_LARGE_GRAPH = 1_000_000
"""Edges that are known by their ids. Of a smaller graph, all are."""


class Exposure(NamedTuple):
    seen: Hashes
    """What reached the encoder. A run that starts from this one may not hold it out."""
    used: Hashes
    """All that training and validation use, even where the encoder does not see it."""
    held_out: Hashes


def sketch(hashes: np.ndarray, most: int) -> np.ndarray:
    """The `most` smallest, which are the same items wherever they are met."""
    hashes = hashes.view(np.int64)
    return hashes if len(hashes) <= most else np.partition(hashes, most)[:most].copy()


def of_samples(samples: Samples, parts: Parts) -> Exposure:
    contents = samples.contents(parts)
    seen = {
        "labels": _hashed(samples.ids[np.concatenate([parts.train, parts.val])]),
        "label contents": sketch(np.concatenate([contents["train"], contents["val"]]), MOST_SEEN),
    }
    held_out = {
        "labels": _hashed(samples.ids[parts.test]),
        "label contents": sketch(contents["test"], MOST_HELD_OUT),
    }
    return Exposure(seen, seen, held_out)


class NetworkHashes:
    """`x` are the nodes' features, or None if they only follow from the edges."""

    def __init__(self, network: Network, x: Tensor | None) -> None:
        self.network = network
        self.x = x

    def of_labels(self, nodes: np.ndarray, most: int) -> Hashes:
        return {"labels": self._ids[nodes], "label contents": sketch(self._contents[nodes], most)}

    def of_edges(self, index: np.ndarray, most: int, kind: str = "edge") -> Hashes:
        """The same for either direction. `kind` is `label` for the labels of these edges."""
        most_by_id = MOST_OF_A_LARGE_GRAPH if is_large(index.shape[1]) else index.shape[1]
        by_id, by_content = [], []
        for stretch in stretches(index.shape[1]):
            by_id.append(sketch(self._ids[index[:, stretch]].sum(0), most_by_id))
            by_content.append(sketch(mixed(self._contents[index[:, stretch]].sum(0)), most))
        return {
            f"{kind}s": sketch(np.concatenate(by_id), most_by_id),
            f"{kind} contents": sketch(np.concatenate(by_content), most),
        }

    @cached_property
    def _ids(self) -> np.ndarray:
        return _hashed(self.network.ids)

    @cached_property
    def _contents(self) -> np.ndarray:
        """A node is known by its features or, where many share those, by its surroundings too."""
        network = self.network
        hashes = np.zeros(len(network), dtype=np.uint64) if self.x is None else tensor_row_hashes(self.x)
        if len(pd.unique(hashes)) < 0.9 * len(hashes):
            hashes = with_neighbours(hashes, network.links, rounds=3)
        return mixed(hashes)


def _hashed(ids: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(ids, categorize=False).view(np.int64)
