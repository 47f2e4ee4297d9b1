"""Any PyG data set class that a config file names by `_target_`."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.data.records import Dataset, Record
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
        takes_root = "root" in inspect.signature(self.source).parameters
        if takes_root and "root" not in self.arguments:
            graphs = load_any(self.source, Path(self.data_dir, self.source.__name__), self.arguments)
        else:
            graphs = list(self.source(**self.arguments))
        return record_from_pyg(graphs)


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
