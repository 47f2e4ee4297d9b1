"""Finding, fingerprinting and batching the items of a task."""

import contextlib

import numpy as np
import pandas as pd
import torch

from gnnrun.errors import InputError, suggest
from gnnrun.graphs.batching.samples import Samples

SEEN_SKETCH, HELD_OUT_SKETCH = 200_000, 20_000


def find_item(ids: np.ndarray, item: str) -> int:
    """`item` may have the apostrophe that a CSV file puts before an id such as +1-555."""
    for spelling in (item, item.removeprefix("'")):
        if len(found := np.flatnonzero(ids == spelling)):
            return int(found[0])
    raise InputError(f"There is no item {item!r}. {suggest(item, ids[:5000].tolist())}")


def find_pair(ids: np.ndarray, item: str) -> list[int]:
    """`SOURCE,TARGET`, where ids may hold commas themselves."""
    for cut in (index for index, letter in enumerate(item) if letter == ","):
        if np.isin(ids, [item[:cut], item[:cut].removeprefix("'")]).any():
            with contextlib.suppress(InputError):
                return [find_item(ids, item[:cut]), find_item(ids, item[cut + 1 :])]
    raise InputError(f"--item {item!r} must be SOURCE,TARGET: the ids of two nodes.")


def hashed(ids: np.ndarray) -> np.ndarray:
    return pd.util.hash_array(ids, categorize=False).view(np.int64)


def hashed_pairs(ids: np.ndarray, index: np.ndarray) -> np.ndarray:
    """The same for either direction."""
    return hashed(ids)[index].sum(0)


def sketch(hashes: np.ndarray, most: int) -> np.ndarray:
    """The `most` smallest, which are the same items wherever they are met."""
    hashes = hashes.view(np.int64)
    return hashes if len(hashes) <= most else np.partition(hashes, most)[:most].copy()


def sample_hashes(samples: Samples, parts: list[str], most: int) -> dict[str, np.ndarray]:
    """The labelled samples of these parts, by id and by content."""
    ids = samples.ids[samples.rows_in(parts)]
    return {"labels": hashed(ids), "label contents": sketch(samples.contents(parts), most)}


def shuffled_batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """A last batch of one sample joins the one before it: it would give batch norm nothing to go on."""
    order = rows[torch.randperm(len(rows)).numpy()]
    return np.split(order, range(size, len(order) - (size > 1), size))


def in_batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(rows, range(size, len(rows), size))


def spread_sample(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the rows, evenly spaced."""
    return rows[:: max(1, -(-len(rows) // most))]
