"""Windows of an event log, as graphs of events or of sensors. A window is a number of events in a row."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from gnnrun.data.graph import Graph, Members, Sensors
from gnnrun.data.leaks.hashing import row_hashes
from gnnrun.data.records import Parts
from gnnrun.data.sensors import DAY, Events
from gnnrun.errors import counted
from gnnrun.graphs.batching import super_nodes
from gnnrun.graphs.batching.clock import Clock
from gnnrun.graphs.batching.samples import Drawing, Samples
from gnnrun.graphs.batching.shared import SharedGraph
from gnnrun.graphs.batching.windows import Windows, times_as_text
from gnnrun.graphs.builders.events import EventChain
from gnnrun.graphs.builders.nodes import EventsInWindows

RECENT = 5
"""How many events count as the last few."""
STATE_NAMES = {-1: "off", 0: "active", 1: "on"}


@dataclass(frozen=True, eq=False)
class ScaledEvents:
    """A log in the model's terms. The arrays have an entry for each event."""

    raw: Events
    sensor_names: list[str]
    """Those of training, and a last one for any other sensor."""
    sensor: np.ndarray
    number: np.ndarray


class EventSamples(Samples):
    """What both kinds of graph have in common."""

    def __init__(self, log: ScaledEvents, windows: Windows, clock: Clock, notes: list[str]) -> None:
        self.log = log
        self.windows = windows
        self.clock = clock
        self.notes = notes
        self.ids = windows.ids()
        self.labels = windows.labels()

    def plain_features(self, samples: np.ndarray) -> np.ndarray:
        """Each sensor's count, the last sensor, the hour and the duration."""
        events = self._events(samples)
        one_hot = self.log.sensor[events][:, :, None] == np.arange(len(self.log.sensor_names))
        hour = self.log.raw.time[events[:, -1]] % DAY // 3600
        return np.column_stack([one_hot.sum(1), one_hot[:, -1], hour, self._ages(events)[:, 0]])

    def headline(self) -> str:
        return f"{counted(len(self), 'window')} of {counted(self.log.raw.window, 'event')}"

    def graph_to_describe(self) -> Graph:
        return self.batch(np.array([0]))

    def contents(self, parts: Parts) -> dict[str, np.ndarray]:
        log = self.log
        return self.windows.contents(row_hashes(np.column_stack([log.sensor, log.raw.state, log.number])))

    def drawing(self) -> Drawing:
        return Drawing(None, self.node_names(0))

    def _events(self, samples: np.ndarray) -> np.ndarray:
        """[windows, events]: rows of the log."""
        return self.windows.starts[samples, None] + np.arange(self.log.raw.window)

    def _ages(self, events: np.ndarray) -> np.ndarray:
        """How long before the window's end each event came."""
        time = self.log.raw.time
        return _on_log_scale(time[events[:, -1:]] - time[events])


