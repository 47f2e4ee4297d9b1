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
from gnnrun.tasks.predictors.links.key_set import KeySet
from gnnrun.tasks.splitting import pair_keys

CandidateName = Literal["matching", "any"]
REVERSED = 0.1
"""In a directed graph, the share of training's negatives that are links turned round."""
MOST_LISTED = 1_000_000
COMPLETE = "The graph is complete, or nearly: hardly any pair is not linked. There is no link to predict."


class Candidates(ABC):
    kinds: np.ndarray | None = None
    """A code for each node, where links join only some kinds of node."""

    def __init__(self, links: Links, num_nodes: int) -> None:
        self.links = links
        self.num_nodes = num_nodes

    @abstractmethod
    def held_out(self, val: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        """For the links [2, count] of each part, about as many pairs that are linked neither way. None is in both."""

    @abstractmethod
    def for_training(self, positive: Tensor, per_link: int, known: KeySet) -> Tensor:
        """About `per_link` pairs for each link, none of them among the `known` keys.

        Held-out links may be drawn: avoiding them would tell training where they are.
        """

    def keys(self, pairs: Tensor) -> Tensor:
        """Equal for pairs that are one link."""
        source, target = pairs
        return torch.maximum(source, target).add_(torch.minimum(source, target), alpha=self.num_nodes)

    def as_matrix(self, links: np.ndarray) -> sparse.csr_array:
        """[nodes, nodes]: the pairs that are one of the `links` [2, count]."""
        return adjacency(links, self.num_nodes)

    def taken(self, known: np.ndarray) -> sparse.csr_array:
        """[nodes, nodes]: the pairs that are no news to somebody who knows these links."""
        return self.as_matrix(known) + sparse.eye_array(self.num_nodes, format="csr")

    def possible(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
        """Which of these pairs could be links, or None if all could. The two are broadcast together."""
        return None

    def _without_known(self, pairs: Tensor, known: KeySet) -> Tensor:
        source, target = pairs
        is_new = (source != target) & ~known.has(self.keys(pairs))
        kept = is_new.nonzero().squeeze(1)
        return torch.stack([source.index_select(0, kept), target.index_select(0, kept)])


class Matching(Candidates):
    """Pairs whose kinds of node, and direction, are those of some link.

    Each negative has the kinds of a positive, so that telling users from items earns no score.
    """

    def __init__(self, links: Links, network: Network) -> None:
        super().__init__(links, len(network))
        self.kinds = node_kinds(network, links)
        # Numbered in the order of the nodes, so that no draw depends on which column of the file came first.
        self._kind = np.zeros(len(network), dtype=np.int64) if self.kinds is None else pd.factorize(self.kinds)[0]
        self._are_joined = self._joined_kinds(network)

        # To draw one of a node's kind: the nodes in order of kind, and the start and size of each one's kind.
        sizes = np.bincount(self._kind)
        by_kind = np.argsort(self._kind, kind="stable")
        starts = sizes.cumsum() - sizes
        self._lookup = torch.from_numpy(np.stack([by_kind, starts[self._kind], sizes[self._kind]]))

    def held_out(self, val: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        val_rng, test_rng = rng.spawn(2)
        taken = pair_keys(self.links.index, self.num_nodes)
        for_val = self._like(val, taken, val_rng)
        for_test = self._like(test, np.append(taken, pair_keys(for_val, self.num_nodes)), test_rng)
        if not for_test.size:  # Validation took all that there were.
            for_val, for_test = np.array_split(for_val, 2, axis=1)
        if not for_val.size or not for_test.size:
            raise InputError(COMPLETE)
        return [for_val, for_test]

    def for_training(self, positive: Tensor, per_link: int, known: KeySet) -> Tensor:
        like = positive.repeat(1, per_link)
        pairs = self._of_the_same_kinds(like)
        if self.links.directed:  # Random pairs are seldom near one another, and would teach nothing about direction.
            is_reversed = torch.rand(like.shape[1], device=like.device) < REVERSED
            pairs = torch.where(is_reversed, like.flip(0), pairs)
        return self._without_known(pairs, known)

    def keys(self, pairs: Tensor) -> Tensor:
        return pairs[0] * self.num_nodes + pairs[1] if self.links.directed else super().keys(pairs)

    def as_matrix(self, links: np.ndarray) -> sparse.csr_array:
        if not self.links.directed:
            return super().as_matrix(links)
        return sparse.csr_array((np.ones(links.shape[1]), tuple(links)), shape=(self.num_nodes, self.num_nodes))

    def possible(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
        if self._are_joined.all():
            return None
        return self._are_joined[self._kind[sources], self._kind[targets]]

    def _of_the_same_kinds(self, nodes: Tensor) -> Tensor:
        """A random node in place of each."""
        draws = torch.randint_like(nodes, 2**31)
        if self.kinds is None:
            return draws.remainder_(self.num_nodes)
        self._lookup = self._lookup.to(nodes.device)
        by_kind, starts, sizes = self._lookup
        return by_kind[draws.remainder_(sizes[nodes]).add_(starts[nodes])]

    def _joined_kinds(self, network: Network) -> np.ndarray:
        """[kinds, kinds]"""
        num_kinds = self._kind.max() + 1
        counts = np.zeros((num_kinds, num_kinds))
        np.add.at(counts, tuple(self._kind[self.links.index]), 1)
        if not self.links.directed:
            counts += counts.T
        if network.node_type is not None or network.typed_ids is not None:
            return counts > 0
        # Where sides were only inferred, a few stray links within one are no reason to propose more.
        of_kind = counts.sum(0) + counts.sum(1)
        return counts > STRAY_SHARE * np.minimum.outer(of_kind, of_kind)

    def _like(self, positive: np.ndarray, taken: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each two kinds, as many free pairs as there are such links."""
        kinds_of_ends = self._kind[positive]
        if not self.links.directed:
            kinds_of_ends = np.sort(kinds_of_ends, axis=0)
        combinations, counts = np.unique(kinds_of_ends, axis=1, return_counts=True)
        found = [np.empty((2, 0), dtype=np.int64)]
        for kinds, count, own_rng in zip(combinations.T, counts, rng.spawn(len(counts)), strict=True):
            sources, targets = (np.flatnonzero(self._kind == kind) for kind in kinds)
            found.append(self._free_pairs(sources, targets, count, taken, own_rng))
            taken = np.append(taken, pair_keys(found[-1], self.num_nodes))
        return np.concatenate(found, axis=1)

    def _free_pairs(
        self, sources: np.ndarray, targets: np.ndarray, count: int, taken: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """The first `count` free pairs of a random stream, so that one link more or less changes one pair at most."""
        num_pairs = len(sources) * len(targets)
        lists_all = num_pairs <= max(MOST_LISTED, 4 * (len(taken) + count))
        stream = rng.permutation(num_pairs) if lists_all else np.empty(0, dtype=np.int64)
        length = 2 * count + 16
        while True:
            if not lists_all:
                stream = np.append(stream, rng.integers(num_pairs, size=length - len(stream)))
            row, column = np.divmod(stream[:length], len(targets))
            pairs = np.stack([sources[row], targets[column]])
            keys = pd.Series(pair_keys(pairs, self.num_nodes))
            is_used = (keys.isin(taken) | keys.duplicated()).to_numpy()
            free = pairs[:, (pairs[0] != pairs[1]) & ~is_used]
            if free.shape[1] >= count or (lists_all and length >= num_pairs):
                return free[:, :count]
            length *= 2


class AnyPair(Candidates):
    """Any two nodes, in no order: the protocol of most papers."""

    def held_out(self, val: np.ndarray, test: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
        num_wanted = val.shape[1] + test.shape[1]
        keys = self._free_keys(num_wanted, rng)
        pairs = np.stack(np.divmod(keys, self.num_nodes))
        pairs[:, ::2] = pairs[::-1, ::2].copy()  # A directed decoder must not find every non-link run from low to high.
        num_val = round(len(keys) * val.shape[1] / num_wanted)
        return np.split(pairs, [min(max(1, num_val), len(keys) - 1)], axis=1)

    def for_training(self, positive: Tensor, per_link: int, known: KeySet) -> Tensor:
        pairs = torch.randint(self.num_nodes, (2, per_link * positive.shape[1]), device=positive.device)
        return self._without_known(pairs, known)

    def _free_keys(self, num_wanted: int, rng: np.random.Generator) -> np.ndarray:
        num_nodes = self.num_nodes
        taken = np.unique(self._keys_without_loops(self.links.index))
        num_free = num_nodes * (num_nodes - 1) // 2 - len(taken)
        if num_free < 2:
            raise InputError(COMPLETE)
        count = min(num_wanted, num_free)
        if num_free < max(4 * count, len(taken)):  # Drawing would seldom find one.
            every_key = pair_keys(np.stack(np.triu_indices(num_nodes, 1)), num_nodes)
            return rng.permutation(np.setdiff1d(every_key, taken))[:count]
        keys = np.empty(0, dtype=np.int64)
        while len(keys) < count:
            drawn = self._keys_without_loops(rng.integers(num_nodes, size=(2, 2 * count)))
            keys = rng.permutation(np.setdiff1d(np.append(keys, drawn), taken))
        return keys[:count]

    def _keys_without_loops(self, pairs: np.ndarray) -> np.ndarray:
        return pair_keys(pairs[:, pairs[0] != pairs[1]], self.num_nodes)


def node_kinds(network: Network, links: Links) -> np.ndarray | None:
    """The nodes' types, or else the two sides of a bipartite graph, with a third kind for nodes without links."""
    if network.node_type is not None:
        return network.node_type
    if network.kinds is not None:
        return network.kinds.codes
    by_role = sides_by_role(links.index, len(network)) if links.directed else None
    if by_role is not None:
        return by_role
    return sides_by_colour(adjacency(links.index, len(network)))
