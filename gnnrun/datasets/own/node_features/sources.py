"""Opening the nodes' features: a mapping from ids, or a matrix with a row for each node. Nothing is unpickled."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.data.features.blocks import Matrix
from gnnrun.data.large import open_array
from gnnrun.datasets.npz import load_arrays
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import FilePath
from gnnrun.system.memory import require_memory
from gnnrun.tables.formats.content import ZIP, read_start, read_text, reading

FeatureOption: TypeAlias = FilePath | Mapping | np.ndarray | sparse.sparray | sparse.spmatrix | pd.DataFrame
"""From Python it may be what the file would hold, or a DataFrame with the columns `FRAME_COLUMNS`."""

FRAME_COLUMNS = ("id", "features")
NEVER_BLANK = frozenset({int, str, bool})
COPIES_OF_AN_ARRAY = 3
"""One in the order of the nodes, one that is scaled, and room to work. The file itself may be mapped."""
NPY = b"\x93NUMPY"
FORMATS = "a JSON mapping from node ids to features, an .npy file of numbers, or a sparse matrix in an .npz file"
IN_MEMORY = "dataset.node_features"
"""What messages call features that are not in a file."""


@dataclass(frozen=True, eq=False)
class ById:
    name: str
    """What messages call the source."""
    entries: dict[str, Any]
    """Plain Python values, as JSON has them."""


@dataclass(frozen=True, eq=False)
class ByRow:
    name: str
    matrix: Matrix
    """[rows, columns], of floats."""


def open_features(source: FeatureOption, encoding: str | None) -> ById | ByRow:
    match source:
        case str() | Path():
            return _read_file(Path(source), encoding)
        case pd.DataFrame():
            return _from_frame(source)
        case Mapping():
            return _from_pairs(list(source.items()))
    return _from_matrix(IN_MEMORY, source)


def read_as_frame(path: Path) -> pd.DataFrame:
    """A JSON file, in the form that a request's example has."""
    source = _read_file(path, encoding=None)
    if isinstance(source, ByRow):
        raise InputError(f"{path.name} is an array. As an example, give a JSON mapping from a few ids to their rows.")
    return pd.DataFrame(source.entries.items(), columns=list(FRAME_COLUMNS))


def _read_file(path: Path, encoding: str | None) -> ById | ByRow:
    with reading(path, FORMATS):
        with path.open("rb") as file:
            signature = file.read(len(NPY))
        if signature == NPY:
            require_memory(COPIES_OF_AN_ARRAY * path.stat().st_size, f"Reading {path.name}", "Use fewer columns.")
            return _from_matrix(path.name, open_array(path))
        if signature.startswith(ZIP):
            return _from_matrix(path.name, _read_npz(path))
        return _read_json(path, encoding)


def _read_npz(path: Path) -> Any:
    _, arrays = load_arrays(path)
    if len(arrays) == 1:
        return next(iter(arrays.values()))
    if "format" not in arrays:
        raise InputError(
            f"{path.name} holds {counted(len(arrays), 'array')} ({listing(arrays, 6)}), and dataset.node_features "
            "takes one. Save it alone, with numpy.save or scipy.sparse.save_npz."
        )
    matrix = sparse.load_npz(path)
    if hasattr(matrix, "check_format"):  # SciPy would follow the indices of a damaged file out of its arrays.
        matrix.check_format(full_check=True)
    return matrix


def _read_json(path: Path, encoding: str | None) -> ById:
    if not read_start(path, encoding).lstrip().startswith("{"):
        raise InputError(
            f"{path.name} is not {FORMATS}. The columns of a table go in dataset.nodes, and pickles are never read."
        )
    text = read_text(path, encoding).text
    try:
        return ById(path.name, json.loads(text, object_pairs_hook=lambda pairs: _without_repeats(pairs, path.name)))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path.name}, line {error.lineno}, character {error.colno}: this is not JSON ({error.msg}). The file must "
            'be one mapping, such as {"a": [3, 17], "b": [5]}.'
        ) from error


def _from_frame(frame: pd.DataFrame) -> ById:
    if set(frame.columns) != set(FRAME_COLUMNS):
        raise InputError(
            f"As a table, {IN_MEMORY} has the columns id and features, with a list or a mapping in each row. Other "
            "columns go in dataset.nodes."
        )
    return _from_pairs(list(zip(frame["id"], frame["features"], strict=True)))


def _from_pairs(pairs: list[tuple[Any, Any]]) -> ById:
    return ById(IN_MEMORY, _without_repeats([(str(node), _plain(entry)) for node, entry in pairs], IN_MEMORY))


def _plain(value: Any) -> Any:
    """As JSON would give it. pandas writes NaN for a blank."""
    if type(value) in NEVER_BLANK or (type(value) is list and NEVER_BLANK.issuperset(map(type, value))):
        return value  # The usual case, which the tests below would take many times as long to find.
    match value:
        case np.ndarray() | np.generic() if value.dtype.kind != "O":
            return value.tolist()
        case float():
            return None if math.isnan(value) else value
        case Mapping():
            return {str(name): _plain(item) for name, item in value.items()}
        case list() | tuple() | set() | np.ndarray():
            return [_plain(item) for item in value]
    return None if pd.isna(value) else value


def _without_repeats(pairs: list[tuple[str, Any]], name: str) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"{name} has the key {key!r} twice. Keep one.")
    return mapping


def _from_matrix(name: str, values: Any) -> ByRow:
    if values.dtype.kind not in "biuf":
        raise InputError(f"{name} holds values of the type {values.dtype}. It must hold real numbers.")
    if values.ndim not in (1, 2) or 0 in values.shape:
        raise InputError(f"{name} has the shape {values.shape}. It must be [nodes, features].")
    if values.ndim == 1:
        values = values.reshape(-1, 1)
    floats = values.astype(np.promote_types(values.dtype, np.float32), copy=False)
    return ByRow(name, sparse.csr_array(floats, copy=True) if sparse.issparse(floats) else np.asarray(floats))
