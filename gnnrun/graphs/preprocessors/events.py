"""Windows of an event log, as graphs of events or of sensors."""

import numpy as np
import pandas as pd
import torch

from gnnrun.data.graph import Graph, Members, Sensors
from gnnrun.data.hashing import row_hashes
from gnnrun.data.records import Fitted
from gnnrun.data.sensors import DAY, Events
from gnnrun.data.splits.split import Split
from gnnrun.errors import InputError, counted, listing
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.graphs.batching.shared import SharedGraph, load_links, save_links
from gnnrun.graphs.builders.builder import GraphChoice, NoEdges
from gnnrun.graphs.builders.events import Behaviour, EventChain
from gnnrun.graphs.preprocessors.windows import Cut, Windows
from gnnrun.graphs.statistics import describe_graph


class EventWindows(Windows):
    """A window is `window` events in a row. Sensors that training never heard from share one last identity."""

    def __init__(self, events: Events, split: Split | None, fitted: Fitted | None, cut: Cut) -> None:
        super().__init__(events, split, fitted, cut)
        self.events = events
        if not fitted:
            numbers = pd.Series(events.number[self.trained]).groupby(events.sensor[self.trained])
            self.fitted |= {
                "sensors": [events.sensors[code] for code in numbers.groups],
                "centre": torch.tensor([*numbers.mean().fillna(0), 0], dtype=torch.float64),
                "scale": torch.tensor([*numbers.std().fillna(0).replace(0, 1), 1], dtype=torch.float64),
            }
        self.names = [*self.fitted["sensors"], "another sensor"]
        known = pd.Index(self.fitted["sensors"]).get_indexer(events.sensors)
        self.sensor = (known % len(self.names))[events.sensor]
        self.number = np.nan_to_num(
            (events.number - self.fitted["centre"].numpy()[self.sensor]) / self.fitted["scale"].numpy()[self.sensor]
        ).clip(-10, 10)
        if (known < 0).any():
            self.notes.append(
                "Sensors with no event in training count as one unknown sensor: "
                f"{listing(np.array(events.sensors)[known < 0])}."
            )

    def row_contents(self) -> np.ndarray:
        return row_hashes(np.column_stack([self.sensor, self.events.state, self.number]))

    def rows_of(self, rows: np.ndarray) -> np.ndarray:
        return self.starts[rows, None] + np.arange(self.events.window)

    def ages(self, events: np.ndarray) -> np.ndarray:
        """How long before the window's end each event came, on a log scale."""
        return _log_time(self.events.time[events[:, -1:]] - self.events.time[events])

    def flat(self, rows: np.ndarray) -> np.ndarray:
        """Each sensor's count, the last sensor, the hour and the duration."""
        events = self.rows_of(rows)
        one_hot = self.sensor[events][:, :, None] == np.arange(len(self.names))
        return np.column_stack(
            [one_hot.sum(1), one_hot[:, -1], self.events.time[events[:, -1]] % DAY // 3600, self.ages(events)[:, 0]]
        )

    def describe(self) -> dict[str, str]:
        sizes = f"{counted(len(self), 'window')} of {counted(self.events.window, 'event')}"
        return {"samples": sizes} | describe_graph(self.batch(np.array([0])))

    def drawing(self) -> Drawing:
        return Drawing(None, self.node_names(0), None)


class ChainWindows(EventWindows):
    def __init__(self, events: Events, split: Split | None, fitted: Fitted | None, cut: Cut) -> None:
        super().__init__(events, split, fitted, cut)
        self.feature_names = [
            "on or off",
            "value",
            "wait before",
            "age",
            "place in the window",
            "is the last",
            "is one of the last five",
            *self.clock_names,
        ]
        order = np.argsort(self.sensor, kind="stable")
        self.previous = np.full(len(events), -1)  # The same sensor's last event.
        self.previous[order[1:]] = np.where(np.diff(self.sensor[order]) == 0, order[:-1], -1)

    def batch(self, rows: np.ndarray) -> Graph:
        events, width = self.rows_of(rows), self.events.window
        time, place = self.events.time[events], np.broadcast_to(np.arange(width), events.shape)
        columns = [
            self.events.state[events],
            self.number[events],
            _log_time(np.diff(time, prepend=time[:, :1])),
            self.ages(events),
            place / width,
            place == width - 1,
            place >= width - 5,
        ]
        x = np.concatenate([np.stack(columns, 2), self.clock(rows)[:, None].repeat(width, 1)], 2).reshape(
            events.size, -1
        )
        node, back = np.arange(events.size).reshape(events.shape), events - self.previous[events]
        skips = (self.previous[events] >= events[:, :1]) & (back > 1)
        index = np.stack([np.append(node[:, :-1], (node - back)[skips]), np.append(node[:, 1:], node[skips])])
        sensor, time = self.sensor[events].ravel(), time.ravel()
        attr = np.stack([_log_time(time[index[1]] - time[index[0]]), sensor[index[0]] == sensor[index[1]]], 1)
        return Graph(
            x=torch.from_numpy(x).float(),
            edge_index=torch.from_numpy(index),
            edge_attr=torch.from_numpy(attr).float(),
            batch=torch.arange(len(rows)).repeat_interleave(width),
            num_graphs=len(rows),
            members=Members(most_nodes=width),
            sensors=Sensors(torch.from_numpy(sensor), len(self.names)),
        )

    def node_names(self, row: int) -> list[str]:
        events, log = self.rows_of(np.array([row]))[0], self.events
        times = [time.partition("T")[2][:8] or time for time in self.times(events)]
        values = [
            f"{log.number[event]:g}"
            if not np.isnan(log.number[event])
            else ("off", "active", "on")[int(log.state[event]) + 1]
            for event in events
        ]
        return [
            f"{log.sensors[log.sensor[event]]} {value} at {time}"
            for event, value, time in zip(events, values, times, strict=True)
        ]

    def sentence(self, row: int, outcome: str, nodes: list[int]) -> str:
        names = self.node_names(row)
        return f"The model says {outcome} mainly because of {', then '.join(names[node] for node in sorted(nodes))}."


class SensorWindows(EventWindows):
    def __init__(
        self, events: Events, builder: Behaviour | NoEdges, split: Split | None, fitted: Fitted | None, cut: Cut
    ) -> None:
        super().__init__(events, split, fitted, cut)
        count = len(self.names)
        if not fitted:
            rows = self.trained
            links = (
                builder.links(None, None)
                if isinstance(builder, NoEdges)
                else builder.links(self.sensor[rows], events.time[rows], events.number[rows], count - 1)
            )
            self.fitted["links"] = save_links(links)
        self.shared = SharedGraph(load_links(self.fitted["links"]), count, sensors=Sensors(torch.arange(count), count))
        self.feature_names = [
            "share of events",
            "share of the last five",
            "fired",
            "last state",
            "last value",
            "place of the last event",
            "age of the last event",
            "is the last",
            "duration",
            "last wait",
            *self.clock_names,
        ]

    def batch(self, rows: np.ndarray) -> Graph:
        events, width = self.rows_of(rows), self.events.window
        fired, ages = self.sensor[events][:, None] == np.arange(len(self.names))[:, None], self.ages(events)
        last = (fired * np.arange(width)).argmax(2)
        of_last = [
            np.take_along_axis(values, last, 1) for values in (self.events.state[events], self.number[events], ages)
        ]
        own = np.stack(
            [
                3 * fired.mean(2),
                fired[:, :, -5:].mean(2),
                fired.any(2),
                *of_last[:2],
                last / width,
                of_last[2],
                fired[:, :, -1],
            ],
            2,
        )
        common = np.column_stack([ages[:, 0], ages[:, max(-2, -width)], self.clock(rows)])[:, None].repeat(
            len(self.names), 1
        )
        return self.shared.carrying(
            torch.from_numpy(np.concatenate([own * fired.any(2)[:, :, None], common], 2)).float()
        )

    def node_names(self, row: int) -> list[str]:
        return self.names


def event_windows(
    events: Events, builder: GraphChoice, split: Split | None, fitted: Fitted | None, cut: Cut
) -> EventWindows:
    if isinstance(builder, EventChain):
        return ChainWindows(events, split, fitted, cut)
    if isinstance(builder, Behaviour | NoEdges):
        return SensorWindows(events, builder, split, fitted, cut)
    raise InputError("Events take graph=event_chain, behaviour or none.")


def _log_time(seconds: np.ndarray) -> np.ndarray:
    return np.log1p(seconds) / 4
