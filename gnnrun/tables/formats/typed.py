"""Parquet files and DataFrames, whose columns have names and types already. Numbers and dates stay what they are."""

import contextlib
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gnnrun.errors import InputError
from gnnrun.tables.formats.content import require_room
from gnnrun.tables.layout import require_distinct_names
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.storage import ArrowColumn, Cells
from gnnrun.tables.table import Table, fold, typed_numbers_among

BYTES_PER_CELL = 10
SPELLED_WITH_EXPONENT = 1e10
UNNAMED_INDEX = "__index_level_"
"""How pandas starts the name under which it saves an index that has none."""
LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
KEPT_TYPES = (pa.types.is_integer, pa.types.is_floating, pa.types.is_timestamp, pa.types.is_date)
TEXT_TYPES = (pa.types.is_string, pa.types.is_large_string, pa.types.is_dictionary)
LISTS_AT_ONCE = 50_000


def read_parquet(path: Path, spelling: Spelling, may_be_empty: bool) -> Table:
    from pyarrow import parquet  # Slow to import, and most data needs none of it.

    file = parquet.ParquetFile(path)
    require_room(path, BYTES_PER_CELL * file.metadata.num_rows * file.metadata.num_columns)
    stored = file.read()
    columns = zip(stored.column_names, stored.columns, strict=True)
    named = [(name, values) for name, values in columns if not name.startswith(UNNAMED_INDEX)]
    return _as_table(named + _counting_index(stored), path.name, spelling, may_be_empty)


def _counting_index(stored: pa.Table) -> list[tuple[str, ArrowColumn]]:
    """pandas saves an index such as 1, 2, 3... as a range in the metadata. From 0, it is only the rows' positions."""
    if stored.schema.pandas_metadata is None:
        return []
    columns = []
    for index in stored.schema.pandas_metadata["index_columns"]:
        if not isinstance(index, dict) or index["name"] is None or index["name"] in stored.column_names:
            continue
        values = range(index["start"], index["stop"], index["step"])
        if len(values) == stored.num_rows and values != range(stored.num_rows):
            columns.append((str(index["name"]), pa.array(values)))
    return columns


def read_frame(frame: pd.DataFrame, name: str, spelling: Spelling, may_be_empty: bool) -> Table:
    """An index that has a name counts as a column."""
    levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
    if levels:
        frame = frame.reset_index(levels)
    labels = frame.columns.tolist()
    # pandas numbers the columns of a file without a header from 0, and gnnrun from 1.
    has_header = 0 not in labels or not all(isinstance(label, int) for label in labels)
    names = [str(label if has_header else label + 1) for label in labels]
    columns: list[tuple[str, ArrowColumn]] = []
    typed_numbers: set[str] = set()
    for column, (_, values) in zip(names, frame.items(), strict=True):
        columns.append((column, _to_arrow(values)))
        if values.dtype == object and _mixes_types(values):
            typed_numbers |= typed_numbers_among(values)
    table = _as_table(columns, name, spelling, may_be_empty)
    return replace(table, has_header=has_header, typed_numbers=frozenset(typed_numbers))


def _mixes_types(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer")


def _to_arrow(values: pd.Series) -> ArrowColumn:
    """In the form that reads as the CSV file does which pandas would write."""
    dtype = values.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "if":  # The usual column of a wide table, by the shortest way.
        return _with_whole_numbers(pa.array(values.to_numpy(), from_pandas=True))
    if isinstance(dtype, pd.SparseDtype):
        return _to_arrow(values.sparse.to_dense())
    if isinstance(dtype, pd.PeriodDtype | pd.IntervalDtype) or dtype.kind == "m":
        return pa.array(values.astype("str"))
    try:
        stored = pa.array(values)
    except (pa.ArrowException, OverflowError):  # Python objects of several types are read as a sheet's cells are.
        return pa.array(values.astype("str"))
    if pa.types.is_dictionary(stored.type):
        stored = stored.cast(stored.type.value_type)
    if pa.types.is_boolean(stored.type):
        return pc.if_else(stored, "True", "False")
    return _with_whole_numbers(stored)


def _with_whole_numbers(values: ArrowColumn) -> ArrowColumn:
    """Ids are floats in a column that once held a blank, and Arrow would spell the large ones with an exponent."""
    if not pa.types.is_float64(values.type):
        return values
    numbers = values.to_numpy(zero_copy_only=False)
    if (np.abs(numbers) >= SPELLED_WITH_EXPONENT).any():
        with contextlib.suppress(pa.ArrowInvalid):  # Some are fractions, or too large to be exact.
            return values.cast(pa.int64())
    return values


def _as_table(columns: Iterable[tuple[str, ArrowColumn]], name: str, spelling: Spelling, may_be_empty: bool) -> Table:
    flat: list[tuple[str, ArrowColumn]] = []
    for column, values in columns:
        try:
            parts = _spread_lists(column, _as_json(values) if _are_tags(column, values, spelling) else values)
            flat += [(part, _as_cells(part_values)) for part, part_values in parts]
        except pa.ArrowException as error:
            raise InputError(
                f"{name}: cannot read the column {column!r} ({error}). A column must hold text, numbers, dates, "
                "tags, or lists of one length."
            ) from error
    require_distinct_names([column for column, _ in flat], name)

    num_rows = len(flat[0][1]) if flat else 0
    if not flat or (not num_rows and not may_be_empty):
        raise InputError(f"{name} has no rows of data.")
    return Table(Cells(dict(flat), pd.RangeIndex(1, num_rows + 1)), name, spelling, unit="row")


def _are_tags(column: str, values: ArrowColumn, spelling: Spelling) -> bool:
    if not isinstance(values.type, LIST_TYPES):
        return False
    if fold(column) in [fold(str(name)) for name in spelling.tags]:
        return True
    item_type = values.type.value_type
    if pa.types.is_integer(item_type):
        return spelling.finds_tags and pc.count_distinct(pc.list_value_length(values)).as_py() > 1
    return spelling.finds_tags and any(is_text(item_type) for is_text in TEXT_TYPES)


def _as_json(lists: ArrowColumn) -> ArrowColumn:
    """As a text file would hold them."""
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    chunks = []
    for start in range(0, len(lists), LISTS_AT_ONCE):
        cells = lists[start : start + LISTS_AT_ONCE].to_pylist()
        chunks.append(pa.array([encode(cell) if cell else "" for cell in cells], pa.large_string()))
    return pa.chunked_array(chunks, pa.large_string())


def _spread_lists(column: str, values: ArrowColumn) -> list[tuple[str, ArrowColumn]]:
    """A column of lists, such as an embedding, becomes a column for each position."""
    if not isinstance(values.type, LIST_TYPES):
        return [(column.strip(), values)]
    width = pc.max(pc.list_value_length(values)).as_py() or 0
    return [(f"{column}_{position}", pc.list_element(values, position)) for position in range(width)]


def _as_cells(values: ArrowColumn) -> ArrowColumn:
    if any(is_kept(values.type) for is_kept in KEPT_TYPES):
        return values
    text = pc.utf8_trim_whitespace(values.cast(pa.large_string()))
    return text.fill_null("")
