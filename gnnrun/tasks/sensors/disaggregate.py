"""Splitting a meter's reading into the power of each appliance."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted, Labels
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, listing, suggest
from gnnrun.graphs.preprocessors.windows import Cut
from gnnrun.options import Count, Name, Positive
from gnnrun.tables.table import fold, words
from gnnrun.tasks.graph import PooledTask
from gnnrun.tasks.objectives.objective import Objective, as_array
from gnnrun.tasks.objectives.regression import Regress
from gnnrun.tasks.task import Inputs, Metrics, Outcome

ALL_METERS = "all"
MAIN_WORDS = (
    {"main", "mains", "aggregate", "aggregated", "agg"},
    {"total", "whole", "global", "site", "grid", "house"},
)
UNIT_WORDS = frozenset({"power", "active", "meter", "load", "consumption", "w", "kw", "watts", "phase", "l"})
ON_SHARE = 0.1


class Power(Regress):
    """For each appliance, a logit for being on and the power when on. The estimate is that power, or else standby.

    An appliance is off nearly all the time, so one regression would learn to say zero. The trivial output does just
    that.
    """

    def __init__(self, labels: Labels | None, fitted: Fitted, device: torch.device) -> None:
        super().__init__(labels, fitted, device)
        self.count, self.width = len(self.mean), 2 * len(self.mean)
        self.thresholds = np.asarray(fitted["on_above"])
        self.on_above = torch.from_numpy((self.thresholds - self.mean) / self.deviation).float().to(device)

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
        said = self.in_units(as_array(output)) > self.thresholds
        true = self.truth[rows] > self.thresholds
        f1 = 2 * (said & true).sum(0) / (said.sum(0) + true.sum(0)).clip(1)
        return found | {
            f"{prefix}/f1/{name}": float(value) for name, value in zip(self.fitted["targets"], f1, strict=True) if every
        }

    def outcome(self, output: Tensor) -> Outcome:
        return super().outcome(output)._replace(distance=lambda other: (other - output).square().mean())


class DisaggregateTask(PooledTask):
    """Estimates the window's centre row from the main `meter`. An appliance counts as on above `on_above`, in the
    data's units. Unset, both are found from the data."""

    plots = ("series",)

    def __init__(
        self,
        inputs: Inputs,
        *,
        on_above: Positive | None = None,
        meter: Name | list[str] | None = None,
        test_stride: Count | None = 1,
        **pooled: Any,
    ) -> None:
        record = inputs.record
        if not isinstance(record, Series) or (inputs.split and (record.labels is None or record.labels.flags)):
            raise InputError("task=disaggregate needs a series with a number for each appliance: dataset.label=[A,B].")
        if inputs.split and record.labels is not None and record.labels.classes:
            raise InputError("task=disaggregate needs each appliance's power. Add dataset.label_type=number.")
        self.on_above = on_above
        sensors = inputs.fitted["features"]["sensors"] if "features" in inputs.fitted else main_meters(record, meter)
        super().__init__(inputs, Cut("centre", test_stride=test_stride, sensors=tuple(sensors)), **pooled)
        if others := [name for name in record.sensors if name not in sensors]:
            self.notes.append(f"The input is {listing(sensors)} alone. Left out {listing(others, 8)}: see task.meter.")

    def make_objective(self) -> Objective:
        labels = self.samples.labels
        if "objective" not in self.fitted:
            assert labels is not None
            fitted = Regress.fit(labels, self.parts, "mae", "none")
            train = labels.values[self.parts.train]
            thresholds = np.array([self.on_above or on_threshold(power) for power in train.T], dtype=np.float64)
            standby = _medians(train, train <= thresholds)
            running = _medians(train, train > thresholds)
            self.fitted["objective"] = fitted | {
                "mean": torch.from_numpy(standby),
                "deviation": torch.from_numpy(running.clip(thresholds)),
                "on_above": torch.from_numpy(thresholds),
                "shown": ["mae", *(f"mae/{name}" for name in labels.names[:4] if len(labels.names) > 1)],
            }
        objective = Power(labels, self.fitted["objective"], self.inputs.device)
        thresholds = np.broadcast_to(objective.thresholds, objective.count)
        each = (
            f"{name} above {value:.4g}" for name, value in zip(objective.fitted["targets"], thresholds, strict=True)
        )
        self.notes.append(f"Counted as on: {listing(each, 8)}.")
        return objective

    def warnings(self) -> list[str]:
        objective, labels = self.objective, self.samples.labels
        assert isinstance(objective, Power) and labels is not None
        is_ever_on = (labels.values[self.parts.train] > objective.thresholds).any(0)
        never_on = [name for name, on in zip(labels.names, is_ever_on, strict=True) if not on]
        if not never_on:
            return super().warnings()
        fix = "Lower task.on_above, or leave it out." if self.on_above else "Give more of the recording to training."
        return [*super().warnings(), f"In training, {listing(never_on)} is never on, so it cannot be learned. {fix}"]


def _medians(power: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Of each column's chosen rows, and 0 where there are none."""
    return np.ma.median(np.ma.masked_where(~chosen, power), axis=0).filled(0)


def on_threshold(power: np.ndarray) -> float:
    """A tenth of the way from standby to the level at which the appliance uses half of its energy.

    Weighing by energy finds that level whether the appliance is on for a minute a day or for half the time.
    """
    power = np.sort(power[~np.isnan(power)])
    standby = np.quantile(power, 0.02)
    energy = (power - standby).clip(0).cumsum()
    running = power[np.searchsorted(energy, energy[-1] / 2)]
    return float(standby + ON_SHARE * (running - standby)) or 1.0


def main_meters(series: Series, asked: str | list[str] | None) -> list[str]:
    """Another appliance's own meter is not there when the model is used, and would give away a share of the total."""
    if asked == ALL_METERS or (asked is None and len(series.sensors) == 1):
        return list(series.sensors)
    if asked is not None:
        by_name = {fold(name): name for name in series.sensors}
        names = [asked] if isinstance(asked, str) else asked
        for name in names:
            if fold(name) not in by_name:
                raise InputError(f"task.meter: there is no sensor {name!r}. {suggest(name, series.sensors)}")
        return [by_name[fold(name)] for name in names]
    # A meter of power goes down as well as up, unlike one that counts energy.
    readings = series.values[:, :, 0]
    meters = np.flatnonzero((np.diff(readings, axis=0) < 0).any(0))
    for usual in MAIN_WORDS:
        about = {series.sensors[index]: set(words(series.sensors[index])) - UNIT_WORDS for index in meters}
        if named := [name for name, said in about.items() if said and said <= usual]:
            return named
    if len(meters):
        highest = meters[np.nanmean(readings[:, meters], 0).argmax()]
        if (readings[:, meters] > readings[:, [highest]]).any(1).mean() <= 0.02:
            return [series.sensors[highest]]
    raise InputError(f"Which of {listing(series.sensors, 8)} is the main meter? Name it with task.meter=NAME.")
