"""`dataset=series`: the user's table of readings, with a row for each time and a column for each channel."""

import itertools
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

import numpy as np

from gnnrun.data.records import Dataset
from gnnrun.data.sensors import Series, stretches
from gnnrun.datasets.own.sensors.columns import SensorColumns, found_sensors, mapped_sensors
from gnnrun.datasets.own.sensors.links import read_distances, read_sensor_links
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import ClassOrder, Count, LabelCopies, Layout, Positive
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import refuse_doubtful_readings
from gnnrun.tables.labels import LabelSpec, LabelType
from gnnrun.tables.positions import read_positions
from gnnrun.tables.spelling import (
    Blanks,
    Column,
    ColumnOption,
    ColumnsOption,
    Decimal,
    LabelOption,
    Spelling,
    TrainedColumns,
    TrainedFormats,
)
from gnnrun.tables.table import Table, TableOption, TableSource
from gnnrun.tables.timeline import TimelineRows, TimelineSpec, read_timeline
from gnnrun.tables.times import Dates

Sensors = Literal["auto", "columns"] | dict[str, list[str]]

MOST_SENSORS = 5000
GAP_IN_PERIODS = 1.5
COARSE_CLOCK_SHARE = 0.45
"""A clock that is coarser than the readings repeats at least about half of its times."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesSpec:
    """`timeline` has the source of the readings. The other fields are the options of `SeriesTable`."""

    timeline: TimelineSpec
    sensors: Sensors = "auto"
    features: list[Column] | None = None
    ignore: list[Column] = field(default_factory=list)
    window: int = 30
    stride: int = 5
    gap: float | None = None
    positions: TableSource | None = None
    distances: TableSource | None = None
    edges: TableSource | None = None
    layout: Layout = "auto"
    label_copies: LabelCopies = "drop"


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesTable(Dataset):
    """A model sees `window` rows at a time, and a new window starts every `stride` rows.

    `sensors` maps each sensor to its columns. With `auto`, names such as `arm_x` that form a full grid are grouped.
    Otherwise, as with `columns`, each column is a sensor. `positions`, `distances` and `edges` are further tables,
    from which a graph of the sensors can be built.
    """

    path: TableOption
    time: ColumnOption | None = None
    dates: Dates = "auto"
    subject: ColumnOption | None = None
    label: LabelOption | None = None
    label_type: LabelType = "auto"
    split: ColumnOption | None = None
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None
    sensors: Sensors = "auto"
    features: ColumnsOption | None = None
    ignore: ColumnsOption = field(default_factory=list)
    positions: TableOption | None = None
    distances: TableOption | None = None
    edges: TableOption | None = None
    layout: Layout = "auto"
    label_copies: LabelCopies = "drop"
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    missing_labels: Blanks | None = None
    class_order: ClassOrder = "training"
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)
    trained_formats: TrainedFormats = field(default_factory=dict)
    training_files: ClassVar = ("positions", "distances", "edges")

    def read(self) -> Series:
        return read_series(self.spec(self.path))

    def spec(self, source: TableSource) -> SeriesSpec:
        """These options, for reading `source`."""
        return SeriesSpec(
            timeline=self._timeline_spec(source),
            sensors=self.sensors,
            features=self.features,
            ignore=self.ignore,
            window=self.window,
            stride=self.stride,
            gap=self.gap,
            positions=self.positions,
            distances=self.distances,
            edges=self.edges,
            layout=self.layout,
            label_copies=self.label_copies,
        )

    def _timeline_spec(self, source: TableSource) -> TimelineSpec:
        return TimelineSpec(
            source=source,
            spelling=Spelling(
                header=self.header,
                encoding=self.encoding,
                decimal=self.decimal,
                day_first=self.day_first,
                missing=self.missing,
                trained_columns=self.trained_columns,
                trained_formats=self.trained_formats,
            ),
            labels=LabelSpec(
                label=self.label,
                label_type=self.label_type,
                missing_labels=self.missing_labels,
                class_order=self.class_order,
                predicting=self.predicting,
            ),
            time=self.time,
            dates=self.dates,
            subject=self.subject,
            split=self.split,
            predicting=self.predicting,
        )


def read_series(spec: SeriesSpec) -> Series:
    rows = read_timeline(spec.timeline)
    columns = _sensor_columns(rows, spec)
    sensors = tuple(columns.by_sensor)
    values = _readings(rows.table, columns)
    gap = GAP_IN_PERIODS * _period(rows) if spec.gap is None else spec.gap
    stretch = stretches(rows.time, rows.subject, gap, broken=np.isnan(values).all(axis=(1, 2)))
    summary = (
        f"{rows.table.name}: {counted(len(values), 'row')} in {counted(stretch[-1] + 1, 'unbroken run')}; sensors: "
        f"{listing(sensors, 8)}."
    )
    are_chosen_by_user = bool(spec.features) or isinstance(spec.sensors, dict)
    series = Series(
        time=rows.time,
        dated=rows.dated,
        subject=rows.subject,
        subjects=rows.subjects,
        labels=rows.labels.labels,
        label_problem=rows.labels.problem,
        splits=rows.splits,
        values=values,
        sensors=sensors,
        channels=columns.channels,
        stretch=stretch,
        window=spec.window,
        stride=spec.stride,
        notes=(*rows.notes, *columns.notes, summary),
        inferred_options=_inferred_options(rows, columns),
        drops_label_copies=spec.label_copies == "drop" and not are_chosen_by_user,
    )
    return _with_sensor_tables(series, spec)


def _sensor_columns(rows: TimelineRows, spec: SeriesSpec) -> SensorColumns:
    table = rows.table
    predicting = spec.timeline.predicting
    if isinstance(spec.sensors, dict):
        if spec.features is not None and not predicting:
            raise InputError("dataset.features has no effect beside a mapping in dataset.sensors. Leave it out.")
        columns = mapped_sensors(table, spec.sensors, rows.used_columns, predicting)
    else:
        group_by_name = spec.sensors == "auto"
        columns = found_sensors(table, spec.features, spec.ignore, rows.used_columns, group_by_name)
    num_sensors = len(columns.by_sensor)
    if num_sensors > MOST_SENSORS:
        raise InputError(f"{table.name} has {num_sensors:,} sensors, and the limit is {MOST_SENSORS:,}.")
    return columns


def _readings(table: Table, columns: SensorColumns) -> np.ndarray:
    """[time, sensors, channels], NaN where blank."""
    values = np.empty((len(table), len(columns.by_sensor), len(columns.channels)))
    for sensor, sensor_columns in enumerate(columns.by_sensor.values()):
        for channel, column in enumerate(sensor_columns):
            readings = cells.numbers(table, column)
            refuse_doubtful_readings(table, column, readings)
            values[:, sensor, channel] = readings
    return values


def _period(rows: TimelineRows) -> float:
    """The usual time from one row to the next.

    A clock that is coarser than the readings repeats its times throughout, and then the file gives the order. A few
    repeats are a fault.
    """
    steps = np.diff(rows.time)
    same_subject = np.ones(len(steps), dtype=bool) if rows.subject is None else np.diff(rows.subject) == 0
    is_repeat = same_subject & (steps == 0)
    is_in_file_order = (np.diff(rows.table.lines)[same_subject] > 0).all()
    has_coarse_clock = is_in_file_order and is_repeat.sum() >= COARSE_CLOCK_SHARE * same_subject.sum()
    if is_repeat.any() and not has_coarse_clock:
        time_column = rows.used_columns[0]
        problem = "is the time of another row too. Keep one, or name the column of subjects with dataset.subject."
        if len(rows.table.parts) > 1 and rows.subject is None:
            problem += " If each file is of one subject, add dataset.subject=file."
        rows.table.refuse(np.append(False, is_repeat), time_column, problem)
    waits = steps[same_subject & (steps > 0)]
    return float(np.median(waits)) if len(waits) else 1.0


def _inferred_options(rows: TimelineRows, columns: SensorColumns) -> dict[str, object]:
    """A new recording is read with the same sensors. It needs no tables about them, since their graph is saved."""
    return {
        **rows.inferred_options,
        "sensors": columns.by_sensor,
        "trained_formats": rows.formats_with(itertools.chain.from_iterable(columns.by_sensor.values())),
        "positions": None,
        "edges": None,
        "distances": None,
    }


def _with_sensor_tables(series: Series, spec: SeriesSpec) -> Series:
    """Adds what the tables of edges, distances and positions say."""
    spelling = spec.timeline.spelling
    if spec.edges is not None:
        links, notes = read_sensor_links(spec.edges, series.sensors, spelling, spec.layout)
        series = replace(series, links=links, notes=(*series.notes, *notes))
    if spec.distances is not None:
        distances, notes = read_distances(spec.distances, series.sensors, spelling, spec.layout)
        series = replace(series, distances=distances, notes=(*series.notes, *notes))
    if spec.positions is not None:
        series = replace(series, positions=read_positions(spec.positions, series.sensors, spelling))
    return series
