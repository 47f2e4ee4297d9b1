"""Public recordings in their publishers' formats. Each takes a `path` to another recording in the same format.

`window` and `stride` are as for `dataset=series`.
"""

import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Labels, Links
from gnnrun.data.sensors import Series, stretches
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source, fetch, require_files
from gnnrun.datasets.own.sensors.series import GAP_IN_PERIODS
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, FilePath
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.positions import read_positions
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import TableOption, TableSource

DSADS_PUBLISHER = "https://archive.ics.uci.edu/dataset/256"
DSADS_UNITS = ("torso", "right_arm", "left_arm", "right_leg", "left_leg")
DSADS_CHANNELS = ("acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z", "mag_x", "mag_y", "mag_z")
DSADS_ACTIVITIES = (
    "sitting", "standing", "lying on back", "lying on side", "stairs up", "stairs down", "still in a lift",
    "moving in a lift", "walking", "flat treadmill", "inclined treadmill", "running", "stepper", "cross trainer",
    "horizontal bike", "vertical bike", "rowing", "jumping", "basketball",
)  # fmt: skip
SEGMENT_PATH = re.compile(r"a(?P<activity>\d\d)/p(?P<subject>\d+)/s(?P<number>\d+)\.txt$")
SECONDS_PER_ACTIVITY = 300.0
SECONDS_PER_SEGMENT = 5
ROWS_PER_SECOND = 25

REFIT_PUBLISHER = "https://github.com/adrienpetralia/DeviceScope (one file a month)"

LOS_SPEEDS = "los_speed.csv"
LOS_ADJACENCY = "los_adj.csv"
LOS_POSITIONS = "graph_sensor_locations.csv"
LOS_START = pd.Timestamp("2012-03-01", tz="UTC").timestamp()
LOS_PERIOD_SECONDS = 300.0


class _Segment(NamedTuple):
    """Which five seconds of DSADS a file holds. All three count from 1."""

    subject: int
    activity: int
    number: int


UNLABELLED_SEGMENT = _Segment(subject=1, activity=0, number=1)


@dataclass(frozen=True, kw_only=True)
class DSADS(Dataset):
    """Daily and Sports Activities: files `aNN/pN/sNN.txt`, loose or zipped, or one such file without a label.

    Rows of zeros pad some files and hint at the class, so they count as a gap.
    """

    path: FilePath | None = None
    window: Count = 100
    stride: Count = 25
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "dsads")

    @cached
    def read(self) -> Series:
        source = Path(self.path) if self.path else self.folder
        values, segments, sizes = _read_segments(source)
        subject, activity, number = np.repeat(segments, sizes, axis=0).T
        segment_of_row = np.repeat(np.arange(len(segments)), sizes)
        row_in_segment = np.concatenate([np.arange(size) for size in sizes])
        time = SECONDS_PER_ACTIVITY * activity + SECONDS_PER_SEGMENT * number + row_in_segment / ROWS_PER_SECOND

        is_padding = ~values.any(axis=(1, 2))
        values[is_padding] = np.nan
        notes = []
        if is_padding.any():
            notes.append(f"Left out {counted(int(is_padding.sum()), 'row')} of zero padding.")
        subject_numbers, subject_codes = np.unique(subject, return_inverse=True)
        return Series(
            values=values,
            sensors=DSADS_UNITS,
            channels=DSADS_CHANNELS,
            time=time,
            dated=False,
            stretch=stretches(time, segment_of_row, np.inf, is_padding),  # No window spans two files.
            subject=subject_codes,
            subjects=tuple(map(str, subject_numbers)),
            labels=Labels(activity - 1, DSADS_ACTIVITIES, metric="accuracy"),
            window=self.window,
            stride=self.stride,
            notes=tuple(notes),
        )


def _read_segments(source: Path) -> tuple[np.ndarray, list[_Segment], list[int]]:
    """The readings [rows, units, channels] of all segments in order, those segments, and their numbers of rows."""
    contents = _segment_files(source)
    segments = sorted(contents)
    blocks = [_parse_segment(contents[segment], segment, source) for segment in segments]
    return np.concatenate(blocks), segments, [len(block) for block in blocks]


def _segment_files(source: Path) -> dict[_Segment, bytes]:
    if source.suffix == ".txt" and source.is_file():
        return {UNLABELLED_SEGMENT: source.read_bytes()}
    by_path = {path.as_posix(): path.read_bytes() for path in source.rglob("s*.txt")}
    archives = [source] if source.is_file() else source.glob("*.zip")
    for archive in archives:
        by_path.update(_zipped_segment_files(archive))

    by_segment = {}
    for path, content in by_path.items():
        match = SEGMENT_PATH.search(path)
        if match is not None:
            by_segment[_Segment(int(match["subject"]), int(match["activity"]), int(match["number"]))] = content
    if not by_segment:
        require_files(source, "data/a01/p1/s01.txt", DSADS_PUBLISHER)  # Raises, and says where to get them.
    return by_segment


