"""`dataset=ogb`: a folder of the Open Graph Benchmark (Hu et al. 2020) whose nodes or graphs have labels."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, merge_links, ranges
from gnnrun.data.molecules import Molecules
from gnnrun.data.records import Collection, Labels, Links, Network, Parts, numbered
from gnnrun.datasets.libraries.library import AsStored, LibraryDataset
from gnnrun.datasets.libraries.ogb_files import TABLES, read_raw, read_smiles, read_split
from gnnrun.datasets.split_files.placing import place
from gnnrun.errors import InputError, counted, listing, suggest
from gnnrun.options import FilePath, Name
from gnnrun.tables.labels import LabelType
from gnnrun.tables.splits import parts_of

_KNOWN_BY = {
    "accuracy": "arxiv products papers100m ppa",
    "roc_auc": "proteins bace bbbp clintox hiv sider tox21 toxcast chembl",
    "average_precision": "muv pcba",
    "rmse": "esol freesolv lipo lipophilicity",
}
METRICS = {name: metric for metric, names in _KNOWN_BY.items() for name in names.split()}
"""By the folder's name, without `ogbg_mol` or the like. The folder itself does not say."""
PREFIX = re.compile(r"^ogb[ng][-_](mol)?")
LEVELS = {"edge_index": "edge", "edge_feat": "edge", "node_feat": "node", "node_label": "node", "graph_label": "graph"}

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True, eq=False, kw_only=True)
class OGB(LibraryDataset):
    """`path` holds `raw` and `split`. The option `split` names a folder in the latter, where there are several."""

    path: FilePath
    split: Name | None = None
    directed: bool = False
    label_type: LabelType = "auto"
    predicting: bool = False

    def read_as_stored(self) -> AsStored:
        folder = Path(self.path)
        _require_nodes_or_graphs(folder)
        arrays, unused = read_raw(folder / "raw")
        sizes = _checked_sizes(arrays, folder / "raw")
        network = self._network(arrays, sizes, folder / "raw")
        has_many = len(sizes) > 1 or "graph_label" in arrays or self.trained_on_many
        record: Network | Collection = _collection(network, sizes, folder) if has_many else network

        y = arrays.get("graph_label" if isinstance(record, Collection) else "node_label")
        metric = METRICS.get(PREFIX.sub("", folder.name.lower()).removesuffix("-bin"))
        notes = [f"Not used from {folder.name}: {listing(unused)}."] if unused else []
        if metric is None and not self.predicting:
            notes.append(f"{folder.name} is no name of OGB's, so its metric is not known. task.metric sets one.")
        record = replace(
            record,
            labels=None if y is None else replace(self._labels(y, metric), class_order="training"),
            splits=() if self.predicting else self._splits(folder / "split", record.ids),
            notes=tuple(notes),
        )
        return AsStored(record, _has_integers(arrays, "node_feat"), _has_integers(arrays, "edge_feat"))

    def _network(self, arrays: Arrays, sizes: np.ndarray, raw: Path) -> Network:
        """All the graphs as one. In the files, each numbers its nodes from 0."""
        ends = arrays["edge_index"]
        graph_of_edge = np.arange(len(sizes)).repeat(arrays["num_edges_list"].ravel())
        if ends.shape[1] != 2 or ends.dtype.kind not in "iu":
            raise InputError(f"{raw}: each edge must be two whole numbers.")
        leads_outside = ((ends < 0) | (ends >= sizes[graph_of_edge, None])).any(axis=1)
        if leads_outside.any():
            edge = leads_outside.argmax()
            last = sizes[graph_of_edge[edge]] - 1
            raise InputError(
                f"{raw}: edge {edge} is {ends[edge].tolist()}, and its graph's nodes run from 0 to {last}."
            )

        index = ends.T.astype(np.int64) + (sizes.cumsum() - sizes)[graph_of_edge]
        attr = arrays["edge_feat"].astype(np.float32) if "edge_feat" in arrays else None
        if attr is not None and not np.isfinite(attr).all():
            raise InputError(f"{raw}: the features of edges must be finite numbers, with no blanks.")
        links, _, _ = merge_links(Links(index, self.directed, attr=attr), sizes.sum())
        x = arrays.get("node_feat")
        return Network(
            ids=numbered(sizes.max())[ranges(0, sizes)],
            features=None if x is None else ArrayFeatures(x.astype(np.float32), self.scaling),
            links=links,
        )

    def _labels(self, y: np.ndarray, metric: str | None) -> Labels:
        """OGB stores classes as floats where some are blank."""
        y = y.astype(np.float64)
        are_whole = not (y[~np.isnan(y)] % 1).any()
        if self.label_type == "number" or (self.label_type == "auto" and metric == "rmse"):
            return replace(Labels.of(y, metric if metric == "rmse" else None), flags=False)
        if y.shape[1] == 1 and are_whole:
            return Labels.of(np.nan_to_num(y[:, 0], nan=-1).astype(np.int64), None if metric == "rmse" else metric)
        labels = Labels.of(y, metric)
        if self.label_type == "class" and not labels.flags:
            raise InputError("dataset.label_type=class needs one column of whole numbers, or several of 0 and 1.")
        return labels

    def _splits(self, folder: Path, ids: np.ndarray) -> tuple[Parts, ...]:
        names = sorted(path.name for path in folder.glob("*") if path.is_dir())
        if self.split is not None and self.split not in names:
            raise InputError(f"{folder} has no split {self.split!r}. {suggest(self.split, names)}")
        if self.split is None and len(names) > 1:
            raise InputError(f"{folder} has several splits. Choose one with dataset.split: {listing(names)}.")
        if not names:
            return ()
        folder /= names[0] if self.split is None else self.split
        parts = read_split(folder)
        entries = np.concatenate(parts)
        if entries.dtype.kind not in "iu" or ((entries < 0) | (entries >= len(ids))).any():
            raise InputError(f"{folder} must list whole numbers from 0 to {len(ids) - 1}.")
        part_of_entry = np.arange(len(parts)).repeat([len(part) for part in parts])
        return (parts_of(place(entries, part_of_entry, ids, str(folder))),)


