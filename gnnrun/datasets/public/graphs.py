"""Public collections of small graphs, each with one label.

PyG takes seconds to import, so each class imports it only when it is read.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import numpy as np
import torch
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Dataset, Labels, Network, numbered
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.datasets.pyg.graphs import collection_from_pyg
from gnnrun.datasets.pyg.loading import load_published
from gnnrun.errors import InputError
from gnnrun.options import Count, FilePath

if TYPE_CHECKING:
    from torch_geometric.data import Data

TU_STRUCTURE = ("A", "graph_indicator")
TU_VALUES = ("graph_labels", "node_labels", "edge_labels", "graph_attributes", "node_attributes", "edge_attributes")
"""Each data set has some of these files."""


@dataclass(frozen=True, kw_only=True)
class TU(Dataset):
    """Any data set of the TU collection (Morris et al. 2020), by its name there.

    A node's features are its one-hot label. `attributes` adds its continuous attributes, standardised.
    """

    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")]
    attributes: bool = False
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "TUDataset", self.name, "raw")

    def table_reader(self) -> Dataset:
        return ArrayTables(scaling="standard", graph_id="graph")

    @cached
    def read(self) -> Collection:
        from torch_geometric.datasets import TUDataset

        source = Source(
            f"{TUDataset.url}/{self.name}.zip",
            names=[self._file_name(part) for part in TU_STRUCTURE],
            optional=[self._file_name(part) for part in TU_VALUES],
        )
        graphs = load_published(TUDataset, self.folder, [source], name=self.name, use_node_attr=self.attributes)
        if self.attributes and not (self.folder / self._file_name("node_attributes")).exists():
            raise InputError(f"dataset.attributes has no effect: {self.name} has no node attributes. Leave it out.")
        return collection_from_pyg(graphs, "standard")

    def _file_name(self, part: str) -> str:
        return f"{self.name}_{part}.txt"


@dataclass(frozen=True, kw_only=True)
class Shapes(Dataset):
    """Point clouds drawn from the surfaces of 40 meshes: `clouds` for each mesh, with `points` in each.

    There is one mesh a class, so this tests machinery, not generalisation.
    """

    points: Annotated[int, Field(ge=4, le=10_000)] = 128
    clouds: Annotated[Count, Field(le=1000)] = 10
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "GeometricShapes", "raw")

    def table_reader(self) -> Dataset:
        return ArrayTables(graph_id="graph", coordinates=["x", "y", "z"])

    @cached
    def read(self) -> Collection:
        from torch_geometric.datasets import GeometricShapes

        source = Source(GeometricShapes.url, ["*/train/*.off", "*/test/*.off"])
        clouds = self._draw_clouds(load_published(GeometricShapes, self.folder, [source]))
        pos = torch.cat([cloud.pos for cloud in clouds]).numpy()
        points = Network(
            ids=np.tile(numbered(self.points), len(clouds)),
            features=ArrayFeatures(pos, "none", ("x", "y", "z")),
            pos=pos,
        )
        shape_names = tuple(sorted(path.name for path in self.folder.iterdir() if path.is_dir()))
        return Collection(
            ids=numbered(len(clouds)),
            network=points,
            sizes=np.full(len(clouds), self.points),
            labels=Labels(np.array([int(cloud.y) for cloud in clouds]), shape_names),
        )

    def _draw_clouds(self, meshes: list["Data"]) -> list["Data"]:
        """The clouds are part of the data set, so they are the same for every seed."""
        from torch_geometric.transforms import Compose, NormalizeScale, SamplePoints

        draw_cloud = Compose([NormalizeScale(), SamplePoints(self.points)])
        with torch.random.fork_rng():
            torch.manual_seed(0)
            return [draw_cloud(mesh.clone()) for mesh in meshes for _ in range(self.clouds)]
