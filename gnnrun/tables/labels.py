"""Columns of a table as labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gnnrun.data.records import Labels
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import ClassOrder
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import refuse_doubtful_classes, refuse_doubtful_quantities
from gnnrun.tables.table import MISSING, Blanks, Column, Table, TableOptions

LabelType = Literal["auto", "class", "number"]
USUAL_LABELS = ("label", "class", "y")
MOST_NUMBERED_CLASSES = 20


@dataclass(kw_only=True)
class LabelOptions(TableOptions):
    label_type: LabelType = "auto"
    missing_labels: Blanks | None = None
    """In place of `missing`, for the labels."""
    class_order: ClassOrder = "training"
    predicting: bool = False

    def read_labels(self, table: Table, columns: list[str]) -> tuple[Labels, list[str]]:
        """The labels, and notes on how they were read."""
        if self.missing_labels is not None:
            table = table.with_blanks(self.missing_labels)
        elif self.predicting and self.missing is None:  # Labels of new files are only copied out, so none is doubtful.
            table = table.with_blanks(list(MISSING))
        labels, notes = _read_labels(table, columns, self.label_type)
        return replace(labels, class_order=self.class_order), notes

    def try_labels(self, table: Table, columns: list[str], are_named: bool) -> tuple[Labels | None, list[str], str]:
        """A column that nobody asked for must not block a task that needs no labels. So if it cannot be read, the
        third value says why, for the tasks that do."""
        try:
            return *self.read_labels(table, columns), ""
        except InputError as error:
            if are_named:
                raise
            return None, [f"Left out {columns[0]}: it cannot be read as a label."], str(error)


def label_names(label: Column | list[Column] | None) -> list[Column]:
    if label is None:
        return []
    return label if isinstance(label, list) else [label]


def label_columns(table: Table, names: list[Column], usual: Sequence[str], predicting: bool) -> list[str]:
    """The columns that the user named, or else one with a usual name. New files may lack them."""
    found = [table.find(name) if predicting else table.column(name, "dataset.label") for name in names]
    return list(filter(None, found or [table.find(*usual)]))


def label_options(columns: list[str], labels: Labels) -> dict[str, Any]:
    """The options that read the labels of new files in the same way."""
    return {"label": columns, "label_type": "class" if labels.classes is not None or labels.flags else "number"}


def _read_labels(table: Table, columns: list[str], kind: LabelType) -> tuple[Labels, list[str]]:
    """Text and a few whole numbers are classes, and other numbers are quantities. Several 0/1 columns are flags."""
    if len(columns) > 1:
        values = np.stack(
            [cells.numbers(table, column, "Several labels must be numbers, or 0 and 1.") for column in columns], axis=1
        )
        for column, quantity in zip(columns, values.T, strict=True):
            refuse_doubtful_quantities(table, column, quantity)
        flags = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
        if kind == "class" and not flags:
            raise InputError("Several class labels must each be 0 or 1. Give one label, or dataset.label_type=number.")
        return Labels(values, names=tuple(columns), flags=flags and kind != "number"), []
    (column,) = columns
    notes = []
    if spelled := sorted(set(table[column][cells.blank(table, column)]) - {""}):
        notes.append(f"{column}: read {listing(map(repr, spelled))} as blank.")
    if kind != "class":
        values, bad = cells.try_numbers(table, column)
        known = values[~np.isnan(values)]
        distinct = len(np.unique(known))
        is_quantity = (known % 1).any() or distinct > MOST_NUMBERED_CLASSES or (distinct == len(known) > 5)
        if kind == "number" or (is_quantity and len(known) > bad.sum()):
            table.refuse(bad, column, "is not a finite number. Correct it, or add dataset.label_type=class.")
            refuse_doubtful_quantities(table, column, values)
            if kind == "auto":
                notes.append(f"{column} is a number to predict. For classes, add dataset.label_type=class.")
            return Labels(values[:, None], names=(column,)), notes
        if distinct > 2 and not bad.any():
            notes.append(
                f"{column} holds {counted(distinct, 'whole number')}, taken as classes. For a quantity, add "
                "dataset.label_type=number."
            )
    codes, classes, respelled = cells.categories(table, column)
    if respelled:
        notes.append(f"{column}: read {listing(respelled, 4)}.")
    if len(classes) > max(MOST_NUMBERED_CLASSES, (codes >= 0).sum() / 2) and kind == "auto":
        raise InputError(
            f"{table.path.name}: the label {column!r} has {len(classes):,} different texts, like a name. Choose "
            "another column with dataset.label, or add dataset.label_type=class."
        )
    refuse_doubtful_classes(table, column, codes, classes)
    return Labels(codes, tuple(classes), (column,)), notes
