"""Forecasting every sensor several steps ahead."""

from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import Fitted
from gnnrun.errors import InputError
from gnnrun.graphs.builders.markov import Markov
from gnnrun.graphs.preprocessors.series import SeriesWindows
from gnnrun.graphs.preprocessors.windows import Cut
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.aggregation import two_layers
from gnnrun.models.readout.pooling import Pooled, pool
from gnnrun.options import Count, Natural
from gnnrun.tasks.items import spread_sample
from gnnrun.tasks.objectives.objective import as_array
from gnnrun.tasks.objectives.regression import Regress
from gnnrun.tasks.sample_task import SampleTask
from gnnrun.tasks.task import Inputs, Metrics, Predictions

SCALE_WINDOWS = 2000
STILL = 1e-6
"""The scale of a sensor that never changed in training, so that its forecast stays where it is."""


class Changes(Regress):
    """Outputs [windows, sensors · horizon] are changes from the last reading, each on its sensor's scale. Targets are
    read from the series when they are needed. The trivial output, zero, repeats the last value."""

    def __init__(
        self, samples: SeriesWindows, channel: int, horizon: int, fitted: Fitted, device: torch.device
    ) -> None:
        self.labels, self.fitted, self.device, self.samples, self.horizon = None, fitted, device, samples, horizon
        self.values = np.pad(samples.values[:, :, channel], ((0, horizon), (0, 0)), constant_values=np.nan)
        self.known = samples.filled[:, :, channel]
        self.fill = samples.fitted["scaling"].fill.numpy().reshape(samples.values.shape[1:])[:, channel]
        self.mean, self.width = 0, self.values.shape[1] * horizon
        self.deviation = np.broadcast_to(np.asarray(fitted["deviation"]), self.values.shape[1]).repeat(horizon)
        steps = sorted({horizon // 4, horizon // 2, horizon} - {0}) if horizon > 1 else []
        self.score, self.shown = "mae", ("mae", *(f"mae/step_{step}" for step in steps))

    def last(self, rows: np.ndarray) -> np.ndarray:
        values = self.known[self.samples.at[rows]]
        return np.where(np.isnan(values), self.fill, values)[:, :, None]

    def future(self, rows: np.ndarray) -> np.ndarray:
        """[windows, sensors, horizon], NaN beyond the window's stretch."""
        at, stretch = self.samples.at[rows, None], self.samples.series.stretch
        ahead = at + 1 + np.arange(self.horizon)
        same = stretch[ahead.clip(max=len(stretch) - 1)] == stretch[at]
        return np.where(same[:, :, None], self.values[ahead], np.nan).transpose(0, 2, 1)

    def changes(self, rows: np.ndarray) -> np.ndarray:
        return (self.future(rows) - self.last(rows)).reshape(len(rows), -1)

    def usual_changes(self, rows: np.ndarray) -> Tensor:
        """[sensors]: the root mean square of each sensor's changes, which no offset and no other sensor affects."""
        changes = self.changes(spread_sample(rows, SCALE_WINDOWS)).reshape(-1, self.values.shape[1], self.horizon)
        counts = np.count_nonzero(~np.isnan(changes), axis=(0, 2)).clip(1)
        usual = np.sqrt(np.nansum(changes**2, axis=(0, 2)) / counts)
        return torch.from_numpy(np.where(usual > 0, usual, STILL))

    def targets(self, rows: np.ndarray) -> Tensor:
        """A sensor that was still in training, and moves later, must not swamp the loss."""
        return torch.from_numpy((self.changes(rows) / self.deviation).clip(-1e3, 1e3)).float().to(self.device)

    def scores(self, prefix: str, output: Tensor | np.ndarray, rows: np.ndarray, every: bool = True) -> Metrics:
        error = (self.in_units(as_array(output)) - self.changes(rows)).reshape(-1, self.horizon)
        absolute, square = np.nanmean(np.abs(error), 0), np.nanmean(error**2, 0)
        found = {f"{prefix}/mae": float(absolute.mean())}
        if every:
            found[f"{prefix}/rmse"] = float(np.sqrt(square.mean()))
            for step in range(self.horizon):
                found |= {
                    f"{prefix}/mae/step_{step + 1}": float(absolute[step]),
                    f"{prefix}/rmse/step_{step + 1}": float(np.sqrt(square[step])),
                }
        return found

    def describe(self) -> dict[str, str]:
        return {"target": f"{np.nanmin(self.values):g} to {np.nanmax(self.values):g}, {self.horizon} steps ahead"}


class ForecastTask(SampleTask):
    """Forecasts one `channel`, counted from 0, and trains on the absolute error.

    With `scale=sensor`, each sensor's error counts relative to its usual change; with `shared`, in the data's units.
    """

    plots = ("forecast",)

    def __init__(
        self,
        inputs: Inputs,
        *,
        horizon: Count = 12,
        channel: Natural = 0,
        scale: Literal["sensor", "shared"] = "sensor",
        fill: Literal["last", "mean"] = "last",
        test_stride: Count | None = 1,
        **samples: Any,
    ) -> None:
        super().__init__(inputs, Cut(horizon=horizon, test_stride=test_stride, fill=fill), **samples)
        if not isinstance(self.samples, SeriesWindows) or isinstance(inputs.builder, Markov):
            raise InputError("task=forecast needs a series whose sensors are the nodes, such as dataset=series.")
        if self.reference != "none":
            raise InputError("task=forecast has the last value as its baseline. Leave task.reference out.")
        if channel >= self.samples.values.shape[2]:
            raise InputError(
                f"task.channel={channel}: the sensors have {self.samples.values.shape[2]} channels, counted from 0."
            )
        if "objective" not in self.fitted:
            deviation: Tensor | float = float(np.nanstd(self.samples.values[self.samples.trained, :, channel])) or 1.0
            if scale == "sensor":
                unscaled = Changes(self.samples, channel, horizon, {"deviation": 1.0}, inputs.device)
                deviation = unscaled.usual_changes(self.parts.train)
            self.fitted["objective"] = {"deviation": deviation}
        self.changes = Changes(self.samples, channel, horizon, self.fitted["objective"], inputs.device)
        self.use(self.changes)
        self.sensors = self.samples.fitted["sensors"]
        instants = self.graph.members.most_nodes // len(self.sensors)
        self.head = nn.Sequential(nn.ReLU(), two_layers(instants * inputs.width, inputs.width, horizon))

    def read_out(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Pooled]:
        by_sensor = rows.view(graph.num_graphs, -1, len(self.sensors), rows.shape[1]).transpose(1, 2).flatten(2)
        return self.head(by_sensor).flatten(1), Pooled(pool(rows.detach(), graph, "mean"))

    def predict(self, encoder: Encoder) -> Predictions:
        """A row for each sensor in each test window and in the last one; on a new recording, in every window."""
        samples, horizon = self.changes.samples, self.changes.horizon
        rows, split = np.arange(len(samples)), np.full(len(samples), "")
        if self.inputs.split is not None:
            rows = np.append(self.parts.test, samples.latest)
            split = self.parts.names(len(samples))[rows]
        output, embeddings = self.apply_to(encoder, rows)
        truth = self.changes.future(rows)
        forecast = self.changes.in_units(as_array(output)).reshape(truth.shape) + self.changes.last(rows)
        # The model's output has six digits, so further ones would be noise, and double the size of the file.
        unit = 10.0 ** (6 - np.floor(np.log10(self.changes.deviation[::horizon, None]))).clip(0, 12)
        forecast = (forecast * unit).round() / unit
        ids, count = samples.ids[rows], len(self.sensors)
        columns = {"id": ids.repeat(count), "sensor": np.tile(self.sensors, len(rows)), "split": split.repeat(count)}
        for step in range(horizon):
            columns[f"label_{step + 1}"] = truth[:, :, step].ravel()
            columns[f"prediction_{step + 1}"] = forecast[:, :, step].ravel()
        return Predictions(pd.DataFrame(columns), ids, embeddings)