def _require_nodes_or_graphs(folder: Path) -> None:
    if not (folder / "raw").is_dir():
        raise InputError(
            f"There is no folder {folder / 'raw'}. dataset.path must be an unpacked data set of OGB, which holds raw "
            "and split."
        )
    if folder.name.lower().startswith(("ogbl", "ogbg_code", "ogbg-code")):
        raise InputError(f"dataset=ogb reads labels of nodes and graphs, and {folder.name} is about links or text.")


def _checked_sizes(arrays: Arrays, raw: Path) -> np.ndarray:
    """Each graph's number of nodes, once every array is seen to have as many rows as the counts say."""
    sizes = arrays["num_nodes_list"].ravel()
    edge_counts = arrays["num_edges_list"].ravel()
    are_whole = sizes.dtype.kind in "iu" and edge_counts.dtype.kind in "iu"
    if not are_whole or len(sizes) != len(edge_counts) or not len(sizes) or sizes.min() < 1 or edge_counts.min() < 0:
        raise InputError(f"{raw}: num-node-list and num-edge-list must each count every graph, and none may be empty.")
    counts = {"graph": len(sizes), "node": sizes.sum(), "edge": edge_counts.sum()}
    for key, level in LEVELS.items():
        if key in arrays and len(arrays[key]) != counts[level]:
            raise InputError(
                f"{raw}: {TABLES[key]} has {counted(len(arrays[key]), 'row')}, for {counted(counts[level], level)}. "
                "Unpack the data set again."
            )
    return sizes.astype(np.int64)


def _collection(network: Network, sizes: np.ndarray, folder: Path) -> Collection:
    smiles = read_smiles(folder)
    molecules = Molecules(smiles) if smiles is not None and len(smiles) == len(sizes) else None
    return Collection(ids=numbered(len(sizes)), network=network, sizes=sizes, molecules=molecules)


def _has_integers(arrays: Arrays, key: str) -> bool:
    return key in arrays and arrays[key].dtype.kind in "iu"
