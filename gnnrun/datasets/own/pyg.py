"""Any PyG data set as a record."""

import inspect
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, links_from_edges, parts_from_masks, ranges
from gnnrun.data.composite import IdentityFeatures, TypedFeatures
from gnnrun.data.records import PARTS, Collection, Dataset, Labels, Links, Network, Parts, Record, numbered
from gnnrun.datasets.download.opening import open_pyg
from gnnrun.errors import InputError


class PyGDataset(Dataset):
    """Stands in for a PyG data set class named by `_target_`. Its `root` is a folder of `data_dir` unless given."""

    def __init__(self, source: type, arguments: dict[str, Any], data_dir: str) -> None:
        self.source, self.arguments, self.data_dir = source, arguments, Path(data_dir)

    def read(self) -> Record:
        if "root" in self.arguments or "root" not in inspect.signature(self.source).parameters:
            dataset = self.source(**self.arguments)
        else:
            dataset = open_pyg(self.source, self.data_dir / self.source.__name__, **self.arguments)
        if len(dataset) > 1:
            return collection_from_pyg(dataset)
        return network_from_typed(dataset[0]) if hasattr(dataset[0], "edge_types") else network_from_pyg(dataset[0])


def collection_from_pyg(graphs: Any, scaling: Scaling = "none") -> Collection:
    from torch_geometric.data import Batch  # Slow to import, and a worker that is handed its data never needs it.

    batch = Batch.from_data_list(list(graphs))
    y, sizes = array(batch, "y"), batch.ptr.diff().numpy()
    if y is not None and len(y) != len(sizes):
        raise InputError(
            "This data set labels the nodes of many graphs. gnnrun takes one label, or row of labels, a graph."
        )
    batch.y = None
    within = ranges(0, sizes).astype(str).astype(object)
    network = replace(network_from_pyg(batch, scaling), ids=within)
    return Collection(
        ids=numbered(len(sizes)), network=network, sizes=sizes, labels=None if y is None else Labels.of(y)
    )


def network_from_typed(data: Any) -> Network:
    """One numbering for all node types. An edge type that only mirrors another is dropped: inverses are added later."""
    sizes = [data[name].num_nodes for name in data.node_types]
    start = dict(zip(data.node_types, np.cumsum([0, *sizes]).tolist(), strict=False))
    ids = [f"{name}:" + numbered(size) for name, size in zip(data.node_types, sizes, strict=True)]
    parts = [
        ArrayFeatures(as_columns(x), "none") if (x := array(data[name], "x")) is not None else IdentityFeatures(own)
        for name, own in zip(data.node_types, ids, strict=True)
    ]
    relations: dict[str, np.ndarray] = {}
    for source, verb, target in data.edge_types:
        index = np.unique(
            data[source, verb, target].edge_index.numpy() + np.array([[start[source]], [start[target]]]), axis=1
        )
        if not any(np.array_equal(np.unique(index[::-1], axis=1), other) for other in relations.values()):
            relations[f"{source} {verb} {target}"] = index
    types = np.repeat(np.arange(len(relations)), [index.shape[1] for index in relations.values()])
    node_type = np.repeat(np.arange(len(sizes)), sizes)
    network = Network(
        ids=np.concatenate(ids),
        features=TypedFeatures(node_type, tuple(data.node_types), tuple(parts)),
        links=Links(np.concatenate(list(relations.values()), axis=1), True, type=types, type_names=tuple(relations)),
        node_type=node_type,
        node_type_names=tuple(data.node_types),
    )
    if (labelled := next((name for name in data.node_types if "y" in data[name]), None)) is None:
        return network
    own, offset = network_from_pyg(data[labelled]), start[labelled]
    assert own.labels is not None
    values = np.full((len(network), *own.labels.values.shape[1:]), np.nan if own.labels.classes is None else -1)
    values[offset : offset + len(own)] = own.labels.values
    splits = tuple(Parts(*(parts[part] + offset for part in PARTS)) for parts in own.splits)
    return replace(network, labels=replace(own.labels, values=values), splits=splits)


def network_from_pyg(data: Any, scaling: Scaling = "none", metric: str | None = None) -> Network:
    x, y, edges, weight, attr, train, val, test = (
        array(data, key)
        for key in ("x", "y", "edge_index", "edge_weight", "edge_attr", "train_mask", "val_mask", "test_mask")
    )
    nodes, pos = data.num_nodes, array(data, "pos")
    x = pos if x is None or not x.size else x
    attr = attr if attr is None or attr.size else None
    return Network(
        ids=numbered(nodes),
        pos=pos,
        features=None if x is None else ArrayFeatures(as_columns(x), scaling),
        labels=None if y is None else Labels.of(y, metric),
        links=None
        if edges is None
        else links_from_edges(edges, nodes, weight, attr if attr is None else as_columns(attr)),
        splits=() if train is None or test is None else parts_from_masks(train, val, test),
    )


def array(data: Any, key: str) -> np.ndarray | None:
    value = getattr(data, key, None)
    return None if value is None else value.to_dense().numpy()


def as_columns(values: np.ndarray) -> np.ndarray:
    return (values[:, None] if values.ndim == 1 else values).astype(np.float32, copy=False)
