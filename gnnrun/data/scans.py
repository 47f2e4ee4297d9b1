"""Tables of WiFi scans: a column of signal strength for each access point."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from gnnrun.data import cells
from gnnrun.data.downloads import require_files
from gnnrun.data.records import Dataset, Labels, Parts, numbered
from gnnrun.data.sensors import Scans
from gnnrun.data.table import Column, TableOptions
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import read_split
from gnnrun.data.timeline_table import read_positions
from gnnrun.errors import InputError, counted

AXES = (("x", "longitude"), ("y", "latitude"))
PLACES = (("building", "buildingid", "building id"), ("floor",))


@dataclass(kw_only=True)
class ScanTable(TableOptions, Dataset):
    """An access point is any other column whose numbers are all negative, blank or `unheard`. Positions are in
    columns x and y, or longitude and latitude, in metres."""

    path: str
    unheard: float = 100
    ignore: list[Column] = field(default_factory=list)
    positions: str | None = None
    split: Column | None = None
    predicting: bool = False

    def read(self) -> Scans:
        table = read_table(self.path, self, [name for names in AXES for name in names])
        axes, places = (list(filter(None, (table.find(*names) for names in group))) for group in (AXES, PLACES))
        if len(axes) < 2 and not self.predicting:
            raise InputError(f"{table.path.name} needs the columns x and y, with each scan's position in metres.")
        split, named = None if self.predicting else table.chosen(self.split, "dataset.split"), table.find("id")
        others, heard = [*axes, *places, split, named, *map(table.find, self.ignore)], {}
        for column in (column for column in table.columns if column not in others):
            values, bad = cells.try_numbers(table, column)
            values = np.where(values == self.unheard, np.nan, values)
            if bad.mean() < 0.5 and not (values > 0).any() and (np.isnan(values).any() or (values < 0).any()):
                table.refuse(bad, column, "is not a signal strength. Correct it.")
                heard[column] = values.astype(np.float32)
        if not heard:
            raise InputError(
                f"{table.path.name} has no column of strengths in dBm. If a positive number means unheard, set "
                "dataset.unheard."
            )
        sensors = tuple(sorted(heard, key=cells.natural))
        place = table[places[0]] if places else None
        if len(places) == 2:
            place = table[places[0]] + "/" + table[places[1]]
        return Scans(
            ids=numbered(len(table) + 1)[1:] if named is None else cells.ids(table, named).to_numpy(dtype=object),
            strength=np.stack([heard[sensor] for sensor in sensors], axis=1),
            sensors=sensors,
            labels=Labels(np.stack([cells.numbers(table, axis) for axis in axes], axis=1), names=("x", "y"))
            if len(axes) == 2
            else None,
            places=None if place is None else place.to_numpy(dtype=object),
            positions=None if self.predicting else read_positions(self.positions, sensors, self),
            splits=() if split is None else (read_split(table, split),),
            notes=(
                *table.notes,
                f"{table.path.name}: {counted(len(table), 'scan')} of {counted(len(sensors), 'access point')}.",
            ),
        )


@dataclass(kw_only=True)
class UJI(Dataset):
    """UJIIndoorLoc. Its validation file, recorded months later, is the test part."""

    path: str | None = None
    data_dir: str
    predicting: bool = False

    def read(self) -> Scans:
        if self.path is not None:
            return ScanTable(path=self.path, predicting=self.predicting).read()
        folder, source = Path(self.data_dir, "ujiindoorloc"), "https://archive.ics.uci.edu/dataset/310"
        train, test = (
            ScanTable(path=str(require_files(folder, f"{name}Data.csv*", source)[0])).read()
            for name in ("training", "validation")
        )
        assert train.labels and test.labels and train.places is not None and test.places is not None
        rows = np.arange(len(train.ids) + len(test.ids))
        return replace(
            train,
            ids=np.concatenate(["training:" + train.ids, "validation:" + test.ids]),
            strength=np.concatenate([train.strength, test.strength]),
            labels=replace(train.labels, values=np.concatenate([train.labels.values, test.labels.values])),
            places=np.concatenate([train.places, test.places]),
            splits=(Parts(rows[: len(train.ids)], rows[:0], rows[len(train.ids) :]),),
            notes=train.notes + test.notes,
        )
