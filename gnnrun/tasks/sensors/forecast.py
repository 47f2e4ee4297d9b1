"""`task=forecast`: every sensor, several steps ahead."""

from dataclasses import replace
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.states import as_form
from gnnrun.data.records import PARTS
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, counted, suggest
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.batching.series import SeriesSamples
from gnnrun.graphs.batching.windows import Cut
from gnnrun.graphs.builders.markov import Markov
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor
from gnnrun.models.encoder import Encoder
from gnnrun.options import Count, Natural, NonNegative, Share
from gnnrun.tasks.boosting.forecast import ForecastRival
from gnnrun.tasks.boosting.rival import BoostingChoice, is_wanted
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.changes import Changes, ChangeState
from gnnrun.tasks.objectives.interval import Forecasts, Interval, conformal_rank
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.objective import Metric, as_array
from gnnrun.tasks.predictors.samples.forecast import ForecastPredictor
from gnnrun.tasks.predictors.samples.future import Future
from gnnrun.tasks.samples.augmentation import Augmentation
from gnnrun.tasks.samples.preparation import split_series
from gnnrun.tasks.samples.task import SampleTask

MOST_WINDOWS_FOR_SCALE = 2000
STILL = 1e-6
"""The unit of a sensor that never changed in training, so that its forecast stays where it is."""


class ForecastTask(SampleTask):
    """Forecasts one `channel`, by its name or counted from 0, and by default trains on the absolute error.

    With `scale=sensor`, each sensor's error counts relative to its usual change; with `shared`, in the data's units.
    Each forecast gets an interval that covers the share `interval` of the validation part.
    """

    predictor_class = ForecastPredictor
    objective: Changes

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        horizon: Count = 12,
        channel: Natural | str = 0,
        scale: Literal["sensor", "shared"] = "sensor",
        fill: Literal["last", "mean"] = "last",
        test_stride: Count | None = 1,
        interval: Share | None = 0.9,
        batch_size: Count = 64,
        sensor_width: Natural = 16,
        jitter: NonNegative = 0.0,
        reference: BoostingChoice = "none",
    ) -> None:
        if metric.startswith(("coverage", "interval_width")):
            raise InputError(f"task.metric={metric} cannot pick an epoch: intervals are set after training. Use mae.")
        series = _series_to_forecast(inputs)
        channel = _position_of(channel, series)
        cut = Cut(horizon=horizon, test_stride=test_stride, fill=fill)
        prepared = split_series(inputs, series, cut, series.sensors)
        samples = as_form(prepared.samples, SeriesSamples)
        future = Future(samples, channel, horizon)
        state = inputs.fitted.objective
        if state is None:
            if scale == "sensor":
                unit = _usual_changes(future, prepared.split.parts.train)
            else:
                unit = _shared_deviation(future.values[samples.windows.training_rows])
            score = "mae" if metric == "auto" else metric
            state = ChangeState(unit=torch.from_numpy(unit), horizon=horizon, score=score, loss=loss)
        predictor = self.predictor_class(
            preprocessor=as_form(prepared.preprocessor, SeriesPreprocessor),
            objective=Changes(as_form(state, ChangeState)),
            device=inputs.device,
            width=inputs.width,
            channel=channel,
            fill=fill,
            test_stride=test_stride,
            batch_size=batch_size,
            sensor_width=sensor_width,
        )
        super().__init__(inputs, prepared, predictor, future, Augmentation(jitter=jitter), ("forecast",))
        if is_wanted(reference, inputs, self.supervision):
            self.rival = ForecastRival(samples, channel, self.supervision)
        self.future = future
        self.level = interval
        if interval is not None:
            self.scoring = replace(self.scoring, shown=(*self.scoring.shown, "coverage"))

    def after_training(self, encoder: Encoder) -> None:
        """A refit has no validation part, and is given the first fit's interval."""
        if self.level is None or not self.parts.holds_out:
            return
        forecasts, truth = self._beside_truth("val", self._output(encoder, "val"))
        state = self.objective.state
        interval = Interval.fit(forecasts, truth, state.unit.numpy(), self.level)
        self.objective.state = replace(state, interval=interval)

    def warnings(self) -> list[str]:
        if self.level is None or not self.parts.holds_out:
            return []
        readings = self.future.readings(self.parts.val)
        fewest = int(np.count_nonzero(~np.isnan(readings), axis=(0, 1)).min())
        if conformal_rank(fewest, self.level) <= fewest:
            return []
        return [
            f"The validation part has only {counted(fewest, 'reading')} for a step ahead, which is too few for "
            f"task.interval={self.level:g}. The intervals may cover less. Lower it, or enlarge the validation part."
        ]

    def notes(self) -> list[str]:
        notes = super().notes()
        counts = {part: self.future.num_after_no_reading(self.parts[part]) for part in PARTS}
        if any(counts.values()):
            notes.append(
                f"Left out {counted(sum(counts.values()), 'target')} whose sensor had no reading yet to forecast "
                f"from, {counts['test']:,} of them in the test part."
            )
        return notes

    def _scores(self, part: str, output: Tensor) -> Metrics:
        scores = super()._scores(part, output)
        interval = self.objective.state.interval
        if interval is None or part == "train":
            return scores
        return scores | prefixed(part, interval.scores(*self._beside_truth(part, output)))

    def _beside_truth(self, part: str, output: Tensor) -> tuple[Forecasts, np.ndarray]:
        """The part's forecasts, and its true changes [windows, sensors, horizon]."""
        windows = self.parts[part]
        changes = self.objective.by_sensor(as_array(output))
        return self.future.forecasts(windows, changes), self.future[windows].reshape(changes.shape)


def _series_to_forecast(inputs: Inputs) -> Series:
    series = inputs.record
    if not isinstance(series, Series):
        raise InputError("task=forecast needs a series whose sensors are the nodes, such as dataset=series.")
    if isinstance(inputs.builder, Markov):
        raise InputError(
            "task=forecast needs a series whose sensors are the nodes, and those of graph=markov are levels. "
            "Use graph=similarity."
        )
    return series


def _position_of(channel: int | str, series: Series) -> int:
    if isinstance(channel, int):
        if channel >= len(series.channels):
            raise InputError(
                f"task.channel={channel}: the sensors have {len(series.channels)} channels, counted from 0."
            )
        return channel
    if channel not in series.channels:
        raise InputError(
            f"task.channel={channel}: the sensors have no such channel. {suggest(channel, series.channels)}"
        )
    return series.channels.index(channel)


def _usual_changes(future: Future, train: np.ndarray) -> np.ndarray:
    """[sensors]: the root mean square of each sensor's changes, which no offset and no other sensor affects."""
    windows = spread_sample(train, MOST_WINDOWS_FOR_SCALE)
    changes = future[windows].reshape(len(windows), -1, future.horizon)
    counts = np.count_nonzero(~np.isnan(changes), axis=(0, 2)).clip(1)
    usual = np.sqrt(np.nansum(changes**2, axis=(0, 2)) / counts)
    return np.where(usual > 0, usual, STILL)


def _shared_deviation(readings: np.ndarray) -> np.ndarray:
    """[sensors], all the same, from readings [time, sensors]."""
    deviation = float(np.nanstd(readings))
    return np.full(readings.shape[1], deviation if deviation else 1.0)
