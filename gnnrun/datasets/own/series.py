"""`dataset=series`: the user's table of time and sensor channels."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Links
from gnnrun.data.sensors import Series, stretches
from gnnrun.datasets.own.edges.table import EdgeOptions
from gnnrun.datasets.own.nodes.lookup import locate
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import FilePath, LabelCopies, Layout, Text
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import refuse_doubtful_readings
from gnnrun.tables.features import features_from
from gnnrun.tables.table import Column, Table
from gnnrun.tables.timeline import TimelineTable, read_positions

MOST_SENSORS = 5000
GAP_PERIODS = 1.5


@dataclass(kw_only=True)
class SeriesTable(TimelineTable, Dataset):
    """`sensors` maps each sensor to its columns. With `auto`, names such as `arm_x` that form a full grid are grouped,
    and otherwise, as with `columns`, each column is a sensor."""

    sensors: Literal["auto", "columns"] | dict[str, list[str]] = "auto"
    features: Annotated[list[Column], Text.NAMES] | None = None
    ignore: Annotated[list[Column], Text.NAMES] = field(default_factory=list)
    edges: FilePath | None = None
    positions: FilePath | None = None
    distances: FilePath | None = None
    layout: Layout = "auto"
    label_copies: LabelCopies = "drop"

    def read(self) -> Series:
        table, fields, used = self.timeline()
        groups, channels, notes = self._groups(table, used)
        if len(groups) > MOST_SENSORS:
            raise InputError(f"{table.path.name} has {len(groups):,} sensors, and the limit is {MOST_SENSORS:,}.")
        values = np.empty((len(table), len(groups), len(channels)))
        for sensor, columns in enumerate(groups.values()):
            for channel, column in enumerate(columns):
                values[:, sensor, channel] = cells.numbers(table, column)
                refuse_doubtful_readings(table, column, values[:, sensor, channel])
        sensors = tuple(groups)
        gap = self.gap or GAP_PERIODS * self._period(table, fields["time"], fields["subject"], used)
        stretch = stretches(fields["time"], fields["subject"], gap, np.isnan(values).all((1, 2)))
        notes.append(
            f"{table.path.name}: {counted(len(table), 'row')} in {counted(stretch[-1] + 1, 'unbroken run')}; sensors: "
            f"{listing(sensors, 8)}."
        )
        links = None if self.edges is None else self._links(self.edges, sensors, notes)
        distances = self._distances(sensors, notes)
        fields |= {
            "notes": (*fields["notes"], *notes),
            "inferred_options": fields["inferred_options"]
            | {"sensors": groups, "positions": None, "edges": None, "distances": None},
            "drops_label_copies": self.label_copies == "drop" and not (self.features or isinstance(self.sensors, dict)),
        }
        return Series(
            values=values,
            sensors=sensors,
            channels=channels,
            stretch=stretch,
            positions=read_positions(self.positions, sensors, self),
            links=links,
            distances=distances,
            **fields,
        )

    def _groups(self, table: Table, used: list[str]) -> tuple[dict[str, list[str]], tuple[str, ...], list[str]]:
        if isinstance(self.sensors, dict):
            if self.features is not None and not self.predicting:
                raise InputError("dataset.features has no effect beside a mapping in dataset.sensors. Leave it out.")
            # A new recording may lack sensors that the model does not read.
            present = {sensor: names for sensor, names in self.sensors.items() if all(map(table.find, names))}
            groups = {
                sensor: [table.column(name, f"the sensor {sensor}") for name in names]
                for sensor, names in (present if self.predicting and present else self.sensors).items()
            }
            if (
                len(widths := set(map(len, groups.values()))) != 1
                or not min(widths)
                or set(used) & {name for names in groups.values() for name in names}
            ):
                raise InputError(
                    "Every sensor in dataset.sensors needs the same number of columns, none of them the time or a "
                    "label."
                )
            unused = table.unused([*used, *(name for names in groups.values() for name in names)])
            return groups, tuple(f"channel {number + 1}" for number in range(widths.pop())), unused
        ignored = [table.column(name, "dataset.ignore") for name in self.ignore]
        named = (
            table.columns
            if self.features is None
            else [table.column(name, "dataset.features") for name in self.features]
        )
        if self.features is not None and set(named) & set(used):
            raise InputError("dataset.features must not hold the time, the subject or a label. Take those out.")
        candidates = [column for column in named if column not in used + ignored]
        found = features_from(table, candidates, [], chosen=self.features is not None)
        columns = sorted((column for column, kind in found.kinds().items() if kind == "number"), key=cells.natural)
        words = [column for column, kind in found.kinds().items() if kind in ("category", "date")]
        notes = found.left_out() + table.unused([*used, *candidates])
        if words:
            notes.append(f"Left out {listing(words, 8)}: not numbers.")
        if not columns:
            raise InputError(f"{table.path.name} has no column of numbers. For a log of events, use dataset=events.")
        for pattern in (r"(.+?)[_. /](.+)", r"(.+)[_. /](.+)") if self.sensors == "auto" else ():
            parts = {(match[1], match[2]): column for column in columns if (match := re.fullmatch(pattern, column))}
            sensors, channels = (tuple(dict.fromkeys(key[side] for key in parts)) for side in (0, 1))
            if len(sensors) * len(channels) == len(parts) == len(columns) and min(len(sensors), len(channels)) > 1:
                notes.append(
                    f"Each sensor has the channels {listing(channels, 9)}. For one sensor a column, add "
                    "dataset.sensors=columns."
                )
                return {sensor: [parts[sensor, channel] for channel in channels] for sensor in sensors}, channels, notes
        return {column: [column] for column in columns}, ("value",), notes

    def _period(self, table: Table, time: np.ndarray, subject: np.ndarray | None, used: list[str]) -> float:
        """A clock coarser than the readings repeats its times throughout; a few repeats are a fault."""
        steps = np.diff(time)
        within = np.ones(len(steps), dtype=bool) if subject is None else np.diff(subject) == 0
        repeated = within & (steps == 0)
        in_file_order = (np.diff(table.cells.index)[within] > 0).all()
        if repeated.any() and not (repeated.sum() >= 0.45 * within.sum() and in_file_order):
            table.refuse(
                np.append(False, repeated),
                used[0],
                "is the time of another row too. Keep one, or name the column of subjects with dataset.subject.",
            )
        return float(np.median(steps[within & (steps > 0)])) if (within & (steps > 0)).any() else 1.0

    def _links(self, path: str, sensors: tuple[str, ...], notes: list[str], are_distances: bool = False) -> Links:
        """Adds to `notes` what reading the file did."""
        options = EdgeOptions(edges=path, layout=self.layout, decimal=self.decimal, encoding=self.encoding)
        known = pd.Series(sensors, dtype="str")
        file = options.edge_file(known)
        if file.positional:
            raise InputError(f"{Path(path).name} is a matrix without names. Put the sensors' names in its first row.")
        table, ends = file.edges, options.ends(file.edges)
        if are_distances:
            spare = [column for column in table.columns if column not in (*ends, "column 1")]
            options.weight = table.find("distance", "cost", "weight", *spare) or table.column(3, "the distances")
        index = np.stack([locate(table, column, table[column], known, "the sensors") for column in ends])
        edges = options.read_edges(file, index, len(sensors), list(ends))
        notes += edges.notes
        return edges.links

    def _distances(self, sensors: tuple[str, ...], notes: list[str]) -> np.ndarray | None:
        if self.distances is None:
            return None
        links = self._links(self.distances, sensors, notes, are_distances=True)
        distances = np.full((len(sensors), len(sensors)), np.inf)
        distances[links.index[0], links.index[1]] = distances[links.index[1], links.index[0]] = links.weight
        return distances
