"""Any PyG data set as a record."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, links_from_edges, parts_from_masks
from gnnrun.data.downloads import open_pyg
from gnnrun.data.records import Dataset, Labels, Network, Record, numbered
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
        if len(dataset) != 1:
            raise InputError(f"{self.source.__name__} holds {len(dataset)} graphs, and this task needs one.")
        return network_from_pyg(dataset[0])


def network_from_pyg(data: Any, scaling: Scaling = "none", metric: str | None = None) -> Network:
    x, y, edges, weight, attr, train, val, test = (
        array(data, key)
        for key in ("x", "y", "edge_index", "edge_weight", "edge_attr", "train_mask", "val_mask", "test_mask")
    )
    if y is not None and y.dtype.kind != "f" and y.size != len(y):
        raise InputError("This data set gives each node several class labels, and gnnrun predicts one.")
    nodes = data.num_nodes
    return Network(
        ids=numbered(nodes),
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
