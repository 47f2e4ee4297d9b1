"""Builders for event logs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from gnnrun.data.records import Links
from gnnrun.data.sensors import DAY
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, no_links
from gnnrun.graphs.builders.nodes import EventsInWindows, ReportingSensors
from gnnrun.graphs.builders.strongest import strongest
from gnnrun.options import Count

SLOTS_A_DAY = 12


@dataclass(frozen=True, kw_only=True)
class EventChain(Builder[EventsInWindows]):
    """GNN-XAR: a node for each event, joined to the next event and to its own sensor's next event.

    With `super_nodes`, each sensor that reports in the window has one more node, which all of its events feed.
    `EventNodes` adds those.
    """

    super_nodes: bool = True

    takes = (EventsInWindows,)

    def links(self, nodes: EventsInWindows) -> Links:
        steps_back = nodes.steps_back
        node = np.arange(steps_back.size).reshape(steps_back.shape)
        skips = steps_back > 1  # One step back is the chain itself.
        source = np.append(node[:, :-1], (node - steps_back)[skips])
        target = np.append(node[:, 1:], node[skips])
        return Links(np.stack([source, target]), directed=True)


@dataclass(frozen=True, kw_only=True)
class Behaviour(Builder[ReportingSensors]):
    """Know Thy Neighbors: a node for each sensor, joined to the `k` that behave most like it in training.

    That is the cosine similarity of how often they report, their usual wait, range of values and daily rhythm.
    With `similarity=learned`, as in the paper, no edges are fitted here: the model trains `SimilarIdentities`.
    """

    k: Count = 5
    similarity: Literal["habits", "learned"] = "habits"

    takes = (ReportingSensors,)

    def links(self, nodes: ReportingSensors) -> Links:
        if self.similarity == "learned":
            if nodes.num_sensors < 2:
                raise InputError("graph.similarity=learned needs two or more sensors. Use graph=event_chain.")
            return no_links()
        habits = _habits(nodes)
        traits = np.nan_to_num(np.column_stack([habits, _daily_rhythm(nodes)]))
        traits = (traits - traits.mean(0)) / traits.std(0).clip(1e-9)
        traits[:, habits.shape[1] :] *= SLOTS_A_DAY**-0.5  # The whole rhythm counts as much as one habit.
        traits /= np.linalg.norm(traits, axis=1, keepdims=True).clip(1e-9)
        return strongest((1 + traits @ traits.T) / 2, self.k)


def _habits(nodes: ReportingSensors) -> np.ndarray:
    """[sensors, 4], on log scales."""
    events = pd.DataFrame({"time": nodes.time, "number": nodes.number}).groupby(nodes.sensor)
    waits = np.log1p(events["time"].diff().abs()).groupby(nodes.sensor)
    value_range = events["number"].max() - events["number"].min()
    return np.column_stack([np.log(events.size()), waits.median(), waits.std(), np.log1p(value_range)])


def _daily_rhythm(nodes: ReportingSensors) -> np.ndarray:
    """[sensors, slots]: the share of each sensor's events in each part of the day."""
    slot = (nodes.time % DAY // (DAY // SLOTS_A_DAY)).astype(int)
    counts = np.zeros((nodes.num_sensors, SLOTS_A_DAY))
    np.add.at(counts, (nodes.sensor, slot), 1)
    return counts / counts.sum(1, keepdims=True)
