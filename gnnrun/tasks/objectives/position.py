"""Where something is: two coordinates, and a building and floor."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Labels
from gnnrun.tasks.objectives import numbers
from gnnrun.tasks.objectives.losses import Loss, costs, loss_for
from gnnrun.tasks.objectives.metrics import led_by
from gnnrun.tasks.objectives.objective import LabelObjective, Outcome, as_array

PLACE_WEIGHT = 0.1
PLACE, BUILDING = 2, 3
"""The columns of the truth after the coordinates. They hold codes, with −1 for what training never met."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PositionState:
    kind: Literal["position"] = "position"
    scale: numbers.Scale
    places: list[str]
    """`BUILDING/FLOOR`, the commonest first."""
    score: str = "position_error"
    loss: Loss = "auto"

    @classmethod
    def fit(
        cls, labels: Labels, places: np.ndarray | None, train: np.ndarray, metric: str = "auto", loss: Loss = "auto"
    ) -> "PositionState":
        scale = numbers.Scale.fit(labels, train)
        return cls(
            scale=replace(scale, unit=scale.unit.max().repeat(2)),  # One unit for both axes keeps distances true.
            places=[""] if places is None else pd.Series(places[train]).value_counts().index.tolist(),
            score="position_error" if metric == "auto" else metric,
            loss=loss,
        )


class Position(LabelObjective):
    """The outputs are the two coordinates, and then a logit for each place.

    A floor is right only in the right building.
    """

    state: PositionState

    def __init__(self, state: PositionState) -> None:
        self.state = state
        self.places = np.array(state.places, dtype=object)
        self.has_places = len(state.places) > 1
        self.width = 2 + len(state.places)
        self.metrics = ("position_error", "median_error")
        self.shown = ("position_error",)
        if self.has_places:
            self.metrics += ("floor_accuracy", "building_accuracy")
            self.shown += ("floor_accuracy",)
        self.score = state.score
        self.shown = led_by(self.score, self.shown)
        self._building_of_place, self._buildings = pd.factorize(_buildings_of(self.places))

    def truth_with_places(self, labels: Labels, places: np.ndarray | None) -> np.ndarray:
        if places is None:
            places = np.full(len(labels.values), "", dtype=object)
        place = pd.Index(self.places).get_indexer(places)
        building = pd.Index(self._buildings).get_indexer(_buildings_of(places))
        return np.column_stack([labels.values, place, building])

    def targets(self, truth: np.ndarray) -> Tensor:
        place = torch.from_numpy(truth[:, PLACE, None]).float()
        return torch.cat([self.state.scale.scaled(truth[:, :2]), place], 1)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        place_loss = F.cross_entropy(output[:, 2:], targets[:, PLACE].long(), ignore_index=-1, reduction="sum")
        distances = (output[:, :2] - targets[:, :2]).norm(dim=1)
        distance_loss = costs(loss_for(self.state.loss, self.score), distances).mean()
        return distance_loss + PLACE_WEIGHT * (place_loss / len(output))

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        if metric == "floor_accuracy":
            return float((output[:, 2:].argmax(1) == truth[:, PLACE]).mean())
        if metric == "building_accuracy":
            return float((self._building_of_place[output[:, 2:].argmax(1)] == truth[:, BUILDING]).mean())
        distances = np.linalg.norm(self._coordinates(output) - truth[:, :2], axis=1)
        return float(np.median(distances) if metric == "median_error" else distances.mean())

    def trivial_output(self) -> np.ndarray:
        """The centre of the training scans, in their commonest place, which comes first."""
        return np.zeros(self.width)

    def outcome(self, output: Tensor) -> Outcome:
        return numbers.number_outcome(output, self._coordinates)

    def plain_answers(self, truth: np.ndarray) -> np.ndarray:
        one_hot = np.eye(len(self.places))[truth[:, PLACE].astype(int)]
        return np.hstack([self.state.scale.scaled(truth[:, :2]).numpy(), one_hot])

    def columns(self, output: Tensor, labels: Labels | None) -> dict[str, Any]:
        return numbers.number_columns(self.state.scale.names, self._coordinates(as_array(output)), labels)

    def place_columns(self, output: Tensor, places: np.ndarray | None) -> dict[str, Any]:
        if not self.has_places:
            return {}
        return {
            "label_place": "" if places is None else places,
            "prediction_place": self.places[output[:, 2:].argmax(1).cpu().numpy()],
        }

    def describe(self, labels: Labels) -> dict[str, str]:
        return numbers.describe_numbers(labels)

    def _coordinates(self, output: np.ndarray) -> np.ndarray:
        return self.state.scale.in_units(output[:, :2])


def _buildings_of(places: np.ndarray) -> np.ndarray:
    return np.array([place.rpartition("/")[0] for place in places], dtype=object)
