"""Public recordings in their publishers' formats. Each takes a `path` to another recording in the same format."""

import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Labels, Links
from gnnrun.data.sensors import Series, stretches
from gnnrun.datasets.download.fetching import Source, fetch, require_files
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, FilePath
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.table import TableOptions
from gnnrun.tables.timeline import read_positions

UNITS = ("torso", "right_arm", "left_arm", "right_leg", "left_leg")
CHANNELS = tuple(f"{kind}_{axis}" for kind in ("acc", "gyro", "mag") for axis in "xyz")
ACTIVITIES = (
    "sitting", "standing", "lying on back", "lying on side", "stairs up", "stairs down", "still in a lift",
    "moving in a lift", "walking", "flat treadmill", "inclined treadmill", "running", "stepper", "cross trainer",
    "horizontal bike", "vertical bike", "rowing", "jumping", "basketball",
)  # fmt: skip
SEGMENT = re.compile(r"a(\d\d)/p(\d+)/s(\d+)\.txt$")


@dataclass(kw_only=True)
class DSADS(Dataset):
    """Daily and Sports Activities: files `aNN/pN/sNN.txt`, loose or zipped. Rows of zeros pad some files and hint at
    the class, so they count as a gap."""

    path: FilePath | None = None
    window: Count = 100
    stride: Count = 25
    data_dir: FilePath

    def read(self) -> Series:
        source = Path(self.path or Path(self.data_dir, "dsads"))
        files = (
            {(1, 0, 1): source.read_bytes()} if source.suffix == ".txt" and source.is_file() else self._segments(source)
        )
        blocks = []
        for key in (keys := sorted(files)):
            try:
                blocks.append(
                    np.array(files[key].replace(b",", b" ").split(), dtype=np.float32).reshape(
                        -1, len(UNITS), len(CHANNELS)
                    )
                )
            except ValueError as error:
                raise InputError(
                    f"{source}: subject {key[0]}, activity {key[1]}, segment {key[2]} must be rows of 45 numbers."
                ) from error
        values = np.concatenate(blocks)
        subject, activity, segment = np.repeat(keys, [len(block) for block in blocks], axis=0).T
        file = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        padding = ~values.any((1, 2))
        values[padding] = np.nan
        time = 300.0 * activity + 5 * segment + (np.arange(len(file)) - np.searchsorted(file, file)) / 25
        names, subject = np.unique(subject, return_inverse=True)
        return Series(
            values=values,
            sensors=UNITS,
            channels=CHANNELS,
            time=time,
            dated=False,
            stretch=stretches(time, file, np.inf, padding),
            subject=subject,
            subjects=tuple(map(str, names)),
            labels=Labels(activity - 1, ACTIVITIES, metric="accuracy"),
            window=self.window,
            stride=self.stride,
            notes=(f"Left out {counted(int(padding.sum()), 'row')} of zero padding.",) * bool(padding.any()),
        )

    def _segments(self, source: Path) -> dict[tuple[int, int, int], bytes]:
        """By subject, activity and segment."""
        found = {path.as_posix(): path.read_bytes() for path in source.rglob("s*.txt")}
        for path in [source] if source.is_file() else source.glob("*.zip"):
            try:
                with zipfile.ZipFile(path) as archive:
                    found |= {name: archive.read(name) for name in archive.namelist() if SEGMENT.search(name)}
            except zipfile.BadZipFile as error:
                raise InputError(f"{path} is damaged ({error}). Get it again.") from error
        files = {
            (int(match[2]), int(match[1]), int(match[3])): text
            for name, text in found.items()
            if (match := SEGMENT.search(name))
        }
        if not files:
            require_files(source, "data/a01/p1/s01.txt", "https://archive.ics.uci.edu/dataset/256")
        return files


@dataclass(kw_only=True)
class Refit(Dataset):
    """REFIT at one minute: `Time`, `Aggregate` and a column for each appliance. An aggregate of 0 is an outage."""

    house: Count = 2
    path: FilePath | None = None
    window: Count = 121
    stride: Count = 2
    data_dir: FilePath

    def read(self) -> Series:
        source = "https://github.com/adrienpetralia/DeviceScope (one file a month)"
        paths = (
            [Path(self.path)]
            if self.path
            else require_files(Path(self.data_dir, "refit-1min"), f"REFIT_House{self.house}_*", source)
        )
        months = []
        for table in (read_table(path, TableOptions(), ["Time", "Aggregate"]) for path in paths):
            time, total = table.column("Time", "the time"), table.column("Aggregate", "the meter")
            columns = {name: cells.numbers(table, name) for name in table.columns if name not in (time, total)}
            months.append(
                pd.DataFrame({"total": cells.numbers(table, total)} | columns, index=cells.seconds(table, time))
            )
        rows = pd.concat(months).sort_index()
        total, time = rows.pop("total").replace(0, np.nan).to_numpy(), rows.index.to_numpy()
        return Series(
            values=total[:, None, None],
            sensors=("Aggregate",),
            time=time,
            dated=True,
            stretch=stretches(time, None, 1.5 * np.median(np.diff(time)), np.isnan(total)),
            labels=Labels(rows.to_numpy(), names=tuple(rows.columns)) if len(rows.columns) else None,
            window=self.window,
            stride=self.stride,
            notes=(f"Left out {counted(int(np.isnan(total).sum()), 'row')} of outage.",),
        )


@dataclass(kw_only=True)
class LosLoop(Dataset):
    """Speeds every five minutes from midnight on 1 March 2012, which another `path` is also taken to start at."""

    path: FilePath | None = None
    window: Count = 12
    stride: Count = 1
    data_dir: FilePath
    url = "https://raw.githubusercontent.com/lehaifeng/T-GCN/master/data/"

    def read(self) -> Series:
        folder, links, positions = Path(self.data_dir, "los-loop"), None, None
        if self.path is None:
            fetch(folder, [Source(self.url, ["los_speed.csv", "los_adj.csv"])])
        table = read_table(
            self.path or folder / "los_speed.csv",
            TableOptions(header=True),
        )
        sensors = tuple(table.columns)
        if self.path is None:
            weights = np.triu(np.loadtxt(folder / "los_adj.csv", delimiter=","), 1)
            links = Links(np.stack(weights.nonzero()), weight=weights[weights.nonzero()])
            places = folder / "graph_sensor_locations.csv"
            positions = read_positions(str(places) if places.exists() else None, sensors, TableOptions())
        return Series(
            values=np.stack([cells.numbers(table, sensor) for sensor in sensors], axis=1)[:, :, None],
            sensors=sensors,
            channels=("speed",),
            time=pd.Timestamp("2012-03-01", tz="UTC").timestamp() + 300.0 * np.arange(len(table)),
            dated=True,
            stretch=np.zeros(len(table), dtype=int),
            links=links,
            positions=positions,
            window=self.window,
            stride=self.stride,
        )
