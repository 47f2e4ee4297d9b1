"""Windows of a series, as signals on one shared graph."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.graph import Graph
from gnnrun.data.hashing import row_hashes
from gnnrun.data.label_copies import label_copies, note_on_copies
from gnnrun.data.records import Fitted, RawColumns
from gnnrun.data.sensors import Series
from gnnrun.data.splits.split import Split
from gnnrun.errors import InputError, counted, listing
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.graphs.builders.builder import Given, GraphChoice, NoEdges
from gnnrun.graphs.builders.sensors import FromRecord, SensorBuilder, Similarity
from gnnrun.graphs.preprocessors.windows import Cut, Windows
from gnnrun.graphs.statistics import describe_graph


class SeriesWindows(Windows):
    """The scaled readings are stored once, and `windows` is a view of them."""

    def __init__(
        self, series: Series, builder: GraphChoice, split: Split | None, fitted: Fitted | None, cut: Cut
    ) -> None:
        if fitted and "period" not in fitted:
            raise InputError("The model was trained on features of another form.")
        if isinstance(builder, Given) and series.links is None and not fitted:
            raise InputError(
                "These sensors come with no edges. Use graph=similarity, learned, proximity or body, or give "
                "dataset.edges=FILE."
            )
        builder = FromRecord(builder) if isinstance(builder, Given | NoEdges) else builder
        if not isinstance(builder, SensorBuilder):
            raise InputError(
                "A series takes graph=given, none, proximity, similarity, body, learned, spatiotemporal or markov."
            )
        super().__init__(series, split, fitted, cut)
        if split is not None and cut == Cut():
            self.label_copies = self._label_copies(series)
        if not fitted:
            series = self._with_inputs_only(series, cut)
            self.fitted["copies"] = list(self.label_copies)
        self.notes += note_on_copies(self.fitted.get("copies", []))
        self.series, self.builder = series, builder
        self.values = series.values if not fitted else self._aligned(series)
        self.filled = self.values if cut.fill == "mean" else _carried_forward(self.values, series.subject)
        features = ArrayFeatures(self.filled.reshape(len(series), -1))
        if not fitted:
            self.fitted |= {
                "sensors": list(series.sensors),
                "period": self._period(),
                "scaling": features.fit(self.trained),
            }
        self.readings = features.transform(self.fitted["scaling"]).view(self.values.shape)
        if not fitted:
            self.fitted["structure"] = self._fit_structure(self.trained)
            self.fitted["positions"] = None if series.positions is None else torch.from_numpy(series.positions)
        self.windows = self.readings.unfold(0, series.window, 1).permute(0, 3, 1, 2)
        self.shared = builder.build(self.fitted["structure"], series.window, len(series.channels))
        single = self.shared.single.sensors
        assert single is not None
        channels = series.channels if single.channels == len(series.channels) else ("at this level", "level", "change")
        self.feature_names = [
            f"{channel}, step {step + 1}" for step in range(single.steps) for channel in channels
        ] + self.clock_names
        if blank := int(np.isnan(self.values[~np.isnan(self.values).all((1, 2))]).sum()):
            stand_in = "training mean" if cut.fill == "mean" else "last reading"
            self.notes.append(f"Filled {counted(blank, 'blank reading')} with the sensor's {stand_in}.")

    def batch(self, rows: np.ndarray) -> Graph:
        signals = self.builder.signals(self.windows[self.starts[rows]], self.fitted["structure"])
        clock = torch.from_numpy(self.clock(rows))[:, None].expand(-1, signals.shape[1], -1)
        return self.shared.carrying(torch.cat([signals, clock], 2))

    def flat(self, rows: np.ndarray) -> np.ndarray:
        """The readings of one sensor as they are; of more, each channel's mean, deviation, minimum and maximum."""
        windows = self.windows[self.starts[rows]].flatten(2)
        summaries = (
            [windows[:, :, 0]]
            if windows.shape[2] == 1
            else [windows.mean(1), windows.std(1, correction=0), *windows.aminmax(dim=1)]
        )
        return torch.cat(summaries, 1).numpy()

    def node_names(self, row: int) -> list[str]:
        return self.fitted["structure"]["names"]

    def describe(self) -> dict[str, str]:
        sizes = (
            f"{counted(len(self), 'window')} of {counted(self.series.window, 'step')} and "
            f"{counted(self.values.shape[1], 'sensor')}"
        )
        return {"samples": sizes} | describe_graph(self.batch(np.array([0])))

    def drawing(self) -> Drawing:
        names, positions = self.node_names(0), self.fitted["positions"]
        return Drawing(
            None, names, positions.numpy() if positions is not None and len(positions) == len(names) else None
        )

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        if not isinstance(self.builder, Similarity):
            return None
        fitted = self._fit_structure(self.trained[: max(2, int(share * len(self.trained)))])
        return self.builder.build(fitted, self.series.window, len(self.series.channels)).instead_of

    def row_contents(self) -> np.ndarray:
        return row_hashes(self.values.reshape(len(self.values), -1))

    def _label_copies(self, series: Series) -> list[str]:
        """The sensors with a channel that copies the label."""
        if not series.drops_label_copies or series.labels is None:
            return []
        names = [sensor for sensor in series.sensors for _ in series.channels]
        raw = RawColumns(names, series.values.reshape(len(series), -1), np.ones(len(names), dtype=bool))
        return list(dict.fromkeys(label_copies(raw, series.labels, self.trained, are_readings=True)))

    def _with_inputs_only(self, series: Series, cut: Cut) -> Series:
        sensors = [name for name in cut.sensors or series.sensors if name not in self.label_copies]
        if not sensors:
            raise InputError(
                f"Every sensor copies the label: {listing(self.label_copies)}. Add other readings, or, if these are "
                "known before the label is, dataset.label_copies=keep."
            )
        return series.only(sensors)

    def _fit_structure(self, rows: np.ndarray) -> Fitted:
        rows = rows[~np.isnan(self.values[rows]).all((1, 2))]
        follows = (np.diff(rows) == 1) & (np.diff(self.series.stretch[rows]) == 0)
        return self.builder.fit(self.series, self.readings[rows].numpy(), follows)

    def _period(self) -> float:
        steps = np.diff(self.series.time[self.trained if hasattr(self, "trained") else slice(None)])
        return float(np.median(steps[steps > 0])) if (steps > 0).any() else 1.0

    def _aligned(self, series: Series) -> np.ndarray:
        if missing := [name for name in self.fitted["sensors"] if name not in series.sensors]:
            raise InputError(
                "The model was trained on sensors that this recording lacks, or has only some columns of: "
                f"{listing(missing)}."
            )
        if not 0.8 < self._period() / self.fitted["period"] < 1.25:
            raise InputError(
                f"This recording has a row every {self._period():g}, and training had one every "
                f"{self.fitted['period']:g}. Resample it or, if only its times are read differently, set dataset.dates."
            )
        return series.values[:, [series.sensors.index(name) for name in self.fitted["sensors"]]]


def _carried_forward(values: np.ndarray, subject: np.ndarray | None) -> np.ndarray:
    """[time, sensors, channels], with each blank replaced by the subject's last reading, if there was one."""
    if not np.isnan(values).any():
        return values
    rows = pd.DataFrame(values.reshape(len(values), -1))
    filled = rows.ffill() if subject is None else rows.groupby(subject).ffill()
    return filled.to_numpy().reshape(values.shape)
