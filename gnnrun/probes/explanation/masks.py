"""Masks on the input of one prediction: what they apply to, and the output under them."""

from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.models.features import scale_features
from gnnrun.models.numbering import pair_numbers
from gnnrun.tasks.predictors.explanation import ExplanationTarget

Kind = Literal["features", "edges", "nodes"]
KINDS: tuple[Kind, ...] = ("features", "edges", "nodes")
Masks = dict[Kind, Tensor]
"""For some kinds, a factor from 0 to 1 for each free entry."""


class Masking:
    """Applies masks to a target's graph.

        features   multiplies a column of `x`
        nodes      multiplies a row of `x`
        edges      multiplies the normalised messages between a pair of nodes, in both directions

    An entry is *free* if it can affect the prediction at all. The others, and the nodes asked about, stay at 1.
    """

    def __init__(self, target: ExplanationTarget) -> None:
        self.target = target
        self.device = target.graph.edge_index.device
        self._pair_of_edge = pair_numbers(target.graph)
        self._pair_index = _pair_index(target.graph.edge_index, self._pair_of_edge)
        self._is_free: dict[Kind, Tensor] = {
            "features": self._free_features(),
            "edges": self._free_pairs(),
            "nodes": self._free_nodes(),
        }

    def num_free(self, kind: Kind) -> int:
        return int(self._is_free[kind].sum())

    def output(self, masks: Masks) -> Tensor:
        """The target's output under these masks. A kind that has none is left as it is."""
        scales = {kind: self._with_fixed_entries(kind, mask) for kind, mask in masks.items()}
        graph = self.target.graph
        if "features" in scales or "nodes" in scales:
            graph = scale_features(graph, scales.get("nodes"), scales.get("features"))
        if "edges" in scales:
            graph = graph.with_edges(message_scale=scales["edges"][self._pair_of_edge])
        return self.target.output(graph)

    def table(self, kind: Kind, mask: Tensor | None) -> pd.DataFrame:
        """The free entries by name, with their `mask`, strongest first. Without a mask it has no rows."""
        if mask is None:
            entries = np.empty(0, dtype=np.int64)
            values = np.empty(0, dtype=np.float32)
        else:
            entries = self._is_free[kind].nonzero().squeeze(1).cpu().numpy()
            values = mask.cpu().numpy()
        table = self._named(kind, entries).assign(mask=values)
        return table.sort_values("mask", ascending=False, kind="stable")

    def _named(self, kind: Kind, entries: np.ndarray) -> pd.DataFrame:
        """The `index` columns number the nodes in the target's graph, for drawing. No file has those or `both_ways`."""
        if kind == "features":
            feature_names = np.array(self.target.feature_names, dtype=object)
            return pd.DataFrame({"feature": feature_names[entries]})
        names = np.array(self.target.node_names, dtype=object)
        if kind == "nodes":
            return pd.DataFrame({"node": names[entries], "index": entries})
        source, target = self._pair_index.cpu().numpy()[:, entries]
        ends = {"source": names[source], "target": names[target]}
        both_ways = _goes_both_ways(self.target.graph.edge_index, self._pair_of_edge).cpu().numpy()[entries]
        return pd.DataFrame(ends | {"source_index": source, "target_index": target, "both_ways": both_ways})

    def _with_fixed_entries(self, kind: Kind, mask: Tensor) -> Tensor:
        is_free = self._is_free[kind]
        return torch.ones_like(is_free, dtype=torch.float32).masked_scatter(is_free, mask)

    def _nodes_in_reach(self) -> Tensor:
        if self.target.nodes_in_reach is None:
            return torch.ones(self.target.graph.num_nodes, dtype=torch.bool, device=self.device)
        return self.target.nodes_in_reach

    def _free_features(self) -> Tensor:
        """[num_features]: those that are not zero on every node in reach."""
        nodes = self._nodes_in_reach().nonzero().squeeze(1)
        x = self.target.graph.x.index_select(0, nodes)
        return x.abs().sum(0).to_dense() > 0

    def _free_pairs(self) -> Tensor:
        """[num_pairs]: those with an edge in reach, in either direction."""
        pairs = self._pair_of_edge
        if self.target.edges_in_reach is not None:
            pairs = pairs[self.target.edges_in_reach]
        return torch.bincount(pairs, minlength=self._pair_index.shape[1]) > 0

    def _free_nodes(self) -> Tensor:
        """[num_nodes]: those in reach, but for the ones that the prediction is about."""
        focus = self.target.graph.edge_index.new_tensor(list(self.target.focus))
        return self._nodes_in_reach().index_fill(0, focus, False)


def _pair_index(edge_index: Tensor, pair_of_edge: Tensor) -> Tensor:
    """[2, num_pairs]: the source and the target of each pair's edge. Of two, it is the one from the lower node."""
    source, target = edge_index
    num_pairs = len(pair_of_edge.unique())
    pairs = edge_index.new_zeros(2, num_pairs)
    for edges in (source >= target, source < target):
        pairs[:, pair_of_edge[edges]] = edge_index[:, edges]
    return pairs


def _goes_both_ways(edge_index: Tensor, pair_of_edge: Tensor) -> Tensor:
    """[num_pairs]"""
    source, target = edge_index
    pairs = pair_of_edge.unique()
    return torch.isin(pairs, pair_of_edge[source <= target]) & torch.isin(pairs, pair_of_edge[source >= target])
