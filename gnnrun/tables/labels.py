"""Columns of a table as labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gnnrun.data.records import Labels
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import ClassOrder
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import LabelAdvice, refuse_doubtful_classes, refuse_doubtful_quantities
from gnnrun.tables.spelling import USUAL_BLANKS, Blanks, Column
from gnnrun.tables.table import Table

LabelType = Literal["auto", "class", "number"]
USUAL_LABELS = ("label", "class", "y")
MOST_NUMBERED_CLASSES = 20


@dataclass(frozen=True, kw_only=True)
class LabelSpec:
    """Which columns are labels, and how to read them. Each field but the last is the data set's option of that name."""

    label: Column | list[Column] | None = None
    label_type: LabelType = "auto"
    missing_labels: Blanks | None = None
    """In place of the table's own blanks, for the labels."""
    class_order: ClassOrder = "training"
    predicting: bool = False
    """Whether the table is new data for a trained model, and so need not have labels."""

    @property
    def names(self) -> list[Column]:
        """The columns that the user named."""
        if self.label is None:
            return []
        return self.label if isinstance(self.label, list) else [self.label]


@dataclass(frozen=True)
class LabelReading:
    labels: Labels | None = None
    notes: tuple[str, ...] = ()
    problem: str = ""
    """Why a column that only looked like the label could not be read. It becomes `Record.label_problem`."""

    @property
    def inferred_options(self) -> dict[str, object]:
        """The options that read the labels of new files in the same way."""
        if self.labels is None:
            return {}
        are_classes = self.labels.classes is not None or self.labels.flags
        return {"label": list(self.labels.names), "label_type": "class" if are_classes else "number"}


def find_label_columns(table: Table, spec: LabelSpec, usual: Sequence[str] = USUAL_LABELS) -> list[str]:
    """The columns that the user named, or else one with a `usual` name. New files may lack them."""
    if not spec.names:
        return table.find_each(usual)[:1]
    if spec.predicting:
        return table.find_each(spec.names)
    return [table.column(name, "dataset.label") for name in spec.names]


def read_labels(table: Table, columns: list[str], spec: LabelSpec) -> LabelReading:
    """Text and a few whole numbers are classes, other numbers are quantities, and several 0/1 columns are flags.

    Without `columns` there are no labels. A column that the user did not name must not block a task that needs no
    labels, so what is wrong with it is returned as the `problem`, and not raised.
    """
    if not columns:
        return LabelReading()
    try:
        labels, notes = _read(table, columns, spec)
    except InputError as error:
        if spec.names:
            raise
        return LabelReading(notes=(f"Left out {columns[0]}: it cannot be read as a label.",), problem=str(error))
    return LabelReading(replace(labels, class_order=spec.class_order), tuple(notes))


def _read(table: Table, columns: list[str], spec: LabelSpec) -> tuple[Labels, list[str]]:
    advice: LabelAdvice = "none"
    if spec.missing_labels is not None:
        table = table.with_blanks(spec.missing_labels)
    elif spec.predicting and table.spelling.missing is None:
        # The labels of new files are only copied out, so no value among them is doubtful.
        table = table.with_blanks(list(USUAL_BLANKS))
    else:
        advice = "instead"
    if len(columns) > 1:
        return _read_several(table, columns, spec.label_type, advice), []
    return _read_one(table, columns[0], spec.label_type, advice)


def _read_several(table: Table, columns: list[str], label_type: LabelType, advice: LabelAdvice) -> Labels:
    quantities = [cells.numbers(table, column, "Several labels must be numbers, or 0 and 1.") for column in columns]
    for column, quantity in zip(columns, quantities, strict=True):
        refuse_doubtful_quantities(table, column, quantity, advice)
    values = np.stack(quantities, axis=1)
    are_flags = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
    if label_type == "class" and not are_flags:
        raise InputError("Several class labels must each be 0 or 1. Give one label, or dataset.label_type=number.")
    return Labels(values, names=tuple(columns), flags=are_flags and label_type != "number")


def _read_one(table: Table, column: str, label_type: LabelType, advice: LabelAdvice) -> tuple[Labels, list[str]]:
    notes = []
    blank_words = sorted(set(table.sample(column, cells.blank(table, column))) - {""})
    if blank_words:
        notes.append(f"{column}: read {listing(map(repr, blank_words))} as blank.")

    if label_type != "class":
        values, bad = cells.try_numbers(table, column)
        known = values[~np.isnan(values)]
        num_distinct = len(np.unique(known))
        if label_type == "number" or (len(known) > bad.sum() and _is_a_quantity(known, num_distinct)):
            table.refuse(bad, column, "is not a finite number. Correct it, or add dataset.label_type=class.")
            refuse_doubtful_quantities(table, column, values, advice)
            if label_type == "auto":
                notes.append(f"{column} is a number to predict. For classes, add dataset.label_type=class.")
            return Labels(values[:, None], names=(column,)), notes
        if num_distinct > 2 and not bad.any():
            notes.append(
                f"{column} holds {counted(num_distinct, 'whole number')}, taken as classes. For a quantity, add "
                "dataset.label_type=number."
            )

    classes = cells.categories(table, column)
    if classes.respelled:
        notes.append(f"{column}: read {listing(classes.respelled, 4)}.")
    if label_type == "auto":
        _refuse_names(table, column, classes)
    refuse_doubtful_classes(table, column, classes, advice)
    return Labels(classes.codes, tuple(classes.names), (column,)), notes


def _is_a_quantity(known: np.ndarray, num_distinct: int) -> bool:
    has_fractions = bool((known % 1).any())
    never_repeats = num_distinct == len(known) > 5
    return has_fractions or never_repeats or num_distinct > MOST_NUMBERED_CLASSES


def _refuse_names(table: Table, column: str, classes: cells.Categories) -> None:
    num_labelled = (classes.codes >= 0).sum()
    if len(classes.names) > max(MOST_NUMBERED_CLASSES, num_labelled / 2):
        raise InputError(
            f"{table.name}: the label {column!r} has {len(classes.names):,} different texts, like a name. Choose "
            "another column with dataset.label, or add dataset.label_type=class."
        )
