"""Public collections of graphs, and a typed graph, read through PyG."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import torch
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.downloads import open_pyg
from gnnrun.data.pyg import collection_from_pyg, network_from_typed
from gnnrun.data.records import Collection, Dataset, Labels, Network, numbered
from gnnrun.errors import InputError
from gnnrun.options import Count


@dataclass(kw_only=True)
class TU(Dataset):
    """`attributes` adds the continuous node attributes, scaled, to the one-hot node labels."""

    name: Annotated[str, Field(pattern=r"^\w[\w-]*$")]
    attributes: bool = False
    data_dir: str

    def read(self) -> Collection:
        graphs = open_pyg("TUDataset", Path(self.data_dir, "TUDataset"), name=self.name, use_node_attr=self.attributes)
        if self.attributes and not graphs.num_node_attributes:
            raise InputError(f"dataset.attributes has no effect: {self.name} has no node attributes. Leave it out.")
        return collection_from_pyg(graphs, "standard")


@dataclass(kw_only=True)
class Shapes(Dataset):
    """Point clouds drawn from the surfaces of 40 meshes. There is one mesh a class, so this tests machinery, not
    generalisation."""

    points: Annotated[int, Field(ge=4, le=10_000)] = 128
    clouds: Annotated[Count, Field(le=1000)] = 10
    data_dir: str

    def read(self) -> Collection:
        from torch_geometric.transforms import NormalizeScale, SamplePoints

        meshes = open_pyg("GeometricShapes", Path(self.data_dir, "GeometricShapes"))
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


@dataclass(kw_only=True)
class IMDB(Dataset):
    data_dir: str

    def read(self) -> Network:
        network = network_from_typed(open_pyg("IMDB", Path(self.data_dir, "IMDB"))[0])
        assert network.labels is not None
        return replace(network, labels=replace(network.labels, metric="macro_f1"))
