"""From a series to windows of scaled readings, on a graph of its sensors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.states import ArrayState
from gnnrun.data.leaks.label_copies import note_on_copies
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, counted, listing
from gnnrun.graphs.batching import clock, window_statistics
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.batching.series import ScaledSeries, SeriesSamples
from gnnrun.graphs.batching.windows import Windows
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.nodes import Readings
from gnnrun.graphs.builders.sensors import Similarity
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor

WindowFeatures = Literal["readings", "statistics"]
MOST_WINDOWS_FOR_QUANTILES = 2000


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesState:
    kind: Literal["series"] = "series"
    sensors: list[str]
    positions: Tensor | None
    period: float
    """The usual time from one row to the next."""
    scaling: ArrayState
    """With a column for each channel of each sensor."""
    reads_clock: bool
    structure: Structure
    label_copies: list[str]
    quantiles: Tensor | None = None
    """[nodes, features, quantiles], if the model reads each window's statistics in place of its readings."""

    @property
    def window_features(self) -> WindowFeatures:
        return "readings" if self.quantiles is None else "statistics"


class SeriesPreprocessor(Preprocessor[SeriesState]):
    node_kinds = (Readings,)
    builder_choices = (
        "A series takes graph=given, none, proximity, similarity, body, learned, spatiotemporal or markov."
    )

    @classmethod
    def fit(
        cls, series: Series, builder: Builder, windows: Windows, sensors: Sequence[str], label_copies: Sequence[str]
    ) -> "SeriesPreprocessor":
        """On the training rows of `windows`. The model will read the `sensors` that are not `label_copies`."""
        cls.require_builder(builder)
        inputs = [name for name in sensors if name not in label_copies]
        if not inputs:
            raise InputError(
                f"Every sensor copies the label: {listing(label_copies)}. Add other readings, or, if these are "
                "known before the label is, dataset.label_copies=keep."
            )
        series = series.only(inputs)
        rows = windows.training_rows
        train = ArrayFeatures(_filled(series, windows)[rows].reshape(len(rows), -1))
        scaling = train.fit(np.arange(len(rows)))
        scaled = train.transform(scaling).view(len(rows), *series.values.shape[1:])
        state = SeriesState(
            sensors=list(series.sensors),
            positions=None if series.positions is None else torch.from_numpy(series.positions),
            period=_period(series, windows),
            scaling=scaling,
            reads_clock=clock.is_of_use(windows),
            structure=builder.fit(Readings.at(rows, series, scaled.numpy()), list(series.sensors)),
            label_copies=list(label_copies),
        )
        return cls(builder, state)

    def with_statistics(self, series: Series, windows: Windows) -> "SeriesPreprocessor":
        """One that sums each window up, and ranks those statistics among the training windows'."""
        train = spread_sample(windows.parts().train, MOST_WINDOWS_FOR_QUANTILES)
        quantiles = window_statistics.quantiles_of(self.transform(series, windows).statistics(train))
        return SeriesPreprocessor(self.builder, replace(self.state, quantiles=quantiles))

    def transform(self, series: Series, windows: Windows) -> SeriesSamples:
        state = self.state
        time_of_day = clock.Clock(windows, state.reads_clock)
        series = self._with_trained_sensors(series)
        self._require_trained_period(_period(series, windows))
        filled = _filled(series, windows)
        scaled = ScaledSeries(
            raw=series,
            filled=filled,
            scaled=ArrayFeatures(filled.reshape(len(series), -1)).transform(state.scaling).view(filled.shape),
            means=state.scaling.fill.numpy().reshape(filled.shape[1:]),
            positions=None if state.positions is None else state.positions.numpy(),
        )
        notes = note_on_copies(state.label_copies) + _notes_on_blanks(series, filled, windows)
        if isinstance(self.builder, Similarity) and len(state.sensors) == 1:
            notes.append("One sensor has no other to be similar to, so the graph has no edges, as with graph=none.")
        return SeriesSamples(scaled, windows, time_of_day, self.builder, state.structure, notes, state.quantiles)

    def _with_trained_sensors(self, series: Series) -> Series:
        sensors = tuple(self.state.sensors)
        if series.sensors == sensors:
            return series
        missing = [name for name in sensors if name not in series.sensors]
        if missing:
            raise InputError(
                "The model was trained on sensors that this recording lacks, or has only some columns of: "
                f"{listing(missing)}."
            )
        values = series.values[:, [series.sensors.index(name) for name in sensors]]
        return replace(series, sensors=sensors, values=values, links=None, positions=None, distances=None)

    def _require_trained_period(self, period: float) -> None:
        if not 0.8 < period / self.state.period < 1.25:
            raise InputError(
                f"This recording has a row every {period:g}, and training had one every {self.state.period:g}. "
                "Resample it or, if only its times are read differently, set dataset.dates."
            )


def _period(series: Series, windows: Windows) -> float:
    """Of the training rows, or of all of a new recording."""
    time = series.time[windows.training_rows] if len(windows.training_rows) else series.time
    steps = np.diff(time)
    return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0


def _filled(series: Series, windows: Windows) -> np.ndarray:
    """The values. If the task asks for it, each blank has the subject's last reading, where there was one."""
    values = series.values
    if windows.cut.fill == "mean" or not np.isnan(values).any():
        return values
    table = pd.DataFrame(values.reshape(len(values), -1))
    filled = table.ffill() if series.subject is None else table.groupby(series.subject).ffill()
    return filled.to_numpy().reshape(values.shape)


def _notes_on_blanks(series: Series, filled: np.ndarray, windows: Windows) -> list[str]:
    is_blank = np.isnan(series.values)
    is_blank[is_blank.all((1, 2))] = False  # A row without any reading is a gap.
    num_by_mean = int(np.count_nonzero(is_blank & np.isnan(filled)))
    num_by_last = int(np.count_nonzero(is_blank)) - num_by_mean
    notes = []
    if num_by_last:
        notes.append(f"Filled {counted(num_by_last, 'blank reading')} with the sensor's last reading.")
    if num_by_mean:
        why = "" if windows.cut.fill == "mean" else ", since it had no reading yet"
        notes.append(f"Filled {counted(num_by_mean, 'blank reading')} with the sensor's training mean{why}.")
    return notes
