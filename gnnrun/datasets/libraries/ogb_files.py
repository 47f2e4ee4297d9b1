"""The arrays in a folder of the Open Graph Benchmark, in its text layout or its binary one."""

import pickle
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from gnnrun.datasets.npz import load_arrays
from gnnrun.errors import InputError, listing
from gnnrun.system.memory import require_memory
from gnnrun.tables.formats.content import reading

TABLES = {
    "edge_index": "edge",
    "num_nodes_list": "num-node-list",
    "num_edges_list": "num-edge-list",
    "node_feat": "node-feat",
    "edge_feat": "edge-feat",
    "node_label": "node-label",
    "graph_label": "graph-label",
}
"""The name of the text file for each array of the binary layout."""
REQUIRED = ("edge_index", "num_nodes_list", "num_edges_list")
BINARY_FILES = ("data.npz", "node-label.npz", "graph-label.npz")
PART_FILES = ("train", "valid", "test")
MEMORY_PER_BYTE = 8


class Raw(NamedTuple):
    arrays: dict[str, np.ndarray]
    """By the keys of `TABLES`. Each has two axes, and a row for each edge, graph or node."""
    unused: list[str]


def read_raw(raw: Path) -> Raw:
    if (raw / "relations").is_dir() or (raw / "edge_index_dict.npz").exists():
        raise InputError(f"{raw.parent} holds a typed graph. dataset=ogb reads graphs without types.")
    found = _read_binary(raw) if (raw / "data.npz").exists() else _read_text(raw)
    missing = [key for key in REQUIRED if key not in found.arrays]
    if missing:
        names = listing(f"{TABLES[key]}.csv.gz" for key in missing)
        raise InputError(f"{raw} lacks {names}, or a data.npz that has them. Unpack the data set again.")
    return found


def read_split(folder: Path) -> list[np.ndarray]:
    """The numbers of the items in training, validation and test."""
    paths = [_table_called(folder, part) for part in PART_FILES]
    if (folder / "split_dict.pt").exists() and not any(paths):
        return _read_split_dict(folder / "split_dict.pt")
    if not all(paths):
        raise InputError(f"{folder} needs {listing(f'{part}.csv.gz' for part in PART_FILES)}.")
    return [_read_numbers(path).ravel() for path in paths if path is not None]


def read_smiles(folder: Path) -> np.ndarray | None:
    """The sets of molecules list them beside the graphs."""
    path = _table_called(folder / "mapping", "mol")
    if path is None:
        return None
    with reading(path, "a CSV table"):
        table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table["smiles"].to_numpy(dtype=object) if "smiles" in table else None


def _read_text(raw: Path) -> Raw:
    paths = {key: _table_called(raw, name) for key, name in TABLES.items()}
    arrays = {key: _read_numbers(path, key.endswith("label")) for key, path in paths.items() if path is not None}
    return Raw(arrays, unused=sorted(path.name for path in raw.glob("*.csv*") if path not in paths.values()))


def _read_binary(raw: Path) -> Raw:
    stored: dict[str, np.ndarray] = {}
    for name in BINARY_FILES:
        if (raw / name).exists():
            stored |= load_arrays(raw / name)[1]
    if "edge_index" in stored:
        stored["edge_index"] = stored["edge_index"].T
    arrays = {key: np.atleast_2d(values.T).T for key, values in stored.items() if key in TABLES}
    for key, values in arrays.items():
        if values.dtype.kind not in "biuf" or values.ndim > 2:
            raise InputError(f"{raw}: {key} must be numbers with at most two axes.")
    return Raw(arrays, unused=[key for key in stored if key not in TABLES])


def _table_called(folder: Path, name: str) -> Path | None:
    """Some tools unpack the tables along with the folder."""
    return next((path for path in (folder / f"{name}.csv.gz", folder / f"{name}.csv") if path.exists()), None)


def _read_numbers(path: Path, has_blanks: bool = False) -> np.ndarray:
    """Integers if all are written as such. With `has_blanks`, an empty line is a row without a value."""
    require_memory(MEMORY_PER_BYTE * path.stat().st_size, f"Reading {path.name}", "Use a smaller data set.")
    with reading(path, "numbers between commas, without a header"):
        table = pd.read_csv(path, header=None, skip_blank_lines=not has_blanks, low_memory=False)
        return table.apply(pd.to_numeric).to_numpy()


def _read_split_dict(path: Path) -> list[np.ndarray]:
    """torch's reader of weights builds arrays and tensors, and calls nothing else that the file names."""
    rebuild_array = np.empty(0).__reduce__()[0]
    of_arrays: list[Any] = [rebuild_array, (rebuild_array, "numpy.core.multiarray._reconstruct"), np.ndarray, np.dtype]
    try:
        with torch.serialization.safe_globals([*of_arrays, np.dtypes.Int32DType, np.dtypes.Int64DType]):
            parts = torch.load(path, weights_only=True)
        return [np.asarray(parts[part]).ravel() for part in PART_FILES]
    except (pickle.UnpicklingError, zipfile.BadZipFile, RuntimeError, EOFError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} must hold only arrays of numbers called train, valid and test. gnnrun runs no other pickle."
        ) from error
