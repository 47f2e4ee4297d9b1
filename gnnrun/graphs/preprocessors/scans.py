"""A WiFi scan as the part of the access points' graph that it hears."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from scipy.spatial.distance import cdist

from gnnrun.data.graph import Graph, Members, Sensors
from gnnrun.data.hashing import row_hashes
from gnnrun.data.label_copies import label_copies, note_on_copies
from gnnrun.data.records import Fitted, RawColumns
from gnnrun.data.repeats import repeated_scans
from gnnrun.data.sensors import Scans
from gnnrun.data.splits.split import Items, Split
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.samples import Drawing, Samples
from gnnrun.graphs.batching.shared import load_links, save_links
from gnnrun.graphs.builders.builder import GraphChoice, NoEdges
from gnnrun.graphs.builders.sensors import Proximity
from gnnrun.graphs.preprocessors.network import graph_of
from gnnrun.graphs.statistics import describe_graph

SILENCE, SPAN = -105.0, 50.0


class ScanGraphs(Samples):
    """An access point lies where it is said to, or else at the mean of the training scans weighted by received power.
    A scan that hears nothing is one node of its own. Scans from one spot stay in one part of a split."""

    def __init__(self, scans: Scans, builder: GraphChoice, split: Split | None, fitted: Fitted | None) -> None:
        if not isinstance(builder, Proximity | NoEdges):
            raise InputError("WiFi scans take graph=proximity, or graph=none.")
        self.scans, self.ids, self.labels = scans, scans.ids, scans.labels
        self.file_order = scans.file_order
        if split is not None:
            split.refuse_inductive()
            assert scans.labels is not None
            spots = np.unique(scans.labels.values, axis=0, return_inverse=True)[1]
            self.parts = split(Items.labelled(scans.labels, scans.splits, spots, repeated_scans(scans)))
            if scans.drops_label_copies:
                raw = RawColumns(list(scans.sensors), scans.strength, np.ones(len(scans.sensors), dtype=bool))
                self.label_copies = label_copies(raw, scans.labels, self.parts.train, are_readings=True)
        self.fitted = fitted or self._fit(builder, self.parts.train)
        self.names, self.positions = [*self.fitted["sensors"], "nothing heard"], self.fitted["positions"]
        columns = pd.Index(scans.sensors).get_indexer(self.fitted["sensors"])
        if (columns < 0).all():
            raise InputError("These scans have none of the access points that the model was trained on.")
        self.strength = torch.from_numpy(np.where(columns >= 0, scans.strength[:, columns], np.nan))
        placed = (self.positions - self.positions.mean(0)) / self.positions.std(0, correction=0).max().clamp(min=1e-9)
        self.whole = graph_of(torch.nn.functional.pad(placed, (0, 0, 0, 1)).float(), load_links(self.fitted["links"]))
        self.feature_names = [
            "strength",
            "strength against the strongest",
            *(f"access point's {axis}" for axis in "xyz"[: placed.shape[1]]),
        ]
        copies = self.fitted.get("copies", [])
        self.notes = note_on_copies(copies)
        if unknown := set(scans.sensors) - {*self.fitted["sensors"], *copies}:
            self.notes.append(f"Left out {counted(len(unknown), 'access point')} that no training scan hears.")

    def contents(self, parts: Sequence[str]) -> np.ndarray:
        return row_hashes(self.strength.numpy()[self.rows_in(parts)])

    def batch(self, rows: np.ndarray) -> Graph:
        strength = self.strength[rows]
        heard = torch.cat([~strength.isnan(), strength.isnan().all(1, keepdim=True)], 1)
        level = torch.nn.functional.pad((strength.nan_to_num(SILENCE) - SILENCE) / SPAN, (0, 1))
        scan, point = heard.nonzero().T
        node = heard.flatten().cumsum(0).view(heard.shape) - 1
        source, target = self.whole.edge_index
        owner, edge = (heard[:, source] & heard[:, target]).nonzero().T
        own = torch.stack([level[scan, point], level[scan, point] - level.amax(1)[scan]], 1)
        return Graph(
            x=torch.cat([own, self.whole.x[point]], 1),
            edge_index=torch.stack([node[owner, source[edge]], node[owner, target[edge]]]),
            edge_weight=None if self.whole.edge_weight is None else self.whole.edge_weight[edge],
            batch=scan.contiguous(),
            num_graphs=len(rows),
            members=Members(most_nodes=len(self.names)),
            sensors=Sensors(point, len(self.names)),
        )

    def flat(self, rows: np.ndarray) -> np.ndarray:
        return self.strength[rows].nan_to_num(SILENCE).numpy()

    def node_names(self, row: int) -> list[str]:
        points = self.batch(np.array([row])).sensors
        assert points is not None
        return [self.names[point] for point in points.identity]

    def describe(self) -> dict[str, str]:
        points = counted(len(self.names) - 1, "access point")
        heard = (~self.strength.isnan()).sum(1).float().mean()
        return {"samples": f"{counted(len(self), 'scan')}, each hearing {heard:.0f} of {points}"} | describe_graph(
            self.whole
        )

    def drawing(self) -> Drawing:
        return Drawing(self.whole, self.names[:-1], self.positions.numpy())

    def _fit(self, builder: Proximity | NoEdges, rows: np.ndarray) -> Fitted:
        scans = self.scans
        assert scans.labels is not None
        power = np.nan_to_num(10 ** (scans.strength[rows].astype(np.float64) / 10))
        known = np.flatnonzero(power.any(0) & ~np.isin(scans.sensors, self.label_copies))
        if not len(known):
            raise InputError("No training scan hears an access point. Check the strengths, and dataset.unheard.")
        positions = (
            (power[:, known] / power[:, known].sum(0)).T @ scans.labels.values[rows]
            if scans.positions is None
            else scans.positions[known]
        )
        links = (
            builder.links(None, None) if isinstance(builder, NoEdges) else builder.among(cdist(positions, positions))
        )
        return {
            "sensors": [scans.sensors[index] for index in known],
            "positions": torch.from_numpy(positions),
            "links": save_links(links),
            "copies": list(self.label_copies),
        }