def _zipped_segment_files(path: Path) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {name: archive.read(name) for name in archive.namelist() if SEGMENT_PATH.search(name)}
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is damaged ({error}). Get it again.") from error


def _parse_segment(content: bytes, segment: _Segment, source: Path) -> np.ndarray:
    try:
        numbers = np.array(content.replace(b",", b" ").split(), dtype=np.float32)
        return numbers.reshape(-1, len(DSADS_UNITS), len(DSADS_CHANNELS))
    except ValueError as error:
        raise InputError(
            f"{source}: subject {segment.subject}, activity {segment.activity}, segment {segment.number} must be rows "
            "of 45 numbers."
        ) from error


@dataclass(frozen=True, kw_only=True)
class Refit(Dataset):
    """A house's use of power by the minute: `Time`, the main meter `Aggregate`, and a column for each appliance.

    The appliances are the labels. An aggregate of 0 is an outage of the meter.
    """

    house: Count = 2
    path: TableOption | None = None
    window: Count = 121
    stride: Count = 2
    data_dir: FilePath

    def read(self) -> Series:
        readings = pd.concat([_read_refit_month(month) for month in self._months()]).sort_index()
        time = readings.index.to_numpy()
        total = readings["total"].replace(0, np.nan).to_numpy()
        is_outage = np.isnan(total)
        appliances = readings.drop(columns="total")
        labels = None
        if len(appliances.columns):
            labels = Labels(appliances.to_numpy(), names=tuple(appliances.columns))
        return Series(
            values=total[:, None, None],
            sensors=("Aggregate",),
            time=time,
            dated=True,
            stretch=stretches(time, None, GAP_IN_PERIODS * np.median(np.diff(time)), is_outage),
            labels=labels,
            window=self.window,
            stride=self.stride,
            notes=(f"Left out {counted(int(is_outage.sum()), 'row')} of outage.",),
        )

    def _months(self) -> Sequence[TableSource]:
        if self.path is not None:
            return [self.path]
        return require_files(Path(self.data_dir, "refit-1min"), f"REFIT_House{self.house}_*", REFIT_PUBLISHER)


def _read_refit_month(source: TableSource) -> pd.DataFrame:
    """The main meter as `total`, and the appliances, indexed by seconds since 1970."""
    table = read_table(source, Spelling(), ["Time", "Aggregate"])
    time_column = table.column("Time", "the time")
    total_column = table.column("Aggregate", "the meter")
    appliances = [column for column in table.columns if column not in (time_column, total_column)]
    readings = {"total": cells.numbers(table, total_column)}
    for appliance in appliances:
        readings[appliance] = cells.numbers(table, appliance)
    return pd.DataFrame(readings, index=cells.seconds(table, time_column))


@dataclass(frozen=True, kw_only=True)
class LosLoop(Dataset):
    """Speeds on the roads of Los Angeles, every five minutes, with a column for each sensor.

    The file has no times. It starts at midnight on 1 March 2012, and another `path` is taken to start then too.
    """

    path: TableOption | None = None
    window: Count = 12
    stride: Count = 1
    data_dir: FilePath
    url: ClassVar[str] = "https://raw.githubusercontent.com/lehaifeng/T-GCN/master/data/"

    def read(self) -> Series:
        if self.path is not None:
            return self._read_speeds(self.path)
        folder = Path(self.data_dir, "los-loop")
        fetch(folder, [Source(self.url, [LOS_SPEEDS, LOS_ADJACENCY])])
        speeds = self._read_speeds(folder / LOS_SPEEDS)
        positions = None
        if (folder / LOS_POSITIONS).exists():
            positions = read_positions(folder / LOS_POSITIONS, speeds.sensors, Spelling())
        return replace(speeds, links=_read_adjacency(folder / LOS_ADJACENCY), positions=positions)

    def _read_speeds(self, source: TableSource) -> Series:
        table = read_table(source, Spelling(header=True))
        speeds = np.stack([cells.numbers(table, sensor) for sensor in table.columns], axis=1)
        return Series(
            values=speeds[:, :, None],
            sensors=tuple(table.columns),
            channels=("speed",),
            time=LOS_START + LOS_PERIOD_SECONDS * np.arange(len(table)),
            dated=True,
            stretch=np.zeros(len(table), dtype=int),
            window=self.window,
            stride=self.stride,
        )


def _read_adjacency(path: Path) -> Links:
    """The links of a symmetric matrix of weights, without its diagonal."""
    upper_triangle = np.triu(np.loadtxt(path, delimiter=","), k=1)
    source, target = upper_triangle.nonzero()
    return Links(np.stack([source, target]), weight=upper_triangle[source, target])
