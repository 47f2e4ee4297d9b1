"""Public collections of graphs, and a typed graph, read through PyG."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Dataset, Labels, Network, numbered
from gnnrun.datasets.download.fetching import Source
from gnnrun.datasets.download.opening import open_named, pyg_class
from gnnrun.datasets.own.pyg import collection_from_pyg
from gnnrun.errors import InputError
from gnnrun.options import Count, FilePath

TU_STRUCTURE = ("A", "graph_indicator")
TU_VALUES = ("graph_labels", "node_labels", "edge_labels", "graph_attributes", "node_attributes", "edge_attributes")
"""Each data set has some of these files."""


@dataclass(kw_only=True)
class TU(Dataset):
    """`attributes` adds the continuous node attributes, scaled, to the one-hot node labels."""

    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")]
    attributes: bool = False
    data_dir: FilePath

    def read(self) -> Collection:
        reader = pyg_class("TUDataset")
        source = Source(
            f"{reader.url}/{self.name}.zip",
            names=[f"{self.name}_{part}.txt" for part in TU_STRUCTURE],
            extras=[f"{self.name}_{part}.txt" for part in TU_VALUES],
        )
        folder = Path(self.data_dir, "TUDataset", self.name, "raw")
        graphs = open_named(reader, folder, [source], name=self.name, use_node_attr=self.attributes)
        if self.attributes and not graphs.num_node_attributes:
            raise InputError(f"dataset.attributes has no effect: {self.name} has no node attributes. Leave it out.")
        return collection_from_pyg(graphs, "standard")


@dataclass(kw_only=True)
class Shapes(Dataset):
    """Point clouds drawn from the surfaces of 40 meshes. There is one mesh a class, so this tests machinery, not
    generalisation."""

    points: Annotated[int, Field(ge=4, le=10_000)] = 128
    clouds: Annotated[Count, Field(le=1000)] = 10
    data_dir: FilePath

    def read(self) -> Collection:
        from torch_geometric.transforms import NormalizeScale, SamplePoints

        reader = pyg_class("GeometricShapes")
        source = Source(reader.url, ["*/train/*.off", "*/test/*.off"])
        meshes = open_named(reader, Path(self.data_dir, "GeometricShapes", "raw"), [source])
        with torch.random.fork_rng():
            torch.manual_seed(0)
            clouds = [
                SamplePoints(self.points)(NormalizeScale()(mesh.clone())) for mesh in meshes for _ in range(self.clouds)
            ]
        pos = torch.cat([cloud.pos for cloud in clouds]).numpy()
        names = tuple(sorted(path.name for path in Path(meshes.raw_dir).iterdir() if path.is_dir()))
        network = Network(
            ids=np.tile(numbered(self.points), len(clouds)),
            features=ArrayFeatures(pos, "none", ("x", "y", "z")),
            pos=pos,
        )
        labels = Labels(np.array([int(cloud.y) for cloud in clouds]), names)
        return Collection(
            ids=numbered(len(clouds)), network=network, sizes=np.full(len(clouds), self.points), labels=labels
        )
