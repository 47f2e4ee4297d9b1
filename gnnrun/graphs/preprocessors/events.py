"""From an event log to windows of events."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.sensors import Events
from gnnrun.errors import InputError, listing
from gnnrun.graphs.batching import clock
from gnnrun.graphs.batching.events import EventNodes, EventSamples, ScaledEvents, SensorNodes
from gnnrun.graphs.batching.windows import Windows
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.events import EventChain
from gnnrun.graphs.builders.nodes import EventsInWindows, ReportingSensors
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor

ANOTHER_SENSOR = "another sensor"
"""Sensors that training never heard from share this last identity."""
MOST_DEVIATIONS = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class EventState:
    kind: Literal["events"] = "events"
    sensors: list[str]
    centre: Tensor
    scale: Tensor
    """Of the numbers that each sensor reports, with a last entry for any other sensor."""
    reads_clock: bool
    structure: Structure | None
    """The graph of sensors, unless the nodes are events."""
    label_copies: tuple[str, ...] = ()


class EventPreprocessor(Preprocessor[EventState]):
    node_kinds = (EventsInWindows, ReportingSensors)
    builder_choices = "Events take graph=event_chain, behaviour or none."

    @classmethod
    def fit(cls, events: Events, builder: Builder, windows: Windows) -> "EventPreprocessor":
        """On the training rows of `windows`."""
        rows = windows.training_rows
        numbers = pd.Series(events.number[rows]).groupby(events.sensor[rows])
        state = EventState(
            sensors=[events.sensors[code] for code in numbers.groups],
            centre=torch.tensor([*numbers.mean().fillna(0), 0], dtype=torch.float64),
            scale=torch.tensor([*numbers.std().fillna(0).replace(0, 1), 1], dtype=torch.float64),
            reads_clock=clock.is_of_use(windows),
            structure=None,
        )
        if ReportingSensors in builder.takes:
            log = _scaled(events, state)
            nodes = ReportingSensors(
                num_sensors=len(state.sensors),
                sensor=log.sensor[rows],
                time=events.time[rows],
                number=events.number[rows],
            )
            state = replace(state, structure=builder.fit(nodes, log.sensor_names))
        return cls(builder, state)

    def transform(self, events: Events, windows: Windows) -> EventSamples:
        state = self.state
        time_of_day = clock.Clock(windows, state.reads_clock)
        log = _scaled(events, state)
        unknown = [name for name in events.sensors if name not in state.sensors]
        notes = []
        if unknown:
            notes.append(f"Sensors with no event in training count as one unknown sensor: {listing(unknown)}.")
        if isinstance(self.builder, EventChain):
            return EventNodes(log, windows, time_of_day, notes, self.builder)
        if state.structure is None:
            raise InputError("The model was trained on chains of events. Use graph=event_chain.")
        return SensorNodes(log, windows, time_of_day, notes, self.builder.build(state.structure))


def _scaled(events: Events, state: EventState) -> ScaledEvents:
    names = [*state.sensors, ANOTHER_SENSOR]
    trained_code = pd.Index(state.sensors).get_indexer(events.sensors)
    sensor = np.where(trained_code >= 0, trained_code, len(state.sensors))[events.sensor]
    number = (events.number - state.centre.numpy()[sensor]) / state.scale.numpy()[sensor]
    return ScaledEvents(events, names, sensor, np.nan_to_num(number).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS))