class EventNodes(EventSamples):
    """A node for each event of the window, and then any super-nodes."""

    FEATURES = (
        "on or off",
        "value",
        "wait before",
        "age",
        "place in the window",
        "is the last",
        "is one of the last five",
    )

    def __init__(
        self, log: ScaledEvents, windows: Windows, clock: Clock, notes: list[str], builder: EventChain
    ) -> None:
        super().__init__(log, windows, clock, notes)
        self.builder = builder
        self.feature_names = [*self.FEATURES, *clock.names]
        if builder.super_nodes:
            self.feature_names += super_nodes.FEATURES
        self._previous = _previous_of_same_sensor(log.sensor)

    def batch(self, samples: np.ndarray) -> Graph:
        events = self._events(samples)
        width = events.shape[1]
        previous = self._previous[events]
        steps_back = np.where(previous >= events[:, :1], events - previous, 0)
        edge_index = self.builder.links(EventsInWindows(steps_back=steps_back)).index

        rows = events.ravel()
        chains = Graph(
            x=torch.from_numpy(self._features(samples, events)).float(),
            edge_index=torch.from_numpy(edge_index),
            edge_attr=self._edge_features(*rows[edge_index]),
            batch=torch.arange(len(samples)).repeat_interleave(width),
            num_graphs=len(samples),
            members=Members(most_nodes=width),
            sensors=Sensors(torch.from_numpy(self.log.sensor[rows]), len(self.log.sensor_names)),
        )
        if not self.builder.super_nodes:
            return chains
        last_event = super_nodes.last_of_own_sensor(self.log.sensor[events])
        edge_attr = self._edge_features(rows, rows[last_event])
        return super_nodes.with_super_nodes(chains, torch.from_numpy(last_event), edge_attr)

    def node_names(self, sample: int) -> list[str]:
        """Such as `kitchen door on at 07:15:02`. A super-node has the name of its sensor."""
        log = self.log.raw
        events = self._events(np.array([sample]))[0]
        names = []
        for event, time in zip(events, times_as_text(log, events), strict=True):
            value = STATE_NAMES[int(log.state[event])] if np.isnan(log.number[event]) else f"{log.number[event]:g}"
            time_of_day = time.partition("T")[2][:8] if "T" in time else time
            names.append(f"{log.sensors[log.sensor[event]]} {value} at {time_of_day}")
        if self.builder.super_nodes:
            sensor = self.log.sensor[events]
            last_events = np.unique(super_nodes.last_of_own_sensor(sensor[None]))
            names += [self.log.sensor_names[code] for code in sensor[last_events]]
        return names

    def sentence(self, sample: int, outcome: str, ranked_nodes: list[int], top: int) -> str:
        """Of the `top` nodes it names the events. A super-node has no time, and is named only if there is no event."""
        names = self.node_names(sample)
        events = sorted(node for node in ranked_nodes[:top] if node < self.log.raw.window)
        story = ", then ".join(names[event] for event in events) or names[ranked_nodes[0]]
        return f"The model says {outcome} mainly because of {story}."

    def _edge_features(self, source: np.ndarray, target: np.ndarray) -> torch.Tensor:
        """[edges, 2]: the wait between these rows of the log, and whether they are of one sensor."""
        wait = self.log.raw.time[target] - self.log.raw.time[source]
        is_same_sensor = self.log.sensor[source] == self.log.sensor[target]
        return torch.from_numpy(np.stack([_on_log_scale(wait), is_same_sensor], 1)).float()

    def _features(self, samples: np.ndarray, events: np.ndarray) -> np.ndarray:
        """[windows · events, features], in the order of `FEATURES` and then the clock."""
        width = events.shape[1]
        time = self.log.raw.time[events]
        place = np.broadcast_to(np.arange(width), events.shape)
        columns = [
            self.log.raw.state[events],
            self.log.number[events],
            _on_log_scale(np.diff(time, prepend=time[:, :1])),
            self._ages(events),
            place / width,
            place == width - 1,
            place >= width - RECENT,
        ]
        clock = self.clock.at(samples)[:, None].repeat(width, 1)
        return np.concatenate([np.stack(columns, 2), clock], 2).reshape(events.size, -1)


class SensorNodes(EventSamples):
    """A node for each sensor, which sums up what that sensor did in the window."""

    OWN_FEATURES = (
        "share of events",
        "share of the last five",
        "fired",
        "last state",
        "last value",
        "place of the last event",
        "age of the last event",
        "is the last",
    )
    WINDOW_FEATURES = ("duration", "last wait")

    def __init__(self, log: ScaledEvents, windows: Windows, clock: Clock, notes: list[str], graph: Graph) -> None:
        super().__init__(log, windows, clock, notes)
        self.shared = SharedGraph(replace(graph, sensors=Sensors(torch.arange(graph.num_nodes), graph.num_nodes)))
        self.feature_names = [*self.OWN_FEATURES, *self.WINDOW_FEATURES, *clock.names]

    def batch(self, samples: np.ndarray) -> Graph:
        events = self._events(samples)
        ages = self._ages(events)
        last_but_one = max(events.shape[1] - 2, 0)
        last_wait = ages[:, last_but_one]
        of_window = np.column_stack([ages[:, 0], last_wait, self.clock.at(samples)])
        at_each_node = of_window[:, None].repeat(len(self.log.sensor_names), 1)
        signals = np.concatenate([self._own_features(events, ages), at_each_node], 2)
        return self.shared.carrying(torch.from_numpy(signals).float())

    def node_names(self, sample: int) -> list[str]:
        return self.log.sensor_names

    def _own_features(self, events: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """[windows, sensors, features], in the order of `OWN_FEATURES`. A silent sensor has zeros."""
        width = events.shape[1]
        sensors = np.arange(len(self.log.sensor_names))
        fired = self.log.sensor[events][:, None] == sensors[:, None]  # [windows, sensors, events]
        ever_fired = fired.any(2)
        last = (fired * np.arange(width)).argmax(2)
        columns = [
            3 * fired.mean(2),
            fired[:, :, -RECENT:].mean(2),
            ever_fired,
            np.take_along_axis(self.log.raw.state[events], last, 1),
            np.take_along_axis(self.log.number[events], last, 1),
            last / width,
            np.take_along_axis(ages, last, 1),
            fired[:, :, -1],
        ]
        return np.stack(columns, 2) * ever_fired[:, :, None]


def _previous_of_same_sensor(sensor: np.ndarray) -> np.ndarray:
    """For each event, the row of its sensor's last one before it, or −1."""
    order = np.argsort(sensor, kind="stable")
    previous = np.full(len(sensor), -1)
    previous[order[1:]] = np.where(np.diff(sensor[order]) == 0, order[:-1], -1)
    return previous


def _on_log_scale(seconds: np.ndarray) -> np.ndarray:
    return np.log1p(seconds) / 4
