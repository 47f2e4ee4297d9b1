"""Batches of signals on one graph."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph, Members
from gnnrun.data.records import Links
from gnnrun.graphs.preprocessors.network import graph_of

KEPT_SIZES = 4


class SharedGraph:
    """The graph is stored once. A batch is copies of it side by side, made once for each size of batch, so that
    operators are built once too."""

    def __init__(self, links: Links, nodes: int, **fields: object) -> None:
        self.single = replace(graph_of(torch.empty(nodes, 0), links), members=Members(nodes, True), **fields)  # type: ignore[arg-type]
        self._copies: dict[tuple[int, torch.device], Graph] = {}

    def carrying(self, signals: Tensor) -> Graph:
        """`signals` are [batch, nodes, features]."""
        key = len(signals), signals.device
        self._copies[key] = (
            self._copies.pop(key) if key in self._copies else self._tile(len(signals)).to(signals.device)
        )
        if len(self._copies) > KEPT_SIZES:
            del self._copies[next(iter(self._copies))]
        return self._copies[key].with_features(signals.flatten(0, 1))

    def instead_of(self, graph: Graph) -> Graph:
        """Another batch's signals on this graph."""
        return self.carrying(graph.x.view(graph.num_graphs, self.single.num_nodes, -1))

    def _tile(self, copies: int) -> Graph:
        single = self.single
        nodes, edges = (torch.arange(count).repeat(copies) for count in (single.num_nodes, single.num_edges))
        ends = (single.edge_index[:, None] + single.num_nodes * torch.arange(copies)[:, None]).flatten(1)
        return replace(
            single.select(nodes, edges, ends),
            batch=torch.arange(copies).repeat_interleave(single.num_nodes),
            num_graphs=copies,
            undirected=single.undirected,
        )


def strongest(similarity: np.ndarray, k: int | None, threshold: float | None) -> Links:
    """Undirected weighted links: each node's `k` most similar others, among those at or above `threshold`.

    A strong negative similarity counts as much as a positive one.
    """
    strength = np.nan_to_num(np.abs(similarity))
    np.fill_diagonal(strength, 0)
    keep = (strength > 0) & (strength >= (threshold or 0))
    if k is not None and k < len(strength):
        top = np.zeros_like(keep)
        np.put_along_axis(top, np.argpartition(-strength, k, axis=1)[:, :k], True, axis=1)
        keep &= top
    index = np.stack(np.nonzero(np.triu(keep | keep.T)))
    return Links(index, weight=np.maximum(strength, strength.T)[index[0], index[1]].astype(np.float64))


def save_links(links: Links) -> dict[str, object]:
    return {
        name: torch.from_numpy(value) if isinstance(value, np.ndarray) else value for name, value in vars(links).items()
    }


def load_links(saved: dict[str, object]) -> Links:
    return Links(**{name: value.numpy() if isinstance(value, Tensor) else value for name, value in saved.items()})  # type: ignore[arg-type]
