"""From links, each stored once, to the edges that messages pass over."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.large import require_within_limit
from gnnrun.data.records import Links


def graph_of(x: Tensor, links: Links) -> Graph:
    """An undirected link becomes two edges, and a self-loop one.

    A directed link with a type gains an inverse, which is a relation of its own.
    """
    has_inverses = links.directed and links.type is not None
    edges_per_link = 1 if links.directed and not has_inverses else 2
    require_within_limit(len(x), edges_per_link * len(links))
    if _has_its_edges_ready(links):
        return Graph(x=x, edge_index=torch.from_numpy(links.edge_index), undirected=not links.directed)
    if links.directed:
        mirrored = np.arange(len(links) if has_inverses else 0)
    else:
        mirrored = np.flatnonzero(links.index[0] != links.index[1])

    def per_edge(values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.concatenate([values, values[mirrored]]))

    num_types = len(links.type_names)
    edge_type = None if links.type is None else per_edge(links.type).long()
    if edge_type is not None and has_inverses:
        edge_type[len(links) :] += num_types
    return Graph(
        x=x,
        edge_index=torch.from_numpy(np.concatenate([links.index, links.index[::-1, mirrored]], axis=1)),
        edge_weight=None if links.weight is None else per_edge(links.weight).float(),
        edge_attr=None if links.attr is None else per_edge(links.attr).float(),
        edge_type=edge_type,
        edge_attributes={name: per_edge(values) for name, values in links.attributes.items()},
        num_relations=2 * num_types if has_inverses else num_types,
        undirected=not links.directed,
    )


def _has_its_edges_ready(links: Links) -> bool:
    """Not if anything has been changed or added since they were read."""
    if links.edge_index is None or links.attributes or not np.may_share_memory(links.index, links.edge_index):
        return False
    return links.weight is None and links.attr is None and links.type is None


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedLinks:
    """`Links` as tensors, which a run can save without a pickle."""

    index: Tensor
    directed: bool
    weight: Tensor | None
    attr: Tensor | None
    type: Tensor | None
    type_names: tuple[str, ...]

    @classmethod
    def of(cls, links: Links) -> "SavedLinks":
        return cls(
            index=torch.from_numpy(links.index),
            directed=bool(links.directed),
            weight=_as_tensor(links.weight),
            attr=_as_tensor(links.attr),
            type=_as_tensor(links.type),
            type_names=links.type_names,
        )

    def restored(self) -> Links:
        return Links(
            self.index.numpy(),
            directed=self.directed,
            weight=_as_array(self.weight),
            attr=_as_array(self.attr),
            type=_as_array(self.type),
            type_names=self.type_names,
        )


def _as_tensor(values: np.ndarray | None) -> Tensor | None:
    return None if values is None else torch.from_numpy(values)


def _as_array(values: Tensor | None) -> np.ndarray | None:
    return None if values is None else values.numpy()
