"""`dataset=npz`: one graph as the user's own arrays, under PyG's names or those of the heterophily benchmarks."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, merge_links
from gnnrun.data.large import is_large, require_within_limit, stretches
from gnnrun.data.many_links import merge_many_links
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.datasets.npz import Arrays, load_arrays, with_a_row_each
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.datasets.split_files.lists import part_named_by, splits_in
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import ClassOrder, FilePath, LabelCopies
from gnnrun.system.memory import require_memory
from gnnrun.tables.splits import TEST, TRAIN

SplitKeys = Literal["any", "pyg"]
"""Whether a split may be under any of the names that `split=file` knows, or only under `MASK_KEYS`."""

BYTES_PER_EDGE = 24
"""Of a large graph's listed edges, if each is listed both ways."""
MASK_KEYS = ("train_mask", "val_mask", "test_mask")
NODE_KEYS = ("x", "y", "ids", *MASK_KEYS)
EDGE_KEYS = ("edge_index", "edge_weight")
BENCHMARK_KEYS = {
    "node_features": "x",
    "node_labels": "y",
    "edges": "edge_index",
    **{f"{key}s": key for key in MASK_KEYS},
}
"""PyG's name for each array in the files of Platonov et al. (2023)."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ArraySpec:
    """`source` is an .npz file, a folder of .npy files, or arrays by name. The rest are the options of `UserArrays`."""

    source: str | Path | Arrays
    directed: bool = False
    scaling: Scaling = "standard"
    label_copies: LabelCopies = "drop"
    class_order: ClassOrder = "training"
    split_keys: SplitKeys = "any"


@dataclass(frozen=True, eq=False, kw_only=True)
class UserArrays(Dataset):
    """An .npz file with `x`, or with `edge_index` and `y`. It may also have `edge_weight`, `ids` and a split."""

    path: FilePath | Arrays
    directed: bool = False
    scaling: Scaling = "standard"
    label_copies: LabelCopies = "drop"
    class_order: ClassOrder = "training"
    split_keys: SplitKeys = "any"

    def read(self) -> Network:
        return read_arrays(self.spec(self.path))

    def table_reader(self) -> Dataset:
        return ArrayTables(scaling=self.scaling, directed=self.directed)

    def spec(self, source: str | Path | Arrays) -> ArraySpec:
        """These options, for reading `source`."""
        return ArraySpec(
            source=source,
            directed=self.directed,
            scaling=self.scaling,
            label_copies=self.label_copies,
            class_order=self.class_order,
            split_keys=self.split_keys,
        )


def read_arrays(spec: ArraySpec) -> Network:
    name, arrays = load_arrays(spec.source)
    has_pygs_names = "x" in arrays or "edge_index" in arrays
    arrays = _upright_masks(arrays if has_pygs_names else _under_pygs_names(arrays))
    num_nodes = _count_nodes(arrays, name)
    ids = _ids(arrays, num_nodes, name)
    split_keys = _split_keys(arrays, spec.split_keys, name)
    network = Network(
        ids=ids,
        labels=_labels(arrays["y"], spec.class_order, name) if "y" in arrays else None,
        features=_features(arrays["x"], spec.scaling, name) if "x" in arrays else None,
        splits=splits_in(arrays, split_keys, name, ids, rows=np.arange(num_nodes)) if split_keys else (),
        drops_label_copies=spec.label_copies == "drop",
    )

    notes = []
    unused = [key for key in arrays if key not in (*NODE_KEYS, *EDGE_KEYS, *split_keys.values())]
    if unused:
        notes.append(f"Not used from {name}: {listing(unused)}.")
    links = None
    if "edge_index" in arrays:
        require_within_limit(num_nodes, arrays["edge_index"].size // 2)
        edge_index = _checked_edge_index(arrays["edge_index"], num_nodes, name)
        if is_large(edge_index.shape[1]) and "edge_weight" not in arrays:
            require_memory(BYTES_PER_EDGE * edge_index.shape[1], f"Reading {name}", "Use fewer edges.")
            links = merge_many_links(edge_index, num_nodes, spec.directed)
        else:
            links, _, _ = merge_links(_edges(edge_index.astype(np.int64), arrays, spec.directed, name), num_nodes)
        num_repeats = edge_index.shape[1] - len(links)
        if num_repeats:
            notes.append(f"Merged {counted(num_repeats, 'repeated edge')}.")
    return replace(network, links=links, notes=tuple(notes))


def _under_pygs_names(arrays: Arrays) -> Arrays:
    """An array keeps its name if the file also has one under PyG's."""
    renamed = {key: name for key, name in BENCHMARK_KEYS.items() if name not in arrays}
    return {renamed.get(key, key): values for key, values in arrays.items()}


def _upright_masks(arrays: Arrays) -> Arrays:
    counts = [len(arrays[key]) for key in ("x", "y", "ids") if key in arrays and arrays[key].ndim > 0]
    if not counts:
        return arrays
    return {key: with_a_row_each(values, counts[0]) if key in MASK_KEYS else values for key, values in arrays.items()}


