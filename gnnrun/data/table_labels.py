"""Columns of a table as labels, or as a split."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from gnnrun.data import cells
from gnnrun.data.records import PARTS, Labels, Parts
from gnnrun.data.table import Column, Table, fold
from gnnrun.errors import InputError, counted, listing

LabelType = Literal["auto", "class", "number"]
USUAL_LABELS = ("label", "class", "y")
MOST_NUMBERED_CLASSES = 20
PART_NAMES = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "dev": 1, "test": 2, "testing": 2}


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


def read_labels(table: Table, columns: list[str], kind: LabelType) -> tuple[Labels, list[str]]:
    """Text and a few whole numbers are classes, and other numbers are quantities. Several 0/1 columns are flags."""
    if len(columns) > 1:
        values = np.stack(
            [cells.numbers(table, column, "Several labels must be numbers, or 0 and 1.") for column in columns], axis=1
        )
        flags = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
        if kind == "class" and not flags:
            raise InputError("Several class labels must each be 0 or 1. Give one label, or dataset.label_type=number.")
        return Labels(values, names=tuple(columns), flags=flags and kind != "number"), []
    (column,) = columns
    notes = []
    if spelled := sorted(set(table[column][cells.blank(table, column)]) - {""}):
        notes.append(
            f"{column}: read {listing(map(repr, spelled))} as blank. To keep it as a class, set dataset.missing=[]."
        )
    if kind != "class":
        values, bad = cells.try_numbers(table, column)
        known = values[~np.isnan(values)]
        distinct = len(np.unique(known))
        quantity = (known % 1).any() or distinct > MOST_NUMBERED_CLASSES or (distinct == len(known) > 5)
        if kind == "number" or (quantity and len(known) > bad.sum()):
            table.refuse(bad, column, "is not a finite number. Correct it, or add dataset.label_type=class.")
            notes += [f"{column} is a number to predict. For classes, add dataset.label_type=class."] * (kind == "auto")
            return Labels(values[:, None], names=(column,)), notes
        if distinct > 2 and not bad.any():
            notes.append(
                f"{column} holds {counted(distinct, 'whole number')}, taken as classes. For a quantity, add "
                "dataset.label_type=number."
            )
    codes, classes, respelled = cells.categories(table, column)
    notes += [f"{column}: read {listing(respelled, 4)}."] * bool(respelled)
    if len(classes) > max(MOST_NUMBERED_CLASSES, (codes >= 0).sum() / 2) and kind == "auto":
        raise InputError(
            f"{table.path.name}: the label {column!r} has {len(classes):,} different texts, like a name. Choose "
            "another column."
        )
    return Labels(codes, tuple(classes), (column,)), notes


def read_split(table: Table, column: str) -> Parts:
    """A blank cell is in no part."""
    part = table[column].map({value: PART_NAMES.get(fold(value), -1) for value in table[column].unique()}).to_numpy()
    table.refuse(
        (part < 0) & ~cells.blank(table, column), column, "is not train, val or test. Correct it, or leave it blank."
    )
    return Parts(*(np.flatnonzero(part == index) for index in range(len(PARTS))))
