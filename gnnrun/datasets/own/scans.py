"""Tables of WiFi scans: a column of signal strength for each access point."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from gnnrun.data.hashing import row_hashes
from gnnrun.data.records import Dataset, Labels, numbered
from gnnrun.data.sensors import Scans
from gnnrun.errors import InputError, counted
from gnnrun.options import FilePath, LabelCopies, RowOrder, Text
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.splits import NO_SPLIT, find_split, parts_of
from gnnrun.tables.table import Column, TableOptions
from gnnrun.tables.timeline import read_positions

AXES = (("x", "longitude"), ("y", "latitude"))
PLACES = (("building", "buildingid", "building id"), ("floor",))


@dataclass(kw_only=True)
class ScanTable(TableOptions, Dataset):
    """An access point is any other column whose numbers are all negative, blank or `unheard`. Positions are in
    columns x and y, or longitude and latitude, in metres."""

    path: FilePath
    unheard: float = 100
    ignore: Annotated[list[Column], Text.NAMES] = field(default_factory=list)
    positions: FilePath | None = None
    split: Annotated[Column, Text.NAME] | None = None
    row_order: RowOrder = "content"
    label_copies: LabelCopies = "drop"
    predicting: bool = False

    def read(self) -> Scans:
        table = read_table(self.path, self, [name for names in AXES for name in names])
        axes, places = (list(filter(None, (table.find(*names) for names in group))) for group in (AXES, PLACES))
        if len(axes) < 2 and not self.predicting:
            raise InputError(f"{table.path.name} needs the columns x and y, with each scan's position in metres.")
        named = table.find("id")
        ids = numbered(len(table) + 1)[1:] if named is None else cells.ids(table, named).to_numpy(dtype=object)
        used = [*axes, *places, named]
        split = NO_SPLIT if self.predicting else find_split(table, self.split, used)
        ignored = [
            table.find(name) if self.predicting else table.column(name, "dataset.ignore") for name in self.ignore
        ]
        others, heard = [*used, *split.columns, *ignored], {}
        for column in (column for column in table.columns if column not in others):
            values, bad = cells.try_numbers(table, column)
            values = np.where(bad | (values == self.unheard), np.nan, values)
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
        strength = np.stack([heard[sensor] for sensor in sensors], axis=1)
        labels = None
        if len(axes) == 2:
            spots = np.stack([cells.numbers(table.with_numbers_kept(), axis) for axis in axes], axis=1)
            table.refuse(
                np.isnan(spots).sum(1) == 1, axes[0], "has only one of its two coordinates. Give both or none."
            )
            labels = Labels(spots, names=("x", "y"))
        order = np.arange(len(table))
        if self.row_order == "content":
            spot = [] if labels is None else list(labels.values.T)
            order = np.lexsort([row_hashes(strength), *spot, *split.codes])
        return Scans(
            ids=ids[order],
            strength=strength[order],
            sensors=sensors,
            labels=labels and labels.take(order),
            places=None if place is None else place.to_numpy(dtype=object)[order],
            positions=None if self.predicting else read_positions(self.positions, sensors, self),
            splits=tuple(parts_of(codes[order]) for codes in split.codes),
            file_order=np.argsort(order),
            drops_label_copies=self.label_copies == "drop",
            notes=(
                *table.notes,
                f"{table.path.name}: {counted(len(table), 'scan')} of {counted(len(sensors), 'access point')}.",
                *split.notes,
                *table.unused([*used, *split.columns, *sensors]),
            ),
        )
