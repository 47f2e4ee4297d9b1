"""Finding where a WiFi scan was taken."""

from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted
from gnnrun.data.sensors import Scans
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.windows import Cut
from gnnrun.tasks.graph import PooledTask
from gnnrun.tasks.objectives.objective import Objective
from gnnrun.tasks.objectives.regression import Regress
from gnnrun.tasks.task import Inputs

PLACE_WEIGHT = 0.1


class Position(Regress):
    """Two coordinates on one scale, then a logit for each building and floor. A floor is right only in the right
    building."""

    def __init__(self, scans: Scans, fitted: Fitted, device: torch.device) -> None:
        super().__init__(scans.labels, fitted, device)
        self.places = np.array(fitted["places"], dtype=object)
        self.true_places = np.full(len(scans.ids), "", dtype=object) if scans.places is None else scans.places
        self.codes, self.width = pd.Index(self.places).get_indexer(self.true_places), 2 + len(self.places)
        self.names = (
            "position_error",
            "median_error",
            *(("floor_accuracy", "building_accuracy") if len(self.places) > 1 else ()),
        )  # type: ignore[assignment]
        self.shown = ("position_error", *self.names[2:3])

    def targets(self, rows: np.ndarray) -> Tensor:
        return torch.cat([super().targets(rows), torch.from_numpy(self.codes[rows, None]).to(self.device)], 1)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        place = F.cross_entropy(output[:, 2:], targets[:, 2].long(), ignore_index=-1, reduction="sum") / len(output)
        return (output[:, :2] - targets[:, :2]).norm(dim=1).mean() + PLACE_WEIGHT * place

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return super().in_units(output[:, :2])

    def measure(self, name: str, output: np.ndarray, rows: np.ndarray) -> float:
        if name.endswith("error"):
            return float(
                (np.mean if name == "position_error" else np.median)(
                    np.linalg.norm(self.in_units(output) - self.truth[rows], axis=1)
                )
            )
        said, true = self.places[output[:, 2:].argmax(1)], self.true_places[rows]
        if name == "building_accuracy":
            said, true = (np.array([place.rpartition("/")[0] for place in places]) for places in (said, true))
        return float((said == true).mean())

    def plain_answers(self, rows: np.ndarray) -> np.ndarray:
        return np.hstack([super().targets(rows).cpu().numpy(), np.eye(len(self.places))[self.codes[rows]]])

    def trivial(self, rows: np.ndarray) -> np.ndarray:
        """The centre of the training scans, on their commonest floor, which comes first."""
        return np.zeros((len(rows), self.width))

    def columns(self, output: Tensor) -> dict[str, Any]:
        columns = super().columns(output)
        places = {
            "label_place": self.true_places,
            "prediction_place": self.places[output[:, 2:].argmax(1).cpu().numpy()],
        }
        return columns | (places if len(self.places) > 1 else {})


class LocateTask(PooledTask):
    plots = ("map",)

    def __init__(self, inputs: Inputs, **pooled: Any) -> None:
        if not isinstance(inputs.record, Scans):
            raise InputError("task=locate needs WiFi scans: dataset=uji, or dataset=scans for your own.")
        self.scans = inputs.record
        super().__init__(inputs, Cut(), **pooled)

    def make_objective(self) -> Objective:
        if "objective" not in self.fitted:
            assert self.scans.labels is not None
            fitted = Regress.fit(self.scans.labels, self.parts, "position_error", "none")
            places = (
                [""]
                if self.scans.places is None
                else pd.Series(self.scans.places[self.parts.train]).value_counts().index.tolist()
            )
            self.fitted["objective"] = fitted | {"deviation": fitted["deviation"].max().repeat(2), "places": places}
        return Position(self.scans, self.fitted["objective"], self.inputs.device)
