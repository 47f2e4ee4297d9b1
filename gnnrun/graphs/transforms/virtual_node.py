"""`transform=virtual_node`: one more node in each graph, joined both ways to all its others.

It is PyG's `VirtualNode` for all graphs at once, except that a graph without edge types does not gain any.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.graphs.transforms.transform import ADDED, Encoding, Outcome, Step


@dataclass(frozen=True)
class VirtualNode(Step):
    """It comes last in its graph. Its features and those of its edges are zero, and their weights are 1.

    Where there are types, it is of a new one, and so are the edges to it and the edges from it.
    """

    def apply(self, graph: Graph, sizes: np.ndarray) -> Outcome:
        graph_of_node = np.arange(len(sizes)).repeat(sizes)
        place = np.arange(graph.num_nodes) + graph_of_node
        origin = np.full(graph.num_nodes + len(sizes), ADDED)
        origin[place] = np.arange(graph.num_nodes)
        is_virtual = origin == ADDED
        inwards = torch.from_numpy(np.stack([place, np.flatnonzero(is_virtual)[graph_of_node]]))
        edge_index = torch.cat([torch.from_numpy(place)[graph.edge_index], inwards, inwards.flip(0)], 1)

        # Each new node starts as a copy of the first, and is then blanked.
        nodes = torch.from_numpy(origin.clip(min=0))
        grown = graph.select(nodes, torch.arange(graph.num_edges), edge_index)
        grown = _with_blank_nodes(grown, torch.from_numpy(is_virtual))
        grown = _with_edge_rows(grown, graph.num_nodes)
        return Outcome(
            graph=replace(grown, undirected=graph.undirected),
            sizes=sizes + 1,
            origin=origin,
            encodings=[Encoding("is virtual", is_virtual[:, None].astype(np.float32))],
            notes=["Each graph has gained a virtual node, which the counts of nodes and edges include."],
        )


def _with_blank_nodes(graph: Graph, is_virtual: Tensor) -> Graph:
    virtual = is_virtual.nonzero().squeeze(1)
    attributes = {name: values.index_fill(0, virtual, 0) for name, values in graph.node_attributes.items()}
    graph = replace(graph, node_attributes=attributes)
    if graph.pos is not None:
        graph = replace(graph, pos=graph.pos.index_fill(0, virtual, 0))
    if graph.node_type is not None:
        node_type = graph.node_type.index_fill(0, virtual, graph.num_node_types)
        graph = replace(graph, node_type=node_type, num_node_types=graph.num_node_types + 1)
    return graph


def _with_edge_rows(graph: Graph, num_each_way: int) -> Graph:
    def extended(values: Tensor, inwards: int = 0, outwards: int = 0) -> Tensor:
        shape = (num_each_way, *values.shape[1:])
        return torch.cat([values, values.new_full(shape, inwards), values.new_full(shape, outwards)])

    graph = replace(graph, edge_attributes={name: extended(values) for name, values in graph.edge_attributes.items()})
    if graph.edge_attr is not None:
        graph = replace(graph, edge_attr=extended(graph.edge_attr))
    if graph.edge_weight is not None:
        graph = replace(graph, edge_weight=extended(graph.edge_weight, 1, 1))
    if graph.edge_type is not None:
        relations = graph.num_relations
        graph = replace(
            graph, edge_type=extended(graph.edge_type, relations, relations + 1), num_relations=relations + 2
        )
    return graph
