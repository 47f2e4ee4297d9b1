"""Applying a model to forecast every sensor of a series."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gnnrun.data.records import Parts
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.batching.series import SeriesSamples
from gnnrun.graphs.batching.windows import Cut
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor
from gnnrun.models.heads.samples import ForecastHead
from gnnrun.models.model import Model, Shape
from gnnrun.tasks.objectives.changes import Changes
from gnnrun.tasks.objectives.objective import as_array
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.samples.future import Future
from gnnrun.tasks.predictors.samples.predictor import SamplePredictor, in_chunks

DIGITS = 6
"""Of a float32 output. Further ones would be noise, and double the size of the file."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ForecastPredictor(SamplePredictor):
    preprocessor: SeriesPreprocessor
    objective: Changes
    channel: int = 0
    fill: Literal["last", "mean"] = "last"
    test_stride: int | None = 1

    @property
    def cut(self) -> Cut:
        return Cut(horizon=self.objective.horizon, test_stride=self.test_stride, fill=self.fill)

    def make_head(self, shape: Shape) -> ForecastHead:
        state = self.preprocessor.state
        inputs = self.sensor_inputs(shape)
        return ForecastHead(inputs, self.width, len(state.sensors), state.structure.instants, self.objective.horizon)

    def predict(self, model: Model, data: Samples, parts: Parts | None = None) -> Predictions:
        """A row for each sensor in each window. With `parts`, those are the test windows and the latest ones.

        A refit has no test windows, and gives those that it trained on.
        """
        assert isinstance(data, SeriesSamples)
        if parts is None:
            windows = np.arange(len(data))
            split = np.full(len(data), "")
        else:
            windows = np.append(parts.test if parts.holds_out else parts.train, data.windows.latest)
            split = parts.names(len(data))[windows]
        output = in_chunks(model, data, windows, self.batch_size, self.device)

        future = Future(data, self.channel, self.objective.horizon)
        truth = future.readings(windows)
        changes = self.objective.by_sensor(as_array(output.values))
        forecast = future.last_readings(windows) + changes
        by_step = {"label": truth, "prediction": self._rounded(forecast)}
        interval = self.objective.state.interval
        if interval is not None:
            half_widths = interval.half_widths(future.forecasts(windows, changes))
            by_step["lower"] = self._rounded(forecast - half_widths)
            by_step["upper"] = self._rounded(forecast + half_widths)

        sensors = self.preprocessor.state.sensors
        ids = data.ids[windows]
        columns = {
            "id": ids.repeat(len(sensors)),
            "sensor": np.tile(sensors, len(windows)),
            "split": split.repeat(len(sensors)),
        }
        for step in range(self.objective.horizon):
            for name, values in by_step.items():
                columns[f"{name}_{step + 1}"] = values[:, :, step].ravel()
        return Predictions(pd.DataFrame(columns), ids, output.embeddings)

    def describe_targets(self, data: Samples) -> dict[str, str]:
        assert isinstance(data, SeriesSamples)
        values = data.series.raw.values[:, :, self.channel]
        return {"target": f"{np.nanmin(values):g} to {np.nanmax(values):g}, {self.objective.horizon} steps ahead"}

    def _rounded(self, forecast: np.ndarray) -> np.ndarray:
        """[windows, sensors, horizon], to `DIGITS` of each sensor's usual change."""
        magnitude = np.floor(np.log10(self.objective.state.unit.numpy()))
        factor = 10.0 ** (DIGITS - magnitude[:, None]).clip(0, 12)
        return (forecast * factor).round() / factor
