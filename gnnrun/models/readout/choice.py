"""The module for each choice of `pooling`."""

from torch import nn

from gnnrun.models.readout.by_sensor import SensorPooling
from gnnrun.models.readout.diff_pool import DiffPool
from gnnrun.models.readout.edge_pool import ContractEdges
from gnnrun.models.readout.hierarchy import Hierarchy
from gnnrun.models.readout.pooling import AttentionPooling, FlatPooling
from gnnrun.models.readout.top_k_pool import DropNodes
from gnnrun.options import Pooling


def make_pooling(
    kind: Pooling, width: int, levels: int, ratio: float, clusters: int, num_sensors: int = 0
) -> nn.Module:
    """A module that maps embeddings [num_nodes, width] and their graph to `Pooled`, and has that result's `width`."""
    match kind:
        case "topk" | "sag":
            return Hierarchy([DropNodes(width, ratio, attends=kind == "sag") for _ in range(levels)], width)
        case "edge":
            return Hierarchy([ContractEdges(width) for _ in range(levels)], width)
        case "diff":
            return DiffPool(width, clusters)
        case "attention":
            return AttentionPooling(width)
        case "sensors":
            return SensorPooling(width, num_sensors)
        case _:
            return FlatPooling(kind, width)
