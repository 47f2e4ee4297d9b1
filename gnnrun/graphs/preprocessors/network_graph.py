"""The graph of what is visible in a network, before the run's transform."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.blocks import as_matrix
from gnnrun.data.graph import Graph
from gnnrun.data.records import Links, Network
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, Given, NoEdges
from gnnrun.graphs.builders.nodes import Points
from gnnrun.graphs.builders.shared import Shared
from gnnrun.graphs.edges import graph_of
from gnnrun.graphs.numbering import numbered_as_trained
from gnnrun.graphs.preprocessors.links import LinkState, transform_links
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.shared_values import members_of
from gnnrun.graphs.preprocessors.visible import Visible
from gnnrun.graphs.transforms.structural import structural_features


def build_graph(
    network: Network, builder: Builder, state: NetworkState, visible: Visible, graph_sizes: np.ndarray | None
) -> Graph:
    x = None if state.is_structural else _own_features(network, state, visible)
    links = build_links(network, builder, state.links, visible, graph_sizes, x)
    if x is None:
        x = structural_features(links, len(visible.of_nodes(network.ids))).transform(state.features)

    attributes = {name: torch.from_numpy(visible.of_nodes(values)) for name, values in network.attributes.items()}
    graph = replace(graph_of(x, links), node_attributes=attributes)
    if network.pos is not None:
        origin = network.pos.mean(0).round(-3)  # Map coordinates are too large for float32.
        graph = replace(graph, pos=torch.from_numpy(visible.of_nodes(network.pos) - origin).float())
    if network.node_type is not None:
        codes = visible.of_nodes(network.node_type)
        codes = numbered_as_trained(codes, network.node_type_names, state.node_types, "node type")
        graph = replace(graph, node_type=torch.from_numpy(codes), num_node_types=len(state.node_types))
    return graph


def build_links(
    network: Network,
    builder: Builder,
    state: LinkState,
    visible: Visible,
    graph_sizes: np.ndarray | None,
    x: Tensor | None,
) -> Links:
    given = transform_links(network, state)
    if given is not None and visible.links is not None:
        given = given.take(visible.links)
    if given is not None and visible.nodes is not None:
        given = given.among(visible.nodes, len(network))

    if isinstance(builder, Shared):
        members = members_of(network, builder, state.shared_columns, visible)
        return builder.links(Points(coordinates=None, graph_sizes=graph_sizes, members=members))

    coordinates = None
    if network.pos is not None:
        coordinates = visible.of_nodes(network.pos)
    elif x is not None and not isinstance(builder, Given | NoEdges):  # Those two would not look at them.
        coordinates = as_matrix(x)
    return builder.links(Points(given=given, coordinates=coordinates, graph_sizes=graph_sizes))


def _own_features(network: Network, state: NetworkState, visible: Visible) -> Tensor:
    if network.features is None:
        raise InputError("The model was trained on node features, and this data has none.")
    x = network.features.transform(state.features)
    return x if visible.nodes is None else x.index_select(0, torch.from_numpy(visible.nodes))
