"""PyG's `Data` as records: one graph as a `Network`, and many as a `Collection`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, links_from_edges, merge_links, parts_from_masks, ranges
from gnnrun.data.records import Collection, Labels, Links, Network, Parts, numbered
from gnnrun.datasets.pyg.attributes import (
    Destination,
    Gathered,
    attribute_notes,
    find_extras,
    gather,
    pieces_of,
    to_numpy,
)
from gnnrun.errors import InputError

if TYPE_CHECKING:
    from torch_geometric.data import Data

NODE_KEYS = ("x", "y", "pos", "num_nodes")
EDGE_KEYS = ("edge_index", "edge_weight", "edge_attr")
MASK_KEYS = ("train_mask", "val_mask", "test_mask")
BATCH_KEYS = ("batch", "ptr")
"""What PyG adds when it joins graphs."""


def network_from_pyg(data: "Data", scaling: Scaling = "none", metric: str | None = None) -> Network:
    """One graph. `metric` is the one that the data set is known by."""
    network = _unlabelled_network(data, scaling)
    y = array_of(data, "y")
    if y is None:
        return network
    return replace(network, labels=Labels.of(y, metric))


def collection_from_pyg(graphs: Sequence["Data"], scaling: Scaling = "none") -> Collection:
    """Many graphs, each with at most one label or row of labels."""
    from torch_geometric.data import Batch  # Slow to import, and a worker that is handed its data never needs it.

    batch = Batch.from_data_list(graphs)
    sizes = batch.ptr.diff().numpy()
    y = array_of(batch, "y")
    if y is not None and len(y) != len(sizes):
        raise InputError(
            "This data set labels the nodes of many graphs. gnnrun takes one label, or row of labels, a graph."
        )
    network = _unlabelled_network(batch, scaling, ignored=BATCH_KEYS)
    ids_within_graphs = ranges(0, sizes).astype(str).astype(object)
    return Collection(
        ids=numbered(len(sizes)),
        network=replace(network, ids=ids_within_graphs, notes=()),
        sizes=sizes,
        labels=None if y is None else Labels.of(y),
        notes=network.notes,
    )


def splits_of(storage: Any) -> tuple[Parts, ...]:
    """A split for each column of the masks. There is none without both a training and a test mask."""
    train_mask = array_of(storage, "train_mask")
    test_mask = array_of(storage, "test_mask")
    if train_mask is None or test_mask is None:
        return ()
    return parts_from_masks(train_mask, array_of(storage, "val_mask"), test_mask)


def array_of(storage: Any, key: str) -> np.ndarray | None:
    """An attribute of a PyG `Data` or storage as a dense array, if it is there."""
    tensor = getattr(storage, key, None)
    return None if tensor is None else to_numpy(tensor)


def as_columns(values: np.ndarray) -> np.ndarray:
    """[N] or [N, columns] -> float32 [N, columns]"""
    if values.ndim == 1:
        values = values[:, None]
    return values.astype(np.float32, copy=False)


def _unlabelled_network(data: "Data", scaling: Scaling, ignored: Sequence[str] = ()) -> Network:
    num_nodes = data.num_nodes
    edge_index = array_of(data, "edge_index")
    splits = splits_of(data)
    interpreted = [*NODE_KEYS, *ignored]
    if edge_index is not None:
        interpreted += EDGE_KEYS
    if splits:
        interpreted += MASK_KEYS
    num_edges = None if edge_index is None else edge_index.shape[1]
    extras = find_extras(data, interpreted, num_nodes, num_edges)

    links = None
    losses = extras.losses
    if edge_index is not None:
        links = _links_of(data, edge_index, num_nodes)
        of_links = _link_attributes(extras.of_edges, edge_index, links, num_nodes)
        links = replace(links, attributes=of_links.attributes)
        losses = losses + of_links.losses
    return Network(
        ids=numbered(num_nodes),
        pos=array_of(data, "pos"),
        features=_features_of(data, scaling),
        links=links,
        splits=splits,
        attributes=extras.of_nodes,
        notes=attribute_notes(losses),
    )


def _features_of(data: "Data", scaling: Scaling) -> ArrayFeatures | None:
    """`x`, or else the positions."""
    x = array_of(data, "x")
    if x is None or x.size == 0:
        x = array_of(data, "pos")
    if x is None:
        return None
    return ArrayFeatures(as_columns(x), scaling)


def _links_of(data: "Data", edge_index: np.ndarray, num_nodes: int) -> Links:
    edge_weight = array_of(data, "edge_weight")
    edge_attr = array_of(data, "edge_attr")
    if edge_attr is None or edge_attr.size == 0:
        return links_from_edges(edge_index, num_nodes, edge_weight)
    return links_from_edges(edge_index, num_nodes, edge_weight, as_columns(edge_attr))


def _link_attributes(of_edges: dict[str, np.ndarray], edge_index: np.ndarray, links: Links, num_nodes: int) -> Gathered:
    """Moves attributes from PyG's edges to `links`, which are sorted and hold each undirected pair once."""
    if not of_edges:
        return Gathered({}, [], [])
    _, _, link_of_edge = merge_links(Links(edge_index.astype(np.int64), links.directed), num_nodes)
    is_reversed = edge_index[0] != links.index[0, link_of_edge]
    return gather(pieces_of(of_edges, Destination(link_of_edge, is_reversed)), len(links))
