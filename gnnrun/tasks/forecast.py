"""Forecasting every sensor several steps ahead."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import Fitted
from gnnrun.errors import InputError
from gnnrun.graphs.sensor_builders import Markov
from gnnrun.graphs.series_windows import SeriesWindows
from gnnrun.graphs.windows import Cut
from gnnrun.models.aggregation import two_layers
from gnnrun.models.encoder import Encoder
from gnnrun.models.pooling import Pooled, pool
from gnnrun.options import Count, Natural
from gnnrun.tasks.objectives import as_array
from gnnrun.tasks.regression import Regress
from gnnrun.tasks.sample_task import SampleTask
from gnnrun.tasks.task import Inputs, Metrics, Predictions


class Changes(Regress):
    """Outputs [windows, sensors · horizon] are changes from the last reading, on one scale for all sensors. Targets are
    read from the series when they are needed. The trivial output, zero, repeats the last value."""

    def __init__(
        self, samples: SeriesWindows, channel: int, horizon: int, fitted: Fitted, device: torch.device
    ) -> None:
        self.labels, self.fitted, self.device, self.samples, self.horizon = None, fitted, device, samples, horizon
        self.values = np.pad(samples.values[:, :, channel], ((0, horizon), (0, 0)), constant_values=np.nan)
        self.fill = samples.fitted["scaling"]["fill"].numpy().reshape(samples.values.shape[1:])[:, channel]
        self.mean, self.deviation, self.width = 0, fitted["deviation"], self.values.shape[1] * horizon
        steps = sorted({horizon // 4, horizon // 2, horizon} - {0}) if horizon > 1 else []
        self.score, self.shown = "mae", ("mae", *(f"mae/step_{step}" for step in steps))

    def last(self, rows: np.ndarray) -> np.ndarray:
        values = self.values[self.samples.at[rows]]
        return np.where(np.isnan(values), self.fill, values)[:, :, None]

    def future(self, rows: np.ndarray) -> np.ndarray:
        """[windows, sensors, horizon], NaN beyond the window's stretch."""
        at, stretch = self.samples.at[rows, None], self.samples.series.stretch
        ahead = at + 1 + np.arange(self.horizon)
        same = stretch[ahead.clip(max=len(stretch) - 1)] == stretch[at]
        return np.where(same[:, :, None], self.values[ahead], np.nan).transpose(0, 2, 1)

    def changes(self, rows: np.ndarray) -> np.ndarray:
        return (self.future(rows) - self.last(rows)).reshape(len(rows), -1)

    def targets(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(self.changes(rows) / self.deviation).float().to(self.device)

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
    """Forecasts one `channel`, counted from 0, and trains on the absolute error."""

    plots = ("forecast",)

    def __init__(self, inputs: Inputs, *, horizon: Count = 12, channel: Natural = 0, **samples: Any) -> None:
        super().__init__(inputs, Cut(horizon=horizon), **samples)
        if not isinstance(self.samples, SeriesWindows) or isinstance(inputs.builder, Markov):
            raise InputError("task=forecast needs a series whose sensors are the nodes, such as dataset=series.")
        if self.reference != "none":
            raise InputError("task=forecast has the last value as its baseline. Leave task.reference out.")
        if channel >= self.samples.values.shape[2]:
            raise InputError(
                f"task.channel={channel}: the sensors have {self.samples.values.shape[2]} channels, counted from 0."
            )
        if "objective" not in self.fitted:
            self.fitted["objective"] = {
                "deviation": float(np.nanstd(self.samples.values[self.samples.trained, :, channel])) or 1.0
            }
        self.changes = Changes(self.samples, channel, horizon, self.fitted["objective"], inputs.device)
        self.use(self.changes)
        self.sensors = self.samples.fitted["sensors"]
        instants = self.graph.most_nodes // len(self.sensors)
        self.head = nn.Sequential(nn.ReLU(), two_layers(instants * inputs.width, inputs.width, horizon))

    def read_out(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Pooled]:
        by_sensor = rows.view(graph.num_graphs, -1, len(self.sensors), rows.shape[1]).transpose(1, 2).flatten(2)
        return self.head(by_sensor).flatten(1), Pooled(pool(rows.detach(), graph, "mean"))

    def predict(self, encoder: Encoder) -> Predictions:
        """A row for each sensor in each test window or, on a new recording, in every window up to its very end."""
        rows = np.arange(len(self.samples)) if self.inputs.split is None else self.parts.test
        output, embeddings = self.apply_to(encoder, rows)
        truth = self.changes.future(rows)
        ids = self.samples.ids[rows]
        forecast = self.changes.in_units(as_array(output)).reshape(truth.shape) + self.changes.last(rows)
        columns = {
            "id": ids.repeat(len(self.sensors)),
            "sensor": np.tile(self.sensors, len(rows)),
            "split": "test" * bool(self.inputs.split),
        }
        for step in range(self.changes.horizon):
            columns |= {
                f"{name}_{step + 1}": values[:, :, step].ravel().astype(np.float32)
                for name, values in (("label", truth), ("prediction", forecast))
            }
        return Predictions(pd.DataFrame(columns), ids, embeddings)
