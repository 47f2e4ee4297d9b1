"""Forecasts by boosting. One model serves all sensors and steps, and a row is one sensor at one step after a window."""

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.order import in_batches
from gnnrun.graphs.batching.series import SeriesSamples
from gnnrun.tasks.boosting.matrices import edge_content
from gnnrun.tasks.boosting.neighbours import averagings
from gnnrun.tasks.boosting.rival import Columns, Outputs, Rival
from gnnrun.tasks.boosting.samples import periods
from gnnrun.tasks.boosting.trees import Examples, Plan, fit_trees, loss_for_error
from gnnrun.tasks.objectives.changes import Changes
from gnnrun.tasks.objectives.supervision import Supervision

MOST_ROWS = {"train": 150_000, "val": 50_000}
MOST_ROUNDS = 100
"""Every tree is asked about every sensor and step of every test window, which takes longer than growing it."""
ROWS_AT_A_TIME = 100_000
MOST_LAGS = 32
MOST_OTHER_CHANNELS = 8
MOST_NEIGHBOUR_LAGS = 8


class ForecastRival(Rival):
    def __init__(self, samples: SeriesSamples, channel: int, supervision: Supervision) -> None:
        super().__init__(supervision)
        assert isinstance(supervision.objective, Changes)
        self.objective = supervision.objective
        self.samples = samples
        self.channel = channel
        self.graph = _among_sensors(samples)
        self.has_features = True
        self.has_edges = self.graph.num_edges > 0

    def content(self, with_graph: bool) -> object:
        samples = self.samples
        series = samples.series
        clock = samples.clock.at(np.arange(len(samples)))
        own = [series.scaled.numpy(), series.raw.window, self.channel, samples.windows.starts, clock]
        return [own, edge_content(self.graph)] if with_graph else own

    def columns(self) -> "ForecastColumns":
        return ForecastColumns(self)

    def fit(self, columns: Columns, with_graph: bool) -> Outputs:
        """A forecast has no threshold to fit, so the validation part needs no outputs."""
        train, val = (self._examples(columns, part, with_graph) for part in ("train", "val"))
        width = self.objective.width
        test = np.zeros((len(self.supervision.parts.test), width), dtype=np.float32)
        if len(train.y):
            plan = Plan.of(train, trees_a_round=1, most_rounds=MOST_ROUNDS)
            trees = fit_trees(loss_for_error(self.objective.score), train, val, plan)
            for windows in in_batches(np.arange(len(test)), max(1, ROWS_AT_A_TIME // width)):
                rows = np.arange(windows[0] * width, (windows[-1] + 1) * width)
                test[windows] = trees.predict(columns.at("test", rows, with_graph)).reshape(-1, width)
        return {"val": test[:0], "test": test}

    def test_groups(self, most: int) -> np.ndarray:
        return periods(self.samples.windows, self.supervision.parts.test)

    def _examples(self, columns: Columns, part: str, with_graph: bool) -> Examples:
        """Rows drawn from all over the part, without those whose reading is blank."""
        windows = self.supervision.parts[part]
        width = self.objective.width
        num_rows = len(windows) * width
        rng = np.random.default_rng(0)
        drawn = np.sort(rng.choice(num_rows, min(num_rows, MOST_ROWS[part]), replace=False))
        windows_at_a_time = max(1, ROWS_AT_A_TIME // width)
        batch_starts = np.flatnonzero(np.diff(drawn // (width * windows_at_a_time))) + 1
        x = []
        y = []
        for rows in np.split(drawn, batch_starts):
            places, place_of_row = np.unique(rows // width, return_inverse=True)
            targets = self.objective.targets(self.supervision.truth[windows[places]]).numpy()
            x.append(columns.at(part, rows, with_graph))
            y.append(targets[place_of_row, rows % width])
        examples = Examples(np.concatenate(x), np.concatenate(y))
        return examples.take(~np.isnan(examples.y))


class ForecastColumns:
    """Trees cannot subtract, so earlier readings and the neighbours' are given as differences from the last reading."""

    def __init__(self, rival: ForecastRival) -> None:
        samples = rival.samples
        self._rival = rival
        self._scaled = samples.series.scaled.numpy()
        self._averagings = averagings(rival.graph)
        self._lags = _lags(samples.series.raw.window, MOST_LAGS)
        channels = np.arange(self._scaled.shape[2])
        self._other_channels = channels[channels != rival.channel][:MOST_OTHER_CHANNELS]
        # These tell the sensors apart, whatever they are called.
        usual_change = rival.objective.state.unit.numpy()
        self._of_sensor = np.stack([samples.series.means[:, rival.channel], usual_change], axis=1)

    def at(self, part: str, rows: np.ndarray, with_graph: bool) -> np.ndarray:
        """`rows` count through the part's windows, then their sensors, then the steps ahead."""
        objective = self._rival.objective
        samples = self._rival.samples
        places, window = np.unique(rows // objective.width, return_inverse=True)
        sensor, step = np.divmod(rows % objective.width, objective.horizon)
        windows = self._rival.supervision.parts[part][places]

        ends = samples.windows.label_rows[windows]
        readings = self._scaled[:, :, self._rival.channel][ends[:, None] - self._lags]
        readings = readings.transpose(2, 0, 1)  # [sensors, windows, lags]
        others = self._scaled[ends][:, :, self._other_channels].transpose(1, 0, 2)
        blocks = [readings[:, :, :1], _changes(readings), others]
        if with_graph:
            blocks += self._of_neighbours(readings)
        of_windows = np.concatenate(blocks, axis=2)[sensor, window]
        clock = samples.clock.at(windows)[window]
        return np.concatenate([step[:, None], self._of_sensor[sensor], clock, of_windows], axis=1, dtype=np.float32)

    def _of_neighbours(self, readings: np.ndarray) -> list[np.ndarray]:
        blocks = []
        for averaging in self._averagings:
            means = readings[:, :, _lags(readings.shape[2], MOST_NEIGHBOUR_LAGS)]
            for _ in range(2):
                means = (averaging @ means.reshape(len(means), -1)).reshape(means.shape)
                blocks += [means[:, :, :1], means[:, :, :1] - readings[:, :, :1], _changes(means)]
        return blocks


def _changes(readings: np.ndarray) -> np.ndarray:
    return readings[:, :, 1:] - readings[:, :, :1]


def _lags(window: int, most: int) -> np.ndarray:
    """How far back to look: half of them at the latest steps, and the others spread over the rest of the window."""
    if window <= most:
        return np.arange(window)
    half = most // 2
    return np.concatenate([np.arange(half), np.linspace(half, window - 1, half).round().astype(int)])


def _among_sensors(samples: SeriesSamples) -> Graph:
    """With `graph=spatiotemporal`, a sensor has a node for each of several instants."""
    single = samples.shared.single
    num_sensors = samples.series.scaled.shape[1]
    edge_index = single.edge_index % num_sensors
    return Graph(torch.empty(num_sensors, 0), edge_index, single.edge_weight, undirected=single.undirected)
