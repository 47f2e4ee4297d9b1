"""How a table holds its cells."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

ArrowColumn: TypeAlias = pa.Array | pa.ChunkedArray
Rows = slice | np.ndarray
"""A slice, row numbers from 0, or a mask."""
TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
"""pandas's `str`."""


@dataclass(frozen=True, eq=False)
class Cells:
    """Arrow's arrays by name. In a wide table, a DataFrame spends longer on a column than parsing does."""

    arrays: dict[str, ArrowColumn]
    """Each is either `large_string`, or has a type of number or date."""
    index: pd.Index
    """Each row's line in the file."""

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "Cells":
        return cls({str(name): to_arrow(values) for name, values in frame.items()}, frame.index)

    def __len__(self) -> int:
        return len(self.index)

    def series(self, name: str) -> pd.Series:
        values = self.arrays[name]
        if values.type == pa.large_string():
            return pd.Series(pd.arrays.ArrowStringArray(values, dtype=TEXT), self.index, name=name, copy=False)
        return pd.Series(pd.arrays.ArrowExtensionArray(values), self.index, name=name, copy=False)

    def end_to_end(self, names: Iterable[str]) -> pa.ChunkedArray:
        """Columns of text as one, without copying them."""
        columns = [self.arrays[name] for name in names]
        chunks = [chunk for values in columns for chunk in getattr(values, "chunks", [values])]
        return pa.chunked_array(chunks, pa.large_string())

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame({name: self.series(name).array for name in self.arrays}, self.index, copy=False)

    def take(self, rows: Rows) -> "Cells":
        if isinstance(rows, slice):
            return Cells({name: values[rows] for name, values in self.arrays.items()}, self.index[rows])
        positions = np.arange(len(self))[rows]
        taken = pa.table(self.arrays).take(positions).columns if self.arrays else []
        return Cells(dict(zip(self.arrays, taken, strict=True)), self.index[positions])

    def select(self, names: Iterable[str]) -> "Cells":
        return Cells({name: self.arrays[name] for name in names}, self.index)


def to_arrow(values: pd.Series | pd.Index) -> ArrowColumn:
    stored = pa.array(values.array)
    is_text = pa.types.is_string(stored.type) or pa.types.is_null(stored.type)
    return stored.cast(pa.large_string()) if is_text else stored
