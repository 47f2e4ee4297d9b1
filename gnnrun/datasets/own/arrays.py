"""`dataset=npz`: the user's own arrays."""

import zipfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, merge_links, parts_from_masks
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import ClassOrder, FilePath, LabelCopies
from gnnrun.system.memory import require_memory

KEYS = ("x", "edge_index", "y", "edge_weight", "ids", "train_mask", "val_mask", "test_mask")


@dataclass(kw_only=True)
class UserArrays(Dataset):
    """Arrays under PyG's names."""

    path: FilePath
    directed: bool = False
    scaling: Scaling = "standard"
    label_copies: LabelCopies = "drop"
    class_order: ClassOrder = "training"

    def read(self) -> Network:
        arrays, name = self._load(), Path(self.path).name
        per_node = {key: value for key, value in arrays.items() if key in KEYS and not key.startswith("edge_")}
        if "x" not in arrays and not ("edge_index" in arrays and per_node):
            raise InputError(f"{name} needs x, or edge_index and y. It has: {listing(arrays) or 'nothing'}.")
        if len({value.shape[:1] for value in per_node.values()}) > 1 or not all(
            value.size and value.ndim for value in per_node.values()
        ):
            raise InputError(
                f"{name}: these need one row a node: "
                f"{listing(f'{key} {value.shape}' for key, value in per_node.items())}."
            )
        nodes = len(next(iter(per_node.values())))
        ids = arrays["ids"].astype(str).astype(object) if "ids" in arrays else numbered(nodes)
        if ids.ndim > 1 or len(set(ids)) < nodes:
            raise InputError(f"{name}: ids must hold one different id for each node.")
        unused = [key for key in arrays if key not in KEYS]
        notes = [f"Not used from {name}: {listing(unused)}."] if unused else []
        labels = replace(_labels(arrays["y"], name), class_order=self.class_order) if "y" in arrays else None
        network = Network(ids=ids, labels=labels, drops_label_copies=self.label_copies == "drop")
        if "x" in arrays:
            if arrays["x"].dtype.kind not in "fiub" or arrays["x"].ndim > 2 or np.isinf(arrays["x"]).any():
                raise InputError(f"{name}: x must be finite numbers of shape [nodes, features], with NaN for blank.")
            network = replace(network, features=ArrayFeatures(1.0 * arrays["x"].reshape(nodes, -1), self.scaling))
        if masks := [key for key in arrays if key in KEYS and key.endswith("_mask")]:
            if not {"train_mask", "test_mask"} <= set(masks):
                raise InputError(f"{name} has {listing(masks)}. A split needs train_mask and test_mask.")
            network = replace(
                network, splits=parts_from_masks(arrays["train_mask"], arrays.get("val_mask"), arrays["test_mask"])
            )
        if "edge_index" in arrays:
            given = self._links(arrays["edge_index"], arrays.get("edge_weight"), nodes, name)
            network = replace(network, links=(links := merge_links(given, nodes)[0]))
            notes += [f"Merged {counted(len(given) - len(links), 'repeated edge')}."] * (len(links) < len(given))
        return replace(network, notes=tuple(notes))

    def _load(self) -> dict[str, np.ndarray]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                require_memory(
                    4 * sum(member.file_size for member in archive.infolist()),
                    f"Reading {self.path}",
                    "Use fewer rows.",
                )
            with np.load(self.path) as file:
                return dict(file)
        except (OSError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(
                f"Cannot read {self.path} ({error}). Save arrays of numbers or text with numpy.savez."
            ) from error

    def _links(self, index: np.ndarray, weight: np.ndarray | None, nodes: int, name: str) -> Links:
        if index.ndim != 2 or 2 not in index.shape or index.dtype.kind not in "iu":
            raise InputError(
                f"{name}: edge_index must be whole numbers of shape [2, edges], and is {index.dtype} {index.shape}."
            )
        index = (index if len(index) == 2 else index.T).astype(np.int64)
        if (outside := ((index < 0) | (index >= nodes)).any(0)).any():
            raise InputError(
                f"{name}: edge {outside.argmax()} is {index[:, outside.argmax()].tolist()}, and nodes run from 0 to "
                f"{nodes - 1}."
            )
        if weight is None:
            return Links(index, self.directed)
        if weight.shape != index.shape[1:] or weight.dtype.kind not in "fiu" or not np.isfinite(weight).all():
            raise InputError(f"{name}: edge_weight must be one finite number for each of the {index.shape[1]:,} edges.")
        negative = f"{name}: edge {weight.argmin()} has the weight {weight.min():g}" if (weight < 0).any() else ""
        return Links(index, self.directed, weight.astype(np.float64), first_negative=negative)


def _labels(y: np.ndarray, name: str) -> Labels:
    if y.dtype.kind in "US":
        classes, codes = np.unique(np.append("", y.astype(str)), return_inverse=True)
        return Labels(codes[1:] - 1, tuple(map(str, classes[1:])))
    if y.dtype.kind == "i" and set(np.unique(y)) == {-1, 1}:  # Two classes, not one class and blanks.
        return Labels((y.ravel() > 0).astype(np.int64), ("-1", "1"))
    if y.dtype.kind == "f" and np.isinf(y).any():
        raise InputError(
            f"{name}: y has an infinite value in row {np.isinf(y).reshape(len(y), -1).any(1).argmax()}. Use NaN for "
            "blank."
        )
    return Labels.of(y)
