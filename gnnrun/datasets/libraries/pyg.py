"""`dataset=pyg`: any of PyG's data sets, by the name of its class."""

import inspect
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.draws import own_draws
from gnnrun.data.molecules import Molecules
from gnnrun.data.records import Collection, Network, Parts
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.for_pyg import checked_downloads
from gnnrun.datasets.libraries.codes import network_of, with_network
from gnnrun.datasets.libraries.library import AsStored, LibraryDataset
from gnnrun.datasets.libraries.pickles import only_data_pickles
from gnnrun.datasets.libraries.pyg_catalogue import checked_arguments, find_class
from gnnrun.datasets.own.pyg import record_from_pyg, with_leaky_transforms
from gnnrun.datasets.pyg.loading import load_any
from gnnrun.errors import InputError
from gnnrun.options import FilePath

if TYPE_CHECKING:
    from torch_geometric.data import Data

METRICS = {"ZINC": "mae", "AQSOL": "mae"}
"""Those that are not the default for their kind of label."""


@dataclass(frozen=True, eq=False, kw_only=True)
class AnyPyG(LibraryDataset):
    """`name` is a class in `torch_geometric.datasets`, and `args` are its own arguments."""

    name: str
    args: dict[str, Any] = field(default_factory=dict)
    data_dir: FilePath

    @property
    def folder(self) -> Path | None:
        """A name such as `..` is no class of PyG's, and reading refuses it."""
        return Path(self.data_dir, self.name) if self.name.isidentifier() else None

    @cached
    def read(self) -> Network | Collection:
        return super().read()

    def read_as_stored(self) -> AsStored:
        source = find_class(self.name)
        arguments = checked_arguments(source, self.args)
        parts = [
            [] if of_part is None else self._load(source, arguments | of_part)
            for of_part in _arguments_of_parts(source, arguments)
        ]
        graphs = [graph for part in parts for graph in part]
        record = with_leaky_transforms(record_from_pyg(graphs), arguments)
        assert isinstance(record, Network | Collection)
        if isinstance(record, Collection) and len(parts) > 1:
            train, val, _ = map(len, parts)
            record = replace(record, splits=(Parts(*np.split(np.arange(len(graphs)), [train, train + val])),))
        if isinstance(record, Collection) and all("smiles" in graph for graph in graphs):
            record = replace(record, molecules=Molecules(np.array([graph.smiles for graph in graphs], dtype=object)))
        if record.labels is not None and self.name in METRICS:
            record = replace(record, labels=replace(record.labels, metric=METRICS[self.name]))
        return AsStored(self._scaled(record), _has_integers(graphs[0], "x"), _has_integers(graphs[0], "edge_attr"))

    def _load(self, source: type, arguments: dict[str, Any]) -> list["Data"]:
        try:
            with checked_downloads(), only_data_pickles(), own_draws():  # Some classes draw their graphs or splits.
                if "root" in inspect.signature(source).parameters:
                    return load_any(source, Path(self.data_dir, self.name), arguments)
                return list(source(**arguments))
        except Exception as error:
            cause = error.__cause__ if isinstance(error, InputError) else error
            if isinstance(cause, ImportError):
                raise InputError(f"PyG's {self.name} needs a package that is not installed: {cause}.") from cause
            if isinstance(cause, AssertionError) or cause is error:
                said = f" ({cause})" if str(cause) else ""
                raise InputError(
                    f"PyG's {self.name} refuses dataset.args={self.args}{said}. Its documentation lists their values."
                ) from cause
            raise

    def _scaled(self, record: Network | Collection) -> Network | Collection:
        if self.scaling == "none":
            return record
        network = network_of(record)
        if not isinstance(network.features, ArrayFeatures):
            raise InputError(f"dataset.scaling has no effect: {self.name} has no single array of features.")
        network = replace(network, features=replace(network.features, scaling=self.scaling))
        return with_network(record, network)


def _arguments_of_parts(source: type, arguments: dict[str, Any]) -> list[dict[str, Any] | None]:
    """Some classes give one part at a time. These are the arguments for each of the three, or else for the whole."""
    left_open = {
        key: found.default for key, found in inspect.signature(source).parameters.items() if key not in arguments
    }
    is_csl = arguments.get("name") == "CSL"  # Its class takes a split, and gives all graphs for each.
    if "split" in left_open and left_open["split"] in ("train", None) and not is_csl:
        return [{"split": part} for part in ("train", "val", "test")]
    if left_open.get("train") is True:
        return [{"train": True}, None, {"train": False}]
    return [{}]


def _has_integers(graph: "Data", key: str) -> bool:
    values = getattr(graph, key, None)
    return isinstance(values, torch.Tensor) and not values.is_floating_point() and values.dtype != torch.bool
