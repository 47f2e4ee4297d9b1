"""A run's saved predictions and embeddings. predictions.csv is for spreadsheets; gnnrun reads the Parquet file, in
which ids and types are as they were."""

import contextlib
import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from gnnrun.store.files import FORMULA, write_bytes, write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result

TEXT_COLUMNS = ("id", "split", "source", "relation", "target", "user", "item", "title", "sensor")
PLACE_COLUMNS = ("label_place", "prediction_place")


def save_predictions(run: RunFolder, table: pd.DataFrame) -> None:
    write_csv(run.path / "predictions.csv", table)
    write_bytes(run.path / "predictions.parquet", as_parquet(table))


def as_parquet(table: pd.DataFrame) -> memoryview:
    buffer = io.BytesIO()
    try:
        table.to_parquet(buffer, index=False)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # A user's own task may mix numbers and text in a column.
        mixed = [name for name in table if table[name].dtype == object]
        table.astype(dict.fromkeys(mixed, "str")).to_parquet(buffer, index=False)
    return buffer.getbuffer()


def save_embeddings(run: RunFolder, ids: Any, rows: np.ndarray) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, ids=np.strings.encode(np.asarray(ids, dtype=str)), embeddings=rows)
    write_bytes(run.path / "embeddings.npz", buffer.getbuffer())


def load_embeddings(run: RunFolder, result: Result) -> tuple[np.ndarray, np.ndarray]:
    """The ids, and a row for each."""
    with np.load(run.whole_file("embeddings.npz", result)) as saved:
        return np.strings.decode(saved["ids"]), saved["embeddings"]


def load_predictions(
    run: RunFolder, result: Result, wanted: Callable[[str], bool] = lambda column: True
) -> pd.DataFrame:
    if "predictions.parquet" not in (result.files or {}):
        table = _from_csv(run, result)
        return table[list(filter(wanted, table.columns))]
    with run.whole_file("predictions.parquet", result).open("rb") as file:
        stored = parquet.ParquetFile(file)
        return stored.read(list(filter(wanted, stored.schema_arrow.names))).to_pandas()


def _from_csv(run: RunFolder, result: Result) -> pd.DataFrame:
    """A run of format 1 has only the CSV file, so the types are worked out and the apostrophes taken off."""
    table = pd.read_csv(run.whole_file("predictions.csv", result), dtype=str, keep_default_na=False)
    classes = [name.removeprefix("p_") for name in table if name.startswith("p_")]
    text_columns = {*TEXT_COLUMNS, *PLACE_COLUMNS}
    if classes or "cluster" in table:
        text_columns |= {"label", "prediction"}
    for name in table:
        if name not in text_columns:
            with contextlib.suppress(ValueError):
                table[name] = _numbers(table[name])
                continue
        guarded = table[name].str.match("'" + FORMULA)
        if guarded.any():
            # A name that began with an apostrophe of its own is spelled so among the classes or the embeddings' ids.
            exact = [*classes, *load_embeddings(run, result)[0]]
            guarded &= ~(table[name].isin(exact) | table[name].str.partition(",")[0].isin(exact))
            table[name] = table[name].mask(guarded, table[name].str[1:])
    return table


def _numbers(column: pd.Series) -> pd.Series:
    if column.str.fullmatch(r"-?\d{1,18}").all():
        return column.astype("int64")
    return column.replace("", "nan").astype("float64")
