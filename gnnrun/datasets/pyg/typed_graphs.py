"""PyG's `HeteroData` as a `Network`, with one numbering for the nodes of all types."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.composite import IdentityFeatures, TypedFeatures
from gnnrun.data.features.contracts import Features
from gnnrun.data.records import Labels, Links, Network, Parts, numbered
from gnnrun.datasets.pyg.attributes import Destination, Gathered, Loss, attribute_notes, find_extras, gather, pieces_of
from gnnrun.datasets.pyg.graphs import MASK_KEYS, array_of, as_columns, splits_of

if TYPE_CHECKING:
    from torch_geometric.data import HeteroData


class _NodeType(NamedTuple):
    name: str
    storage: Any
    nodes: np.ndarray
    """The numbers that its nodes have in the whole graph."""

    @property
    def ids(self) -> np.ndarray:
        return f"{self.name}:" + numbered(len(self.nodes))


class _Relation(NamedTuple):
    """The links of one edge type."""

    name: str
    edge_index: np.ndarray
    """[2, links], sorted and without repeats."""
    link_numbers: np.ndarray
    """The numbers that these links have in the whole graph."""


class _PlacedEdges(NamedTuple):
    """The PyG storage of one edge type, and the link that each of its edges became."""

    storage: Any
    destination: Destination


def network_from_typed(data: "HeteroData") -> Network:
    """The first node type that has a `y` gives the labels and the split.

    An edge type that only mirrors another is dropped, since inverse edges are added when the graph is built.
    """
    node_types = _node_types(data)
    network = _unlabelled_nodes(node_types)
    labelled = next((node_type for node_type in node_types if "y" in node_type.storage), None)
    if labelled is not None:
        network = replace(network, labels=_labels(labelled, len(network)), splits=_splits(labelled))

    relations, placed_edges = _relations(data, node_types)
    links = _links(relations)
    of_nodes = _node_attributes(node_types, labelled, len(network))
    of_links = _link_attributes(placed_edges, len(links))
    losses = of_nodes.losses + of_links.losses + _unplaced_attributes(data, placed_edges)
    return replace(
        network,
        links=replace(links, attributes=of_links.attributes) if relations else None,
        attributes=of_nodes.attributes,
        notes=attribute_notes(losses, of_nodes.with_blanks + of_links.with_blanks),
    )


def _node_types(data: "HeteroData") -> list[_NodeType]:
    node_types = []
    start = 0
    for name in data.node_types:
        end = start + data[name].num_nodes
        node_types.append(_NodeType(name, data[name], np.arange(start, end)))
        start = end
    return node_types


def _unlabelled_nodes(node_types: list[_NodeType]) -> Network:
    names = tuple(node_type.name for node_type in node_types)
    type_of_node = np.repeat(np.arange(len(names)), [len(node_type.nodes) for node_type in node_types])
    return Network(
        ids=np.concatenate([node_type.ids for node_type in node_types]),
        features=TypedFeatures(type_of_node, names, tuple(map(_features, node_types))),
        node_type=type_of_node,
        node_type_names=names,
    )


def _features(node_type: _NodeType) -> Features:
    x = array_of(node_type.storage, "x")
    if x is None:
        return IdentityFeatures(node_type.ids)
    return ArrayFeatures(as_columns(x), "none")


def _labels(labelled: _NodeType, num_nodes: int) -> Labels:
    """The labels of one type, with blanks for the nodes of the others."""
    y = array_of(labelled.storage, "y")
    assert y is not None
    labels = Labels.of(y)
    blank = np.nan if labels.classes is None else -1
    values = np.full((num_nodes, *labels.values.shape[1:]), blank)
    values[labelled.nodes] = labels.values
    return replace(labels, values=values)


def _splits(labelled: _NodeType) -> tuple[Parts, ...]:
    nodes = labelled.nodes
    return tuple(
        Parts(nodes[parts.train], nodes[parts.val], nodes[parts.test]) for parts in splits_of(labelled.storage)
    )


def _relations(data: "HeteroData", node_types: list[_NodeType]) -> tuple[list[_Relation], list[_PlacedEdges]]:
    """The edge types that are kept, and where the edges of every type went."""
    nodes_of = {node_type.name: node_type.nodes for node_type in node_types}
    relations: list[_Relation] = []
    placed_edges = []
    for (source, verb, target), storage in data.edge_items():
        within_types = array_of(storage, "edge_index")
        if within_types is None:
            continue
        edge_index = np.stack([nodes_of[source][within_types[0]], nodes_of[target][within_types[1]]])
        destination = _as_mirror(edge_index, relations)
        if destination is None:
            index, link_of_edge = np.unique(edge_index, axis=1, return_inverse=True)
            num_earlier_links = sum(len(relation.link_numbers) for relation in relations)
            link_numbers = num_earlier_links + np.arange(index.shape[1])
            relations.append(_Relation(f"{source} {verb} {target}", index, link_numbers))
            destination = Destination(link_numbers[link_of_edge.ravel()])
        placed_edges.append(_PlacedEdges(storage, destination))
    return relations, placed_edges


def _as_mirror(edge_index: np.ndarray, relations: list[_Relation]) -> Destination | None:
    """If these edges are exactly those of one of `relations` turned round, the link that each one mirrors."""
    if not relations:
        return None
    mirrored, link_of_edge = np.unique(edge_index[::-1], axis=1, return_inverse=True)
    for relation in relations:
        if np.array_equal(mirrored, relation.edge_index):
            return Destination(relation.link_numbers[link_of_edge.ravel()], is_reversed=True)
    return None


def _links(relations: list[_Relation]) -> Links:
    no_links = np.empty((2, 0), dtype=np.int64)
    index = np.concatenate([no_links, *(relation.edge_index for relation in relations)], axis=1)
    sizes = np.array([len(relation.link_numbers) for relation in relations], dtype=np.int64)
    return Links(
        index,
        directed=True,
        type=np.repeat(np.arange(len(relations)), sizes),
        type_names=tuple(relation.name for relation in relations),
    )


def _node_attributes(node_types: list[_NodeType], labelled: _NodeType | None, num_nodes: int) -> Gathered:
    pieces = []
    losses = []
    for node_type in node_types:
        interpreted = ["x", "num_nodes"]
        if node_type is labelled:
            interpreted.append("y")
            if splits_of(node_type.storage):
                interpreted += MASK_KEYS
        extras = find_extras(node_type.storage, interpreted, num_nodes=len(node_type.nodes), num_edges=None)
        pieces += pieces_of(extras.of_nodes, Destination(node_type.nodes))
        losses += extras.losses
    gathered = gather(pieces, num_nodes)
    return Gathered(gathered.attributes, losses + gathered.losses, gathered.with_blanks)


def _link_attributes(placed_edges: list[_PlacedEdges], num_links: int) -> Gathered:
    pieces = []
    losses = []
    for storage, destination in placed_edges:
        extras = find_extras(storage, ["edge_index"], num_nodes=None, num_edges=len(destination.index))
        pieces += pieces_of(extras.of_edges, destination)
        losses += extras.losses
    gathered = gather(pieces, num_links)
    return Gathered(gathered.attributes, losses + gathered.losses, gathered.with_blanks)


def _unplaced_attributes(data: "HeteroData", placed_edges: list[_PlacedEdges]) -> list[Loss]:
    """The attributes of the whole graph, and of edge types that have no `edge_index`."""
    placed = [*data.node_stores, *(edges.storage for edges in placed_edges)]
    losses = []
    for storage in data.stores:
        if not any(storage is other for other in placed):
            losses += find_extras(storage, interpreted=(), num_nodes=None, num_edges=None).losses
    return losses
