"""Any PyG data set class that a config file names by `_target_`."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.data.records import Dataset, Network, Record
from gnnrun.datasets.pyg.graphs import collection_from_pyg, network_from_pyg
from gnnrun.datasets.pyg.loading import load_any
from gnnrun.datasets.pyg.typed_graphs import network_from_typed
from gnnrun.errors import InputError
from gnnrun.options import FilePath

if TYPE_CHECKING:
    from torch_geometric.data import Data, HeteroData


@dataclass(frozen=True)
class PyGDataset(Dataset):
    """Stands in for the PyG data set `source(**arguments)`. Its `root` is a folder of `data_dir` unless given."""

    source: type
    arguments: Mapping[str, Any]
    data_dir: FilePath

    def read(self) -> Record:
        return with_leaky_transforms(record_from_pyg(self._graphs()), self.arguments)

    def _graphs(self) -> list["Data"]:
        arguments = dict(self.arguments)
        takes_root = "root" in inspect.signature(self.source).parameters
        # In a root of the user's own, PyG would reuse what it processed there before, and skip the `pre_transform`.
        if takes_root and ("root" not in arguments or arguments.get("pre_transform") is not None):
            root = Path(arguments.pop("root", None) or Path(self.data_dir, self.source.__name__))
            return load_any(self.source, root.expanduser(), arguments)
        return list(self.source(**arguments))


def with_leaky_transforms(record: Record, arguments: Mapping[str, Any]) -> Record:
    """`arguments` are those of the PyG data set that gave the record. Its `DatasetTransform`s know what they did."""
    if not isinstance(record, Network):
        return record  # A collection is split into whole graphs, and each was transformed alone.
    transforms = [arguments.get("pre_transform"), arguments.get("transform")]
    names = [name for transform in transforms for name in getattr(transform, "could_leak", ())]
    return replace(record, leaky_transforms=tuple(names))


def record_from_pyg(graphs: Sequence["Data | HeteroData"]) -> Record:
    """A `Network` for one graph, typed or not, and a `Collection` for many."""
    if not graphs:
        raise InputError("This data set holds no graph. Check its arguments.")
    is_typed = hasattr(graphs[0], "edge_types")
    if len(graphs) == 1:
        return network_from_typed(graphs[0]) if is_typed else network_from_pyg(graphs[0])
    if is_typed:
        raise InputError("This data set holds many typed graphs. gnnrun takes one typed graph, or many without types.")
    return collection_from_pyg(graphs)
