"""An .npz or .json file with a mask, a list of row numbers or a list of ids for each part."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.data.records import PARTS, Parts
from gnnrun.datasets.npz import load_arrays, with_a_row_each
from gnnrun.datasets.split_files.placing import KnownIds, place
from gnnrun.errors import InputError, counted, listing
from gnnrun.tables.formats.content import reading
from gnnrun.tables.splits import PART_NAMES, TEST, TRAIN, parts_of
from gnnrun.tables.table import words

MASK_WORDS = frozenset({"mask", "masks"})
ID_WORDS = frozenset({"id", "ids"})
OTHER_WORDS = MASK_WORDS | ID_WORDS | {"idx", "index", "indices", "nodes"}
"""What may stand beside a part's name in a key, as in `train_idx` or `idx_train`."""

Entry = np.ndarray | list[np.ndarray]
"""What a file has for one part. Folds of unequal size are a list."""


def read_lists(path: Path, ids: np.ndarray, rows: np.ndarray) -> tuple[tuple[Parts, ...], list[str]]:
    """The file's splits, and notes. `rows` are the items in the order of the data's file."""
    content = load_arrays(path)[1] if path.suffix.lower() == ".npz" else _load_json(path)
    keys = _keys_by_part(content, path.name)
    by_id = [key for key in keys.values() if _holds_ids(key, content[key])]
    by_row = [key for key in keys.values() if key not in by_id and _has_items(content[key])]
    how = "by id" if by_id else "by the data's rows, counted from 0"
    if by_id and by_row:
        how = f"by id in {listing(by_id)}, and by the data's rows, counted from 0, in {listing(by_row)}"
    return splits_in(content, keys, path.name, ids, rows), [f"{path.name} gives the split, {how}."]


def part_named_by(key: str) -> int | None:
    return PART_NAMES.get(" ".join(word for word in words(key) if word not in OTHER_WORDS))


def splits_in(
    content: Mapping[str, Entry], keys: dict[int, str], name: str, ids: np.ndarray, rows: np.ndarray
) -> tuple[Parts, ...]:
    """One for each fold. `keys` says where `content` has each part, and `name` is the file's."""
    folds_by_part = {part: _items(key, content[key], f"{name}: {key}", ids, rows) for part, key in keys.items()}
    num_folds = _count_folds(folds_by_part, name)
    splits = []
    for fold in range(num_folds):
        members = {part: folds[fold % len(folds)] for part, folds in folds_by_part.items()}
        entries = np.concatenate(list(members.values()))
        parts = np.repeat(list(members), [len(items) for items in members.values()])
        splits.append(parts_of(place(entries, parts, ids, name if num_folds == 1 else f"Fold {fold} of {name}")))
    return tuple(splits)


def _load_json(path: Path) -> dict[str, Entry]:
    with reading(path, 'JSON such as {"train": [0, 1], "val": [2], "test": [3]}'):
        content = json.loads(path.read_bytes())
        if isinstance(content, list):  # A mapping for each fold.
            keys = dict.fromkeys(key for fold in content for key in fold)
            content = {key: [fold.get(key) or [] for fold in content] for key in keys}
        return {
            key: _as_entry(values) if part_named_by(key) is not None else np.empty(0) for key, values in content.items()
        }


def _as_entry(values: Any) -> Entry:
    if values is None:
        return np.empty(0)
    has_folds = isinstance(values, list) and all(isinstance(fold, list) for fold in values)
    if has_folds and len(set(map(len, values))) > 1:
        return [np.array(fold) for fold in values]
    return np.array(values, ndmin=1)


def _keys_by_part(content: Mapping[str, Entry], name: str) -> dict[int, str]:
    keys: dict[int, str] = {}
    for key in content:
        part = part_named_by(key)
        if part in keys:
            raise InputError(f"{name} has both {keys[part]} and {key}. Keep one, with a row for each fold.")
        if part is not None:
            keys[part] = key
    if TRAIN not in keys or TEST not in keys:
        raise InputError(f"{name} needs train and test, and may have val. It has: {listing(content) or 'nothing'}.")
    return keys


def _has_items(entry: Entry) -> bool:
    return isinstance(entry, list) or entry.size > 0


def _holds_ids(key: str, entry: Entry) -> bool:
    if isinstance(entry, list):
        return any(_holds_ids(key, fold) for fold in entry)
    is_called_ids = not ID_WORDS.isdisjoint(words(key))
    return _has_items(entry) and (entry.dtype.kind in "US" or (is_called_ids and entry.dtype != bool))


def _items(key: str, entry: Entry, where: str, ids: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Those of each fold. Each key says for itself whether it holds ids."""
    if isinstance(entry, list):
        return [items for fold in entry for items in _items(key, fold, where, ids, rows)]
    if not _holds_ids(key, entry):
        return [rows[numbers] for numbers in _row_numbers(key, entry, len(rows), where)]
    known = KnownIds(ids)
    return [np.flatnonzero(np.isin(known.of_items, _id_numbers(fold, known, where))) for fold in _each_fold(entry)]


def _each_fold(values: np.ndarray) -> list[np.ndarray]:
    is_one_column = values.ndim == 2 and values.shape[1] == 1  # As `nonzero()` leaves it.
    return list(np.atleast_2d(values.ravel() if is_one_column else values))


def _id_numbers(values: np.ndarray, known: KnownIds, where: str) -> np.ndarray:
    wanted = pd.Series(values.astype(str).ravel(), dtype="str")
    numbers = known.find(wanted)
    if (numbers < 0).any():
        raise InputError(
            f"{where} has ids that the data lacks: {listing(wanted[numbers < 0], 5)}. The data's are such as "
            f"{listing(known.names[:3])}."
        )
    return numbers


def _row_numbers(key: str, values: np.ndarray, count: int, where: str) -> list[np.ndarray]:
    """Those of each fold."""
    if not values.size:
        return [np.empty(0, dtype=int)]
    if values.ndim not in (1, 2) or values.dtype.kind not in "biuf" or (values != values.astype(float).round()).any():
        raise InputError(f"{where} must be a mask or whole numbers, with a row for each fold if there are several.")

    is_yes_or_no = bool(np.isin(values, (0, 1)).all())
    is_called_a_mask = not MASK_WORDS.isdisjoint(words(key))
    looks_like_a_mask = values.dtype == bool or (is_yes_or_no and max(values.shape) > 2)
    if looks_like_a_mask or (is_called_a_mask and (is_yes_or_no or count in values.shape)):
        mask = with_a_row_each(values, count)
        if len(mask) != count:
            raise InputError(f"{where} has the shape {values.shape}, and the data has {counted(count, 'item')}.")
        return [np.flatnonzero(column) for column in mask.reshape(count, -1).T]

    is_outside = (values < 0) | (values >= count)
    if is_outside.any():
        raise InputError(
            f"{where} has {values[is_outside][0]}, and the data's rows run from 0 to {count - 1}. If these are ids, "
            "call the lists train_ids, val_ids and test_ids."
        )
    return _each_fold(values.astype(int))


def _count_folds(folds_by_part: dict[int, list[np.ndarray]], name: str) -> int:
    """A part that is given once is the same in every fold."""
    most = max(map(len, folds_by_part.values()))
    if any(len(folds) not in (1, most) for folds in folds_by_part.values()):
        counts = listing(f"{PARTS[part]} {len(folds)}" for part, folds in folds_by_part.items())
        raise InputError(f"{name} has different numbers of folds: {counts}.")
    return most
