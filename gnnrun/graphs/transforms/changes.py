"""What a transform has changed, so that one without any effect on a run can be refused."""

from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gnnrun.graphs.transforms.pipeline import Transformed

Change = Literal["nodes", "features", "edges"]


def changes_between(before: Transformed, after: Transformed) -> list[Change]:
    old = before.graph
    new = after.graph
    if not np.array_equal(before.origin, after.origin):
        return ["nodes", "features", "edges"]
    changes: list[Change] = []
    if after.num_encodings > before.num_encodings or not _are_equal(old.x, new.x):
        changes.append("features")
    if not _are_equal(old.pos, new.pos) or not all(map(_are_equal, _edges_in_order(before), _edges_in_order(after))):
        changes.append("edges")
    return changes


def _edges_in_order(graphs: Transformed) -> list[Tensor | None]:
    graph = graphs.graph
    source, target = graph.edge_index
    graph = graph.keep_edges((source * graph.num_nodes + target).argsort(stable=True))
    return [graph.edge_index, graph.edge_weight, graph.edge_attr, graph.edge_type]


def _are_equal(first: Tensor | None, second: Tensor | None) -> bool:
    if first is second or first is None or second is None:
        return first is second
    return torch.equal(first.to_dense(), second.to_dense())
