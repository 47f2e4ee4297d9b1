"""A WiFi scan as the part of the access points' graph that it hears."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import Graph, Members, Sensors
from gnnrun.data.leaks.hashing import row_hashes
from gnnrun.data.records import PARTS, Parts
from gnnrun.data.sensors import Scans
from gnnrun.errors import counted
from gnnrun.graphs.batching.samples import Drawing, Samples
from gnnrun.models.sparse import Pattern

SILENCE, SPAN = -105.0, 50.0
"""In dBm. A strength becomes a level of 0 at `SILENCE`, and of 1 at `SPAN` above that."""


class ScanSamples(Samples):
    """`strength` is [scans, access points]. `whole` has a node for each, and a last one for scans that hear nothing."""

    def __init__(
        self, scans: Scans, strength: Tensor, whole: Graph, names: list[str], positions: Tensor, notes: list[str]
    ) -> None:
        self.ids = scans.ids
        self.labels = scans.labels
        self.file_order = scans.file_order
        self.places = scans.places
        self.strength = strength
        self.names = names
        self.positions = positions
        self.notes = notes

        spread = positions.std(0, correction=0).max().clamp(min=1e-9)
        scaled_positions = (positions - positions.mean(0)) / spread
        self.whole = whole.with_features(F.pad(scaled_positions, (0, 0, 0, 1)).float())
        source, target = whole.edge_index
        self._edges = Pattern(source, target, (whole.num_nodes, whole.num_nodes))
        axes = [f"access point's {axis}" for axis in "xyz"[: positions.shape[1]]]
        self.feature_names = ["strength", "strength against the strongest", *axes]

    def batch(self, samples: np.ndarray) -> Graph:
        strength = self.strength[samples]
        is_silent = strength.isnan()
        is_heard = torch.cat([~is_silent, is_silent.all(1, keepdim=True)], 1)  # [scans, nodes of the whole graph]
        scan, access_point = is_heard.nonzero().T
        node = is_heard.flatten().cumsum(0).view(is_heard.shape) - 1  # Its number in the batch, where it is heard.

        # A scan hears few access points, so only the edges out of those are looked at.
        source, edge = self._edges.entries_in_rows(access_point)
        owner = scan[source]
        target_point = self._edges.column[edge]
        is_kept = is_heard[owner, target_point].nonzero().squeeze(1)
        target = node[owner[is_kept], target_point[is_kept]]

        levels = F.pad((strength.nan_to_num(SILENCE) - SILENCE) / SPAN, (0, 1))
        level = levels[scan, access_point]
        own = torch.stack([level, level - levels.amax(1)[scan]], 1)
        return Graph(
            x=torch.cat([own, self.whole.x[access_point]], 1),
            edge_index=torch.stack([source[is_kept], target]),
            edge_weight=None if self.whole.edge_weight is None else self.whole.edge_weight[edge[is_kept]],
            batch=scan.contiguous(),
            num_graphs=len(samples),
            members=Members(most_nodes=len(self.names)),
            sensors=Sensors(access_point, len(self.names)),
        )

    def plain_features(self, samples: np.ndarray) -> np.ndarray:
        return self.strength[samples].nan_to_num(SILENCE).numpy()

    def node_names(self, sample: int) -> list[str]:
        sensors = self.batch(np.array([sample])).sensors
        assert sensors is not None
        return [self.names[access_point] for access_point in sensors.identity]

    def headline(self) -> str:
        num_heard = (~self.strength.isnan()).sum(1).float().mean()
        access_points = counted(self.strength.shape[1], "access point")
        return f"{counted(len(self), 'scan')}, each hearing {num_heard:.0f} of {access_points}"

    def graph_to_describe(self) -> Graph:
        return self.whole

    def contents(self, parts: Parts) -> dict[str, np.ndarray]:
        hashes = row_hashes(self.strength.numpy())
        return {part: hashes[parts[part]] for part in PARTS}

    def drawing(self) -> Drawing:
        return Drawing(self.whole, self.names[:-1], self.positions.numpy())
