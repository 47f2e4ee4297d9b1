"""`dataset=scans`: the user's table of WiFi scans, with a column of signal strength for each access point."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from gnnrun.data.leaks.hashing import row_hashes
from gnnrun.data.records import Dataset, Labels, numbered
from gnnrun.data.sensors import Scans
from gnnrun.errors import InputError, counted
from gnnrun.options import LabelCopies, RowOrder
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.positions import read_positions
from gnnrun.tables.spelling import (
    Blanks,
    Column,
    ColumnOption,
    ColumnsOption,
    Decimal,
    Spelling,
    TrainedColumns,
    TrainedFormats,
    found_columns,
)
from gnnrun.tables.splits import NO_SPLIT, SplitColumns, find_split, parts_of
from gnnrun.tables.table import Table, TableOption, TableSource

USUAL_X = ("x", "longitude")
USUAL_Y = ("y", "latitude")
USUAL_BUILDINGS = ("building", "buildingid", "building id")
USUAL_FLOORS = ("floor",)


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanSpec:
    """The fields after `spelling` are the options of `ScanTable`."""

    source: TableSource
    spelling: Spelling = field(default_factory=Spelling)
    unheard: float = 100
    ignore: list[Column] = field(default_factory=list)
    positions: TableSource | None = None
    split: Column | None = None
    row_order: RowOrder = "content"
    label_copies: LabelCopies = "drop"
    predicting: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class ScanTable(Dataset):
    """Where a scan was taken is in the columns x and y, or longitude and latitude, in metres.

    An access point is any other column whose numbers are all negative, blank or `unheard`. `positions` is a table of
    where the access points are.
    """

    path: TableOption
    unheard: float = 100
    ignore: ColumnsOption = field(default_factory=list)
    positions: TableOption | None = None
    split: ColumnOption | None = None
    row_order: RowOrder = "content"
    label_copies: LabelCopies = "drop"
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    predicting: bool = False
    trained_formats: TrainedFormats = field(default_factory=dict)
    training_files: ClassVar = ("positions",)

    def read(self) -> Scans:
        return read_scans(self.spec(self.path))

    def spec(self, source: TableSource) -> ScanSpec:
        """These options, for reading `source`."""
        return ScanSpec(
            source=source,
            spelling=Spelling(
                header=self.header,
                encoding=self.encoding,
                decimal=self.decimal,
                day_first=self.day_first,
                missing=self.missing,
                trained_formats=self.trained_formats,
            ),
            unheard=self.unheard,
            ignore=self.ignore,
            positions=self.positions,
            split=self.split,
            row_order=self.row_order,
            label_copies=self.label_copies,
            predicting=self.predicting,
        )


def read_scans(spec: ScanSpec) -> Scans:
    table = read_table(spec.source, spec.spelling, [*USUAL_X, *USUAL_Y])
    axes = _find_each(table, USUAL_X, USUAL_Y)
    if len(axes) < 2 and not spec.predicting:
        raise InputError(f"{table.name} needs the columns x and y, with each scan's position in metres.")
    place_columns = _find_each(table, USUAL_BUILDINGS, USUAL_FLOORS)
    id_column = table.find("id")
    ids = _ids(table, id_column)
    used = [*axes, *place_columns, id_column]
    split = NO_SPLIT if spec.predicting else find_split(table, spec.split, used)
    used += split.columns

    sensors, strength = _access_points(table, {*used, *_ignored_columns(table, spec)}, spec.unheard)
    summary = f"{table.name}: {counted(len(table), 'scan')} of {counted(len(sensors), 'access point')}."
    scans = Scans(
        ids=ids,
        strength=strength,
        sensors=sensors,
        labels=_coordinates(table, axes) if len(axes) == 2 else None,
        places=_places(table, place_columns),
        drops_label_copies=spec.label_copies == "drop",
        notes=(*table.notes, summary, *split.notes, *table.unused([*used, *sensors])),
        inferred_options={
            "trained_columns": _found_columns(table),
            "trained_formats": cells.formats_of(table, numbers=[*sensors, *axes]),
        },
    )
    if spec.positions is not None and not spec.predicting:
        scans = replace(scans, positions=read_positions(spec.positions, sensors, spec.spelling))
    return _ordered_and_split(scans, split, spec.row_order)


def _find_each(table: Table, *usual_names: tuple[str, ...]) -> list[str]:
    """A column for each group of names, skipping the groups that match none."""
    found = [table.find(*names) for names in usual_names]
    return [column for column in found if column is not None]


def _found_columns(table: Table) -> TrainedColumns:
    return found_columns(
        id=table.find("id"),
        x=table.find(*USUAL_X),
        y=table.find(*USUAL_Y),
        building=table.find(*USUAL_BUILDINGS),
        floor=table.find(*USUAL_FLOORS),
    )


def _ids(table: Table, id_column: str | None) -> np.ndarray:
    """Without a column for them, the scans are numbered from 1."""
    if id_column is None:
        return numbered(len(table) + 1)[1:]
    return cells.ids(table, id_column).to_numpy(dtype=object)


def _ignored_columns(table: Table, spec: ScanSpec) -> list[str]:
    if spec.predicting:  # New scans need not have the columns that the model never saw.
        return table.find_each(spec.ignore)
    return [table.column(name, "dataset.ignore") for name in spec.ignore]


def _access_points(table: Table, taken: Collection[str | None], unheard: float) -> tuple[tuple[str, ...], np.ndarray]:
    """The columns that hold signal strengths, and their values: float32 [scans, access points], NaN where unheard."""
    strength_of = {}
    for column in table.columns:
        if column in taken:
            continue
        values, bad = cells.try_numbers(table, column)
        values = np.where(bad | (values == unheard), np.nan, values)
        is_mostly_numbers = bad.mean() < 0.5
        if is_mostly_numbers and _could_be_dbm(values):
            table.refuse(bad, column, "is not a signal strength. Correct it.")
            strength_of[column] = values.astype(np.float32)
    if not strength_of:
        raise InputError(
            f"{table.name} has no column of strengths in dBm. If a positive number means unheard, set dataset.unheard."
        )
    sensors = tuple(sorted(strength_of, key=cells.natural))
    return sensors, np.stack([strength_of[sensor] for sensor in sensors], axis=1)


def _could_be_dbm(values: np.ndarray) -> bool:
    """A strength is never positive, and a column of nothing but zeros is something else."""
    return not (values > 0).any() and not (values == 0).all()


def _coordinates(table: Table, axes: list[str]) -> Labels:
    coordinates = np.stack([cells.numbers(table.with_numbers_kept(), axis) for axis in axes], axis=1)
    is_half_given = np.isnan(coordinates).sum(axis=1) == 1
    table.refuse(is_half_given, axes[0], "has only one of its two coordinates. Give both or none.")
    return Labels(coordinates, names=("x", "y"))


def _places(table: Table, columns: list[str]) -> np.ndarray | None:
    """Each scan's building and floor, joined by a slash if the table has both."""
    if not columns:
        return None
    places = table[columns[0]]
    if len(columns) == 2:
        places = places + "/" + table[columns[1]]
    return places.to_numpy(dtype=object)


def _ordered_and_split(scans: Scans, split: SplitColumns, row_order: RowOrder) -> Scans:
    """`scans` and `split` follow the file. In the order of their content, shuffling the file changes no result."""
    order = np.arange(len(scans.ids))
    if row_order == "content":
        coordinates = [] if scans.labels is None else list(scans.labels.values.T)
        order = np.lexsort([row_hashes(scans.strength), *coordinates, *split.codes])
    return replace(
        scans,
        ids=scans.ids[order],
        strength=scans.strength[order],
        labels=None if scans.labels is None else scans.labels.take(order),
        places=None if scans.places is None else scans.places[order],
        splits=tuple(parts_of(codes[order]) for codes in split.codes),
        file_order=np.argsort(order),
    )
