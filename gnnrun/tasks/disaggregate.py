"""Splitting a meter's reading into the power of each appliance."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted, Labels
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError
from gnnrun.graphs.windows import Cut
from gnnrun.options import Positive
from gnnrun.tasks.graph import PooledTask
from gnnrun.tasks.objectives import Objective, as_array
from gnnrun.tasks.regression import Regress
from gnnrun.tasks.task import Inputs, Metrics, Outcome


class Power(Regress):
    """For each appliance, a logit for being on and the power when on. The estimate is that power, or else standby.

    An appliance is off nearly all the time, so one regression would learn to say zero. The trivial output does just
    that.
    """

    def __init__(self, labels: Labels | None, fitted: Fitted, device: torch.device) -> None:
        super().__init__(labels, fitted, device)
        self.count, self.width = len(self.mean), 2 * len(self.mean)
        self.on_above = torch.from_numpy((fitted["on_above"] - self.mean) / self.deviation).float().to(device)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        (logit, power), known, on = output.chunk(2, 1), ~targets.isnan(), targets > self.on_above
        switch = F.binary_cross_entropy_with_logits(logit, on.to(logit.dtype), known.to(logit.dtype))
        return 10 * (switch + ((power - targets.nan_to_num()).abs() * on).mean())

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return np.where(
            output[:, : self.count] > 0, output[:, self.count :] * self.deviation + self.mean, self.mean
        ).clip(0)

    def from_plain(self, answers: np.ndarray) -> np.ndarray:
        return np.hstack([np.ones_like(answers), answers])

    def trivial(self, rows: np.ndarray) -> np.ndarray:
        return self.from_plain(np.tile(-self.mean / self.deviation, (len(rows), 1)))

    def scores(self, prefix: str, output: Tensor | np.ndarray, rows: np.ndarray, every: bool = True) -> Metrics:
        found = super().scores(prefix, output, rows, every)
        said = self.in_units(as_array(output)) > self.fitted["on_above"]
        true = self.truth[rows] > self.fitted["on_above"]
        f1 = 2 * (said & true).sum(0) / (said.sum(0) + true.sum(0)).clip(1)
        return found | {
            f"{prefix}/f1/{name}": float(value) for name, value in zip(self.fitted["targets"], f1, strict=True) if every
        }

    def outcome(self, output: Tensor) -> Outcome:
        return super().outcome(output)._replace(distance=lambda other: (other - output).square().mean())


class DisaggregateTask(PooledTask):
    """Estimates the window's centre row. An appliance counts as on above `on_above`, in the data's units."""

    plots = ("series",)

    def __init__(self, inputs: Inputs, *, on_above: Positive = 200.0, **pooled: Any) -> None:
        record = inputs.record
        if not isinstance(record, Series) or (
            inputs.split and (record.labels is None or record.labels.classes or record.labels.flags)
        ):
            raise InputError("task=disaggregate needs a series with a number for each appliance: dataset.label=[A,B].")
        self.on_above = on_above
        super().__init__(inputs, Cut("centre"), **pooled)

    def make_objective(self) -> Objective:
        labels = self.samples.labels
        if "objective" not in self.fitted:
            assert labels is not None
            train = labels.values[self.parts.train]
            standby, running = (
                np.nan_to_num(np.nanmedian(np.where(mask, train, np.nan), 0))
                for mask in (train <= self.on_above, train > self.on_above)
            )
            shown = ["mae", *(f"mae/{name}" for name in labels.names[:4] if len(labels.names) > 1)]
            scales = {"mean": torch.from_numpy(standby), "deviation": torch.from_numpy(running.clip(self.on_above))}
            self.fitted["objective"] = (
                Regress.fit(labels, self.parts, "mae", "none") | scales | {"on_above": self.on_above, "shown": shown}
            )
        return Power(labels, self.fitted["objective"], self.inputs.device)