def _count_nodes(arrays: Arrays, name: str) -> int:
    of_nodes = {key: values for key, values in arrays.items() if key in NODE_KEYS}
    if not of_nodes or ("x" not in arrays and "edge_index" not in arrays):
        found = listing(arrays) if arrays else "nothing"
        raise InputError(f"{name} needs x, or edge_index and y. It has: {found}.")
    all_have_rows = all(values.ndim > 0 and values.size > 0 for values in of_nodes.values())
    if not all_have_rows or len({len(values) for values in of_nodes.values()}) > 1:
        shapes = listing(f"{key} {values.shape}" for key, values in of_nodes.items())
        raise InputError(f"{name}: these need one row a node: {shapes}.")
    return len(next(iter(of_nodes.values())))


def _ids(arrays: Arrays, num_nodes: int, name: str) -> np.ndarray:
    if "ids" not in arrays:
        return numbered(num_nodes)
    ids = arrays["ids"].astype(str).astype(object)
    if ids.ndim > 1 or len(set(ids)) < num_nodes:
        raise InputError(f"{name}: ids must hold one different id for each node.")
    return ids


def _labels(y: np.ndarray, class_order: ClassOrder, name: str) -> Labels:
    if y.dtype.kind == "f" and np.isinf(y).any():
        row = np.isinf(y).reshape(len(y), -1).any(axis=1).argmax()
        raise InputError(f"{name}: y has an infinite value in row {row}. Use NaN for blank.")
    if y.dtype.kind in "US":
        # The empty text is a blank. It sorts first, so with one added it always gets the code -1.
        texts, codes = np.unique(np.append("", y.astype(str)), return_inverse=True)
        labels = Labels(codes[1:] - 1, tuple(map(str, texts[1:])))
    elif y.dtype.kind == "i" and set(np.unique(y)) == {-1, 1}:  # Two classes, not one class and blanks.
        labels = Labels((y.ravel() > 0).astype(np.int64), ("-1", "1"))
    else:
        labels = Labels.of(y)
    return replace(labels, class_order=class_order)


def _features(x: np.ndarray, scaling: Scaling, name: str) -> ArrayFeatures:
    if (
        x.dtype.kind not in "fiub"
        or x.ndim > 2
        or any(np.isinf(x[rows]).any() for rows in stretches(len(x), x[0].size))
    ):
        raise InputError(f"{name}: x must be finite numbers of shape [nodes, features], with NaN for blank.")
    dtype = x.dtype.newbyteorder("=") if x.dtype.kind == "f" else np.float64
    return ArrayFeatures(x.reshape(len(x), -1).astype(dtype, copy=False), scaling)


def _split_keys(arrays: Arrays, allowed: SplitKeys, name: str) -> dict[int, str]:
    """The array of each part, or none if there is no split. PyG's masks win over other arrays for the same part."""
    masks = [key for key in arrays if key in MASK_KEYS]
    keys: dict[int, str] = {}
    for key in masks if allowed == "pyg" else [*masks, *arrays]:
        part = part_named_by(key)
        if part is not None:
            keys.setdefault(part, key)
    if TRAIN in keys and TEST in keys:
        return keys
    if masks:
        raise InputError(f"{name} has {listing(masks)}. A split needs train_mask and test_mask.")
    return {}


def _edges(edge_index: np.ndarray, arrays: Arrays, directed: bool, name: str) -> Links:
    """The edges as they are listed, with any repeats."""
    if "edge_weight" not in arrays:
        return Links(edge_index, directed)
    weight = arrays["edge_weight"]
    num_edges = edge_index.shape[1]
    if weight.shape != (num_edges,) or weight.dtype.kind not in "fiu" or not np.isfinite(weight).all():
        raise InputError(f"{name}: edge_weight must be one finite number for each of the {num_edges:,} edges.")
    edges = Links(edge_index, directed, weight.astype(np.float64))
    if (weight < 0).any():
        return replace(edges, first_negative=f"{name}: edge {weight.argmin()} has the weight {weight.min():g}")
    return edges


def _checked_edge_index(edge_index: np.ndarray, num_nodes: int, name: str) -> np.ndarray:
    """[2, num_edges] or [num_edges, 2] -> [2, num_edges]"""
    if edge_index.ndim != 2 or 2 not in edge_index.shape or edge_index.dtype.kind not in "iu":
        raise InputError(
            f"{name}: edge_index must be whole numbers of shape [2, edges], and is {edge_index.dtype} "
            f"{edge_index.shape}."
        )
    if len(edge_index) != 2:
        edge_index = edge_index.T
    if edge_index.size and (edge_index.min() < 0 or edge_index.max() >= num_nodes):
        edge = ((edge_index < 0) | (edge_index >= num_nodes)).any(axis=0).argmax()
        raise InputError(
            f"{name}: edge {edge} is {edge_index[:, edge].tolist()}, and nodes run from 0 to {num_nodes - 1}."
        )
    return edge_index
