"""An .npz or .json file with a mask, a list of row numbers or a list of ids for each part."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.data.records import PARTS, Parts
from gnnrun.datasets.own.arrays import load_arrays, with_a_row_each
from gnnrun.datasets.split_files.placing import KnownIds, in_data_order, place
from gnnrun.errors import InputError, counted, listing
from gnnrun.tables.formats.content import reading
from gnnrun.tables.splits import PART_NAMES, TEST, TRAIN, parts_of
from gnnrun.tables.table import words

MASK_WORDS = frozenset({"mask", "masks"})
ID_WORDS = frozenset({"id", "ids"})
OTHER_WORDS = MASK_WORDS | ID_WORDS | {"idx", "index", "indices", "nodes"}
"""What may stand beside a part's name in a key, as in `train_idx` or `idx_train`."""


def read_lists(path: Path, ids: np.ndarray, rows: np.ndarray) -> tuple[tuple[Parts, ...], list[str]]:
    """The file's splits, and notes. `rows` are the items in the order of the data's file."""
    content = load_arrays(path)[1] if path.suffix.lower() == ".npz" else _load_json(path)
    keys = _keys_by_part(content, path.name)
    are_ids = all(_holds_ids(key, content[key]) for key in keys.values() if content[key].size)
    known = KnownIds(ids)

    folds_by_part = {}
    for part, key in keys.items():
        where = f"{path.name}: {key}"
        if are_ids:
            folds_by_part[part] = [_id_numbers(fold, known, where) for fold in np.atleast_2d(content[key])]
        else:
            folds_by_part[part] = _row_numbers(key, content[key], len(rows), where)

    splits = []
    for fold in range(_count_folds(folds_by_part, path.name)):
        members = {part: folds[fold % len(folds)] for part, folds in folds_by_part.items()}
        entries = np.concatenate(list(members.values()))
        parts = np.repeat(list(members), [len(numbers) for numbers in members.values()])
        if are_ids:
            splits.append(parts_of(place(entries, parts, known.names, path.name)[known.of_items]))
        else:
            splits.append(in_data_order(place(entries, parts, ids[rows], path.name), rows))
    kind = "by id" if are_ids else "by the data's rows, counted from 0"
    return tuple(splits), [f"{path.name} gives the split, {kind}."]


def _load_json(path: Path) -> dict[str, np.ndarray]:
    with reading(path, 'JSON such as {"train": [0, 1], "val": [2], "test": [3]}'):
        return {key: np.array(values) for key, values in json.loads(path.read_bytes()).items()}


def _keys_by_part(content: Mapping[str, Any], name: str) -> dict[int, str]:
    keys: dict[int, str] = {}
    for key in content:
        part = PART_NAMES.get(" ".join(word for word in words(key) if word not in OTHER_WORDS))
        if part in keys:
            raise InputError(f"{name} has both {keys[part]} and {key}. Keep one, with a row for each fold.")
        if part is not None:
            keys[part] = key
    if TRAIN not in keys or TEST not in keys:
        raise InputError(f"{name} needs train and test, and may have val. It has: {listing(content) or 'nothing'}.")
    return keys


def _holds_ids(key: str, values: np.ndarray) -> bool:
    return values.dtype.kind in "US" or not ID_WORDS.isdisjoint(words(key))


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
    if values.dtype == bool or (is_yes_or_no and (is_called_a_mask or max(values.shape) > 2)):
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
    is_one_column = values.ndim == 2 and values.shape[1] == 1  # As `nonzero()` leaves it.
    return list(np.atleast_2d(values.ravel() if is_one_column else values).astype(int))


def _count_folds(folds_by_part: dict[int, list[np.ndarray]], name: str) -> int:
    """A part that is given once is the same in every fold."""
    most = max(map(len, folds_by_part.values()))
    if any(len(folds) not in (1, most) for folds in folds_by_part.values()):
        counts = listing(f"{PARTS[part]} {len(folds)}" for part, folds in folds_by_part.items())
        raise InputError(f"{name} has different numbers of folds: {counts}.")
    return most
