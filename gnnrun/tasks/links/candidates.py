"""The pairs of nodes that could be links. Negatives are drawn from them, and new links are proposed among them."""

from abc import ABC, abstractmethod
from typing import Literal

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.records import Links, Network
from gnnrun.data.sides import STRAY_SHARE, sides_by_colour, sides_by_role
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.tasks.links.pairs import pair_keys

CandidateName = Literal["matching", "any"]
REVERSED = 0.1
"""In a directed graph, the share of training's negatives that are links turned round."""


class Candidates(ABC):
    kinds: np.ndarray | None = None
    """A code for each node, where links join only some kinds of node."""

    def __init__(self, links: Links, nodes: int) -> None:
        self.links, self.nodes = links, nodes

    @abstractmethod
    def held_out(self, val: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """For the links [2, count] of each part, about as many pairs that are linked neither way. None is in both."""

    @abstractmethod
    def for_training(self, positive: Tensor, each: int, known: Tensor) -> Tensor:
        """About `each` pairs for each link, none of them among the `known` keys.

        Held-out links may be drawn: avoiding them would tell training where they are.
        """

    def keys(self, pairs: Tensor) -> Tensor:
        """Equal for pairs that are one link."""
        low, high = pairs.aminmax(dim=0)
        return low * self.nodes + high

    def taken(self) -> sparse.csr_array:
        """[nodes, nodes]: the pairs that are no news."""
        return adjacency(self.links.index, self.nodes) + sparse.eye_array(self.nodes, format="csr")

    def possible(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
        """Which of these pairs could be links, or None if all could. The two are broadcast together."""
        return None

    def _unknown(self, pairs: Tensor, known: Tensor) -> Tensor:
        keys = self.keys(pairs)
        linked = known[torch.searchsorted(known, keys).clamp(max=len(known) - 1)] == keys
        return pairs[:, (pairs[0] != pairs[1]) & ~linked]


class Matching(Candidates):
    """Pairs whose kinds of node, and direction, are those of some link. Each negative has the kinds of a positive, so
    that telling users from items earns no score."""

    def __init__(self, links: Links, network: Network) -> None:
        super().__init__(links, len(network))
        self.kinds = node_kinds(network, links)
        # Numbered in the order of the nodes, so that no draw depends on which column of the file came first.
        self.codes = np.zeros(self.nodes, dtype=np.int64) if self.kinds is None else pd.factorize(self.kinds)[0]
        counts = np.zeros((self.codes.max() + 1,) * 2)
        np.add.at(counts, tuple(self.codes[links.index]), 1)
        if not links.directed:
            counts += counts.T
        # Where sides were only inferred, a few stray links within one are no reason to propose more.
        of_kind = counts.sum(0) + counts.sum(1)
        are_given = network.node_type is not None or network.typed_ids is not None
        self.joined = counts > (0 if are_given else STRAY_SHARE * np.minimum.outer(of_kind, of_kind))
        sizes = np.bincount(self.codes)
        # Nodes in order of kind, and for each node where its kind starts there and how many it has.
        tables = np.argsort(self.codes, kind="stable"), (sizes.cumsum() - sizes)[self.codes], sizes[self.codes]
        self._tables = [torch.from_numpy(table) for table in tables]

    def held_out(self, val: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        taken = pair_keys(self.links.index, self.nodes)
        found = []
        for positive, stream in zip((val, test), rng.spawn(2), strict=True):
            blocks = [np.empty((2, 0), dtype=np.int64)]
            of_ends = self.codes[positive] if self.links.directed else np.sort(self.codes[positive], axis=0)
            kinds, counts = np.unique(of_ends, axis=1, return_counts=True)
            for (first, second), count, draws in zip(kinds.T, counts, stream.spawn(len(counts)), strict=True):
                blocks.append(self._unlinked(first, second, count, taken, draws))
                taken = np.append(taken, pair_keys(blocks[-1], self.nodes))
            found.append(np.concatenate(blocks, axis=1))
        if not found[1].size:  # Validation took all that there were.
            found = np.array_split(found[0], 2, axis=1)
        if not all(pairs.size for pairs in found):
            raise _complete()
        return found

    def _unlinked(self, first: int, second: int, count: int, taken: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The first `count` free pairs of a random stream, so that one link more or less changes one pair at most."""
        sources, targets = (np.flatnonzero(self.codes == kind) for kind in (first, second))
        size = len(sources) * len(targets)
        lists_all = size <= 1_000_000 or size <= 4 * (len(taken) + count)
        stream = rng.permutation(size) if lists_all else np.empty(0, dtype=np.int64)
        length = 2 * count + 16
        while True:
            if not lists_all:
                stream = np.append(stream, rng.integers(size, size=length - len(stream)))
            row, column = np.divmod(stream[:length], len(targets))
            pairs = np.stack([sources[row], targets[column]])
            keys = pd.Series(pair_keys(pairs, self.nodes))
            free = pairs[:, (pairs[0] != pairs[1]) & ~(keys.isin(taken) | keys.duplicated()).to_numpy()]
            if free.shape[1] >= count or (lists_all and length >= size):
                return free[:, :count]
            length *= 2

    def for_training(self, positive: Tensor, each: int, known: Tensor) -> Tensor:
        self._tables = [table.to(positive.device) for table in self._tables]
        by_kind, starts, sizes = self._tables
        like = positive.repeat(1, each)
        pairs = by_kind[starts[like] + torch.randint_like(like, 2**31) % sizes[like]]
        if self.links.directed:  # Random pairs are seldom near one another, and would teach nothing about direction.
            pairs = torch.where(torch.rand(like.shape[1], device=like.device) < REVERSED, like.flip(0), pairs)
        return self._unknown(pairs, known)

    def keys(self, pairs: Tensor) -> Tensor:
        return pairs[0] * self.nodes + pairs[1] if self.links.directed else super().keys(pairs)

    def taken(self) -> sparse.csr_array:
        if not self.links.directed:
            return super().taken()
        links = sparse.csr_array((np.ones(len(self.links)), tuple(self.links.index)), shape=(self.nodes,) * 2)
        return links + sparse.eye_array(self.nodes, format="csr")

    def possible(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
        return None if self.joined.all() else self.joined[self.codes[sources], self.codes[targets]]


class AnyPair(Candidates):
    """Any two nodes, in no order: the protocol of most papers."""

    def held_out(self, val: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        index, nodes, wanted = self.links.index, self.nodes, val.shape[1] + test.shape[1]
        taken = np.unique(pair_keys(index[:, index[0] != index[1]], nodes))
        free = nodes * (nodes - 1) // 2 - len(taken)
        if free < 2:
            raise _complete()
        count = min(wanted, free)
        if free < 4 * count or free < len(taken):
            keys = rng.permutation(np.setdiff1d(pair_keys(np.stack(np.triu_indices(nodes, 1)), nodes), taken))
        else:
            keys = np.empty(0, dtype=np.int64)
            while len(keys) < count:
                drawn = rng.integers(nodes, size=(2, 2 * count))
                drawn_keys = pair_keys(drawn[:, drawn[0] != drawn[1]], nodes)
                keys = rng.permutation(np.setdiff1d(np.append(keys, drawn_keys), taken))
        first = min(max(1, round(count * val.shape[1] / wanted)), count - 1)
        pairs = np.stack(np.divmod(keys[:count], nodes))
        pairs[:, ::2] = pairs[::-1, ::2].copy()  # A directed decoder must not find every non-link run from low to high.
        return [pairs[:, :first], pairs[:, first:]]

    def for_training(self, positive: Tensor, each: int, known: Tensor) -> Tensor:
        return self._unknown(torch.randint(self.nodes, (2, each * positive.shape[1]), device=known.device), known)


def node_kinds(network: Network, links: Links) -> np.ndarray | None:
    """The nodes' types, or else the two sides of a bipartite graph, with a third kind for nodes without links."""
    if network.node_type is not None:
        return network.node_type
    if network.kinds is not None:
        return network.kinds.codes
    by_role = sides_by_role(links.index, len(network)) if links.directed else None
    return sides_by_colour(adjacency(links.index, len(network))) if by_role is None else by_role


def _complete() -> InputError:
    return InputError("The graph is complete, or nearly: hardly any pair is not linked. There is no link to predict.")
