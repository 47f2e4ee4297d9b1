"""A run's saved predictions and embeddings.

predictions.csv is for spreadsheets. gnnrun reads predictions.parquet, in which ids and types are as they were.
"""

import contextlib
import io
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from pyarrow import parquet

from gnnrun.store.delimited import FORMULA
from gnnrun.store.files import write_bytes, write_csv, writing
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result

TEXT_COLUMNS = (
    "id",
    "split",
    "source",
    "relation",
    "target",
    "user",
    "item",
    "title",
    "sensor",
    "label_place",
    "prediction_place",
)
"""They hold names, even where those look like numbers."""


def save_predictions(run: RunFolder, table: pd.DataFrame) -> None:
    write_csv(run.path / "predictions.csv", table)
    write_bytes(run.path / "predictions.parquet", as_parquet(table))


def as_parquet(table: pd.DataFrame) -> memoryview:
    buffer = io.BytesIO()
    try:
        table.to_parquet(buffer, index=False)
    except (pa.ArrowInvalid, pa.ArrowTypeError):  # A user's own task may mix numbers and text in a column.
        as_text = {name: "str" for name in table if table[name].dtype == object}
        table.astype(as_text).to_parquet(buffer, index=False)
    return buffer.getbuffer()


def save_embeddings(run: RunFolder, ids: ArrayLike, embeddings: np.ndarray) -> None:
    """The ids are stored as UTF-8, which takes a quarter of the room of NumPy's own text."""
    encoded_ids = np.strings.encode(np.asarray(ids, dtype=str))
    with writing(run.path / "embeddings.npz") as file:
        np.savez(file, ids=encoded_ids, embeddings=embeddings)


def load_embeddings(run: RunFolder, result: Result) -> tuple[np.ndarray, np.ndarray]:
    """The ids [num_items], and their embeddings [num_items, channels]."""
    with np.load(run.whole_file("embeddings.npz", result)) as saved:
        return np.strings.decode(saved["ids"]), saved["embeddings"]


def load_predictions(
    run: RunFolder, result: Result, wanted: Callable[[str], bool] = lambda column: True
) -> pd.DataFrame:
    """The columns whose names are `wanted`. With many classes, the probabilities are most of the file."""
    if result.files is None or "predictions.parquet" not in result.files:
        table = _read_format_1(run, result)
        return table[[column for column in table.columns if wanted(column)]]
    with run.whole_file("predictions.parquet", result).open("rb") as file:
        stored = parquet.ParquetFile(file)
        columns = [column for column in stored.schema_arrow.names if wanted(column)]
        return stored.read(columns).to_pandas()


def _read_format_1(run: RunFolder, result: Result) -> pd.DataFrame:
    """These runs have only the CSV file, so the types are worked out, and the guards against formulas taken off."""
    table = pd.read_csv(run.whole_file("predictions.csv", result), dtype=str, keep_default_na=False)
    classes = [name.removeprefix("p_") for name in table if name.startswith("p_")]
    text_columns = list(TEXT_COLUMNS)
    if classes or "cluster" in table:
        text_columns += ["label", "prediction"]
    for name in table:
        if name not in text_columns:
            with contextlib.suppress(ValueError):
                table[name] = _as_numbers(table[name])
                continue
        if _looks_guarded(table[name]).any():
            ids, _ = load_embeddings(run, result)
            table[name] = _without_guards(table[name], [*classes, *ids])
    return table


def _as_numbers(column: pd.Series) -> pd.Series:
    if column.str.fullmatch(r"-?\d{1,18}").all():
        return column.astype("int64")
    return column.replace("", "nan").astype("float64")


def _looks_guarded(column: pd.Series) -> pd.Series:
    return column.str.match("'" + FORMULA)


def _without_guards(column: pd.Series, true_names: list[str]) -> pd.Series:
    """A name that begins with an apostrophe of its own is spelled so among `true_names`, which have no guards."""
    source_of_pair = column.str.partition(",")[0]
    is_true_name = column.isin(true_names) | source_of_pair.isin(true_names)
    return column.mask(_looks_guarded(column) & ~is_true_name, column.str[1:])
