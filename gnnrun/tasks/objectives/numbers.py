"""What the objectives share whose labels are columns of numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.states import UsersNames
from gnnrun.data.records import Labels
from gnnrun.errors import InputError, listing
from gnnrun.tasks.objectives.losses import NumberLoss, costs
from gnnrun.tasks.objectives.metrics import ERRORS, Metrics, error
from gnnrun.tasks.objectives.objective import Outcome

MOST_DESCRIBED = 12


@dataclass(frozen=True, eq=False, kw_only=True)
class Scale:
    """A model learns (value − `centre`) / `unit` for each of the targets `names`."""

    names: UsersNames
    centre: Tensor
    unit: Tensor

    @classmethod
    def fit(cls, labels: Labels, train: np.ndarray) -> "Scale":
        """The mean and the deviation."""
        values = training_values(labels, train)
        deviation = np.nanstd(values, 0)
        return cls(
            names=list(labels.names),
            centre=torch.from_numpy(np.nanmean(values, 0)),
            unit=torch.from_numpy(np.where(deviation > 0, deviation, 1)),
        )

    def scaled(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy((values - self.centre.numpy()) / self.unit.numpy()).float()

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return output * self.unit.numpy() + self.centre.numpy()


def training_values(labels: Labels, train: np.ndarray) -> np.ndarray:
    values = labels.values[train]
    is_blank = np.isnan(values).all(0)
    if is_blank.any():
        raise InputError(f"The label {labels.names[is_blank.argmax()]!r} is blank in every training row.")
    return values


def masked_error(output: Tensor, targets: Tensor, loss: NumberLoss) -> Tensor:
    """The mean cost of the errors, over the targets that are not NaN."""
    is_known = ~targets.isnan()
    difference = (output - targets.nan_to_num()) * is_known
    return costs(loss, difference).sum() / is_known.sum()


def metrics_by_target(names: list[str]) -> tuple[str, ...]:
    """The names that `errors_by_target` gives."""
    if len(names) == 1:
        return ()
    return tuple(f"{metric}/{name}" for name in names for metric in ERRORS)


def errors_by_target(names: list[str], differences: np.ndarray) -> Metrics:
    if len(names) == 1:
        return {}
    return {
        f"{metric}/{name}": error(metric, differences[:, column])
        for column, name in enumerate(names)
        for metric in ERRORS
    }


def number_columns(names: list[str], predicted: np.ndarray, labels: Labels | None) -> dict[str, Any]:
    truth = np.full(predicted.shape, np.nan)
    if labels is not None and labels.classes is None and labels.values.shape == predicted.shape:
        truth = labels.values
    columns = {}
    for column, name in enumerate(names):
        suffix = f"_{name}" if len(names) > 1 else ""
        columns[f"label{suffix}"] = truth[:, column]
        columns[f"prediction{suffix}"] = predicted[:, column]
    return columns


def describe_numbers(labels: Labels) -> dict[str, str]:
    facts = {}
    for name, values in zip(labels.names[:MOST_DESCRIBED], labels.values.T, strict=False):
        facts[f"target {name}"] = (
            f"{np.nanmin(values):g} to {np.nanmax(values):g}, mean {np.nanmean(values):g}, "
            f"sd {np.nanstd(values):g}; {np.isnan(values).sum():,} blank"
        )
    return facts


def number_outcome(output: Tensor, in_units: Callable[[np.ndarray], np.ndarray], weight: float = 10) -> Outcome:
    """A masked input should leave the numbers as they are. `weight` sets that against the size of the masks."""

    def numbers(one_output: Tensor) -> np.ndarray:
        return in_units(one_output.cpu().numpy()[None])[0]

    return Outcome(
        text=listing((f"{value:.4g}" for value in numbers(output)), 4),
        distance=lambda other: (other - output).square().mean() * weight,
        value=lambda other: float(numbers(other)[0]),
        is_probability=False,
    )
