"""Hashes of a network's nodes and links, by which `init_from` finds what an earlier run has seen."""

from functools import cached_property

import numpy as np
import pandas as pd
from torch import Tensor

from gnnrun.data.hashing import mixed, tensor_row_hashes, with_neighbours
from gnnrun.data.records import Network
from gnnrun.tasks.items import hashed, hashed_pairs, sketch


class NetworkHashes:
    """`x` are the nodes' features, or None if they only follow from the edges."""

    def __init__(self, network: Network, x: Tensor | None) -> None:
        self.network, self.x = network, x

    @cached_property
    def contents(self) -> np.ndarray:
        """A node is known by its features or, where many share those, by its surroundings too."""
        network = self.network
        hashes = np.zeros(len(network), dtype=np.uint64) if self.x is None else tensor_row_hashes(self.x)
        if len(pd.unique(hashes)) < 0.9 * len(hashes):
            hashes = with_neighbours(hashes, network.links, rounds=3)
        return mixed(hashes)

    def of_labels(self, nodes: np.ndarray, most: int) -> dict[str, np.ndarray]:
        return {"labels": hashed(self.network.ids[nodes]), "label contents": sketch(self.contents[nodes], most)}

    def of_edges(self, index: np.ndarray, most: int, kind: str = "edge") -> dict[str, np.ndarray]:
        """`kind` is `label` for the labels of these edges."""
        contents = mixed(self.contents[index].sum(0))
        return {f"{kind}s": hashed_pairs(self.network.ids, index), f"{kind} contents": sketch(contents, most)}
