"""Undoing what pandas does to a table as it reads it, so that a DataFrame gives the result that its file would."""

import re
from collections.abc import Sequence

import pandas as pd
from pandas.api import types

from gnnrun.errors import InputError
from gnnrun.inference.new_data.columns import Column
from gnnrun.tables.table import fold

UNNAMED = re.compile(r"Unnamed: (\d+)")
"""What pandas calls a column whose header is blank, counting from 0. gnnrun calls it `column 1`, counting from 1."""
MAY_BE_THE_INDEX = ("id", "time")


class FrameAdapter:
    """Brings DataFrames to the spelling of a table that had these `columns` in training. It changes none in place."""

    def __init__(self, name: str, columns: Sequence[Column]) -> None:
        self._name = name
        self._columns = {column.name: column for column in columns}
        self._spellings = {column.name: _spellings_by_number(column.values) for column in columns}

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        if not self._columns:  # A data set of the user's own gets the frame as it is.
            return frame.copy(deep=False)
        if frame.shape == (0, 0):
            return pd.DataFrame(columns=list(self._columns))
        frame = self._with_index_as_column(frame)
        frame = frame.set_axis(self._names_of(frame.columns.tolist()), axis="columns")
        if frame.columns.has_duplicates:  # The reader says so.
            return frame
        for name, dtype in frame.dtypes.items():
            column = self._columns.get(str(name))
            if isinstance(dtype, pd.StringDtype):
                continue
            if column is None:
                if dtype.kind == "O" and self._holds_unused_containers(str(name), frame[name]):
                    frame[name] = ""  # The reader would refuse lists of several lengths.
            elif column.kind != "number" or dtype.kind not in "iuf":
                frame[name] = self._respelled(column, frame[name])
        return frame

    def _with_index_as_column(self, frame: pd.DataFrame) -> pd.DataFrame:
        """An index with a name is a column. So is one without, if the ids or times are missing and it could be them."""
        named = [level for level in frame.index.names if level is not None and level not in frame.columns]
        if named:
            return frame.reset_index(named)
        wanted = next((column for column in self._columns.values() if column.role in MAY_BE_THE_INDEX), None)
        if wanted is None or frame.index.nlevels > 1 or wanted.name.isdecimal() or wanted.name in frame.columns:
            return frame
        if fold(wanted.name) in [fold(str(name)) for name in self._names_of(frame.columns.tolist())]:
            return frame
        if wanted.name == "column 1" or _could_hold(frame.index, wanted):
            return frame.reset_index(names=wanted.name)
        if wanted.role == "id" and wanted.required and 0 not in frame.columns:
            raise InputError(
                f"the DataFrame of {self._name} has no column {wanted.name!r} (dataset.id). If its index holds the "
                f"ids, name it: {self._name}.rename_axis({wanted.name!r})."
            )
        return frame

    def _names_of(self, labels: list[object]) -> list[object]:
        if "0" in self._columns:  # Training's header was 0, 1, 2... Otherwise such labels mean that there is none.
            return [str(label) for label in labels]
        return [self._name_of(label) for label in labels]

    def _name_of(self, label: object) -> object:
        unnamed = UNNAMED.fullmatch(label) if isinstance(label, str) and label not in self._columns else None
        return label if unnamed is None else f"column {int(unnamed[1]) + 1}"

    def _holds_unused_containers(self, name: str, values: pd.Series) -> bool:
        """Lists that training had, such as an embedding, became a column for each position."""
        if any(known.startswith(f"{name}_") for known in self._columns):
            return False
        return any(map(types.is_list_like, values.dropna().head(1)))

    def _respelled(self, column: Column, values: pd.Series) -> pd.Series:
        if isinstance(values.dtype, pd.CategoricalDtype) or types.is_object_dtype(values):
            values = values.astype(object).infer_objects()
        if column.kind == "number" and types.infer_dtype(values) == "boolean":
            return values.astype("Int8")
        if column.kind in ("number", "date"):
            return values
        if types.is_datetime64_any_dtype(values):
            return values.astype("str")
        spellings = self._spellings[column.name]
        if not spellings or not types.is_numeric_dtype(values):
            return values
        text = {number: spellings.get(number, _plain(number)) for number in values.dropna().unique().tolist()}
        return values.map(text).astype("str")


def _could_hold(index: pd.Index, column: Column) -> bool:
    """Whole numbers are mostly what is left of the rows' positions, after some were dropped."""
    if column.role == "time":
        return isinstance(index, pd.DatetimeIndex)
    return not types.is_numeric_dtype(index)


def _spellings_by_number(known: Sequence[str]) -> dict[float, str]:
    """Those of the `known` texts that pandas reads as a number and would spell otherwise, such as `007` or `1.50`."""
    texts = pd.Series(known, dtype="str")
    numeric = texts[texts.str.fullmatch(r"[-+]?\d{1,15}(\.\d+)?")]
    numbers = numeric.astype("float64")
    is_the_only_spelling = ~numbers.duplicated(keep=False)
    pairs = zip(numbers[is_the_only_spelling], numeric[is_the_only_spelling], strict=True)
    return {number: text for number, text in pairs if text != _plain(number)}


def _plain(number: float) -> str:
    return str(number).removesuffix(".0")
