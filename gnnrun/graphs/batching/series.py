"""Windows of a series, as signals on one shared graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph, Sensors
from gnnrun.data.leaks.hashing import row_hashes
from gnnrun.data.records import Parts
from gnnrun.data.sensors import Series
from gnnrun.errors import counted
from gnnrun.graphs.batching import window_statistics
from gnnrun.graphs.batching.clock import Clock
from gnnrun.graphs.batching.order import in_batches
from gnnrun.graphs.batching.samples import Drawing, Samples
from gnnrun.graphs.batching.shared import SharedGraph
from gnnrun.graphs.batching.windows import Windows
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.nodes import Readings
from gnnrun.graphs.builders.sensors import Similarity

MOST_KEPT_STATISTICS = 50_000_000
READINGS_AT_A_TIME = 500_000


@dataclass(frozen=True, eq=False)
class ScaledSeries:
    """A series with the model's sensors, in its order. The arrays are [time, sensors, channels]."""

    raw: Series
    filled: np.ndarray
    """In the data's units, with the last reading in each blank if the task asks for that."""
    scaled: Tensor
    means: np.ndarray
    """[sensors, channels]: what stands in for any other blank."""
    positions: np.ndarray | None
    """Where the sensors were in training."""


class SeriesSamples(Samples):
    """The scaled readings are stored once, and every window is a view of them.

    With `quantiles`, a node's features are its window's statistics, ranked among those, in place of the readings.
    """

    def __init__(
        self,
        series: ScaledSeries,
        windows: Windows,
        clock: Clock,
        builder: Builder,
        structure: Structure,
        notes: list[str],
        quantiles: Tensor | None = None,
    ) -> None:
        self.series = series
        self.windows = windows
        self.clock = clock
        self.builder = builder
        self.structure = structure
        self.notes = notes
        self.quantiles = quantiles
        self.ids = windows.ids()
        self.labels = windows.labels()

        # [start, steps, sensors, channels]
        self._from_each_row = series.scaled.unfold(0, series.raw.window, 1).permute(0, 3, 1, 2)
        _, num_nodes, steps, num_channels = builder.signals(self._from_each_row[:1], structure).shape
        self._windows_at_a_time = max(1, READINGS_AT_A_TIME // (num_nodes * steps * num_channels))
        if quantiles is None:
            self._sensors = Sensors(torch.arange(num_nodes), num_nodes, steps, num_channels)
            columns = [f"step {step + 1}" for step in range(steps)]
        else:
            self._sensors = Sensors(torch.arange(num_nodes), num_nodes)
            columns = list(window_statistics.NAMES)
        self.shared = self._shared_graph(structure)

        channels = builder.channel_names(series.raw.channels)
        self.feature_names = [f"{channel}, {column}" for column in columns for channel in channels]
        self.feature_names += clock.names

    def batch(self, samples: np.ndarray) -> Graph:
        signals = self._node_features(samples)
        clock = torch.from_numpy(self.clock.at(samples))
        clock_at_each_node = clock[:, None].expand(-1, signals.shape[1], -1)
        return self.shared.carrying(torch.cat([signals, clock_at_each_node], 2))

    def statistics(self, samples: np.ndarray) -> Tensor:
        """[samples, nodes, statistics · channels], not yet ranked."""
        batches = in_batches(samples, self._windows_at_a_time)
        return torch.cat([window_statistics.statistics_of(self._signals(batch)) for batch in batches])

    def plain_features(self, samples: np.ndarray) -> np.ndarray:
        """The readings of one sensor as they are; of more, each channel's mean, deviation, minimum and maximum."""
        readings = self._readings(samples).flatten(2)
        if readings.shape[2] == 1:
            return readings[:, :, 0].numpy()
        return torch.cat([readings.mean(1), readings.std(1, correction=0), *readings.aminmax(dim=1)], 1).numpy()

    def node_names(self, sample: int) -> list[str]:
        return self.structure.names

    def headline(self) -> str:
        series = self.series.raw
        size = f"{counted(series.window, 'step')} and {counted(len(series.sensors), 'sensor')}"
        return f"{counted(len(self), 'window')} of {size}"

    def graph_to_describe(self) -> Graph:
        return self.batch(np.array([0]))

    def contents(self, parts: Parts) -> dict[str, np.ndarray]:
        values = self.series.raw.values
        return self.windows.contents(row_hashes(values.reshape(len(values), -1)))

    def drawing(self) -> Drawing:
        names = self.structure.names
        positions = self.series.positions
        nodes_are_sensors = positions is not None and len(positions) == len(names)
        return Drawing(None, names, positions if nodes_are_sensors else None)

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        if not isinstance(self.builder, Similarity):
            return None
        rows = self.windows.training_rows
        rows = rows[: max(2, int(share * len(rows)))]
        readings = Readings.at(rows, self.series.raw, self.series.scaled[rows].numpy())
        return self._shared_graph(self.builder.fit(readings, self.structure.names)).instead_of

    def _node_features(self, samples: np.ndarray) -> Tensor:
        if self.quantiles is None:
            return self._signals(samples).flatten(2)
        if len(self) * self.quantiles[..., 0].numel() > MOST_KEPT_STATISTICS:
            return self._ranked_statistics(samples)
        return self._kept_statistics[samples]

    @cached_property
    def _kept_statistics(self) -> Tensor:
        """They take longer to work out than a training step does."""
        batches = in_batches(np.arange(len(self)), self._windows_at_a_time)
        return torch.cat([self._ranked_statistics(batch) for batch in batches])

    def _ranked_statistics(self, samples: np.ndarray) -> Tensor:
        assert self.quantiles is not None
        return window_statistics.ranked(self.statistics(samples), self.quantiles)

    def _signals(self, samples: np.ndarray) -> Tensor:
        return self.builder.signals(self._readings(samples), self.structure)

    def _readings(self, samples: np.ndarray) -> Tensor:
        return self._from_each_row[self.windows.starts[samples]]

    def _shared_graph(self, structure: Structure) -> SharedGraph:
        return SharedGraph(replace(self.builder.build(structure), sensors=self._sensors))
