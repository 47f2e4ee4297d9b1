"""Cells as ids, which are text and are compared as typed."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnrun.tables.table import Table


def ids(table: Table, column: str) -> pd.Series:
    """The text of a column in which no cell may be empty."""
    text = table[column]
    table.refuse(text == "", column, "is blank, and every row needs it. Fill it in, or delete the row.")
    return text


def is_among(values: pd.Series, known: pd.Series) -> np.ndarray:
    """As `Series.isin`, which would make a Python object of each of the `known`."""
    return pc.is_in(pa.array(values), pa.array(known)).to_numpy(zero_copy_only=False)


def positions_of(wanted: pd.Series, known: pd.Series) -> np.ndarray:
    """Where each id is among the distinct `known`, or -1."""
    positions = _exact_positions(wanted, known)
    lost = positions < 0
    if lost.any():  # An accent can be part of its letter, or a character of its own.
        positions[lost] = _exact_positions(wanted[lost].str.normalize("NFC"), known.str.normalize("NFC"))
    lost = positions < 0
    if lost.any():  # A CSV file of gnnrun's own has an apostrophe before an id such as +1-555.
        positions[lost] = _exact_positions(wanted[lost].str.replace(r"^'([-+=@])", r"\1", regex=True), known)
    return positions


def _exact_positions(wanted: pd.Series, known: pd.Series) -> np.ndarray:
    return pc.index_in(pa.array(wanted), pa.array(known)).fill_null(-1).to_numpy().astype(np.int64)
