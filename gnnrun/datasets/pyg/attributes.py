"""Keeping the attributes of a PyG graph that gnnrun gives no meaning to, such as `pe`, `time` or `edge_type`.

An array with a row for each node goes into `Network.attributes`, and one with a row for each edge into
`Links.attributes`. Whatever fits neither is named in a note, so that nothing is lost in silence.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from gnnrun.data.conversion import lies_in_columns
from gnnrun.errors import listing

NOT_A_ROW_EACH = "they are not numbers with a row for each node or edge"
DIFFERS_BY_DIRECTION = "they differ between an edge's two directions, which are stored as one link"
DIFFERS_AMONG_REPEATS = "they differ between the repeats of an edge, which are merged into one link"
DIFFERS_IN_SHAPE = "their shape differs between types"
TOO_LARGE_FOR_BLANKS = "some types lack them, and their numbers are too large for an array that can hold NaN"
LARGEST_EXACT_INTEGER = 2**53


@dataclass(frozen=True)
class Destination:
    """Where the rows of one PyG storage go: row i belongs to the node or link `index[i]` of the record."""

    index: np.ndarray
    is_reversed: np.ndarray | bool = False
    """Which rows are edges that run against their link."""


class Piece(NamedTuple):
    """The values that one PyG storage has for an attribute. A typed graph has a storage for each type."""

    name: str
    values: np.ndarray
    destination: Destination


class Loss(NamedTuple):
    """An attribute that cannot be kept."""

    name: str
    reason: str


class Extras(NamedTuple):
    """The uninterpreted attributes of one storage, by what they have a row for."""

    of_nodes: dict[str, np.ndarray]
    of_edges: dict[str, np.ndarray]
    losses: list[Loss]


class Gathered(NamedTuple):
    """Attributes with a row for each node, or for each link, of a record."""

    attributes: dict[str, np.ndarray]
    losses: list[Loss]
    with_blanks: list[str]
    """The attributes that only some types have. The rows of the other types are NaN."""


class _CannotKeep(Exception):
    """Its message is the reason."""


def find_extras(storage: Any, interpreted: Collection[str], num_nodes: int | None, num_edges: int | None) -> Extras:
    """Sorts the attributes of a PyG `Data` or storage by their number of rows.

    Where there are as many edges as nodes, a name with `edge` in it belongs to the edges, as it does in PyG.
    """
    extras = Extras({}, {}, [])
    for name in sorted(storage.keys()):
        if name in interpreted:
            continue
        values = _as_rows(name, storage[name])
        if values is None or len(values) not in (num_nodes, num_edges):
            extras.losses.append(Loss(name, NOT_A_ROW_EACH))
        elif len(values) == num_edges and (num_edges != num_nodes or "edge" in name):
            extras.of_edges[name] = values
        else:
            extras.of_nodes[name] = values
    return extras


def pieces_of(attributes: dict[str, np.ndarray], destination: Destination) -> list[Piece]:
    return [Piece(name, values, destination) for name, values in attributes.items()]


def gather(pieces: Iterable[Piece], count: int) -> Gathered:
    """Joins the pieces of each attribute into one array, with a row for each of `count` nodes or links."""
    by_name = defaultdict(list)
    for piece in pieces:
        by_name[piece.name].append(piece)

    gathered = Gathered({}, [], [])
    for name, same_attribute in by_name.items():
        try:
            index, values = _one_value_each(same_attribute)
            if len(index) < count:
                values = _with_blank_rows(index, values, count)
                gathered.with_blanks.append(name)
            gathered.attributes[name] = values
        except _CannotKeep as reason:
            gathered.losses.append(Loss(name, str(reason)))
    return gathered


def attribute_notes(losses: Iterable[Loss], with_blanks: Iterable[str] = ()) -> tuple[str, ...]:
    """A note for each reason why attributes were left out, and one for those that were filled up with NaN."""
    names_by_reason = defaultdict(list)
    for loss in dict.fromkeys(losses):
        names_by_reason[loss.reason].append(loss.name)
    notes = [
        f"Left out these attributes of the PyG data, as {reason}: {listing(names, len(names))}."
        for reason, names in names_by_reason.items()
    ]
    partial = list(dict.fromkeys(with_blanks))
    if partial:
        notes.append(f"These attributes of the PyG data are NaN for the types that lack them: {listing(partial)}.")
    return tuple(notes)


def to_numpy(tensor: torch.Tensor) -> np.ndarray:
    dense = tensor.detach().to_dense()
    if dense.dtype == torch.bfloat16:  # NumPy has no such type.
        dense = dense.float()
    return dense.numpy()


def _as_rows(name: str, value: object) -> np.ndarray | None:
    """`value` as an array of numbers whose first axis counts its rows, or None if it is no such thing."""
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided and "adj" in name:  # A dense copy would have num_nodes² entries.
            return None
        values = to_numpy(value)
    elif isinstance(value, np.ndarray):
        values = value
    elif isinstance(value, list | tuple) and all(isinstance(item, int | float) for item in value):
        values = np.array(value)
    else:
        return None
    if values.ndim == 0 or values.dtype.kind not in "biuf" or lies_in_columns(name, values.shape):
        return None
    return values


def _one_value_each(pieces: list[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """The nodes or links that the pieces cover, in order, and the value of each."""
    if len({piece.values.shape[1:] for piece in pieces}) > 1:
        raise _CannotKeep(DIFFERS_IN_SHAPE)
    values = np.concatenate([piece.values for piece in pieces])
    index = np.concatenate([piece.destination.index for piece in pieces])
    directed_index = np.concatenate([2 * piece.destination.index + piece.destination.is_reversed for piece in pieces])
    if not _agree_within(directed_index, values):
        raise _CannotKeep(DIFFERS_AMONG_REPEATS)
    if not _agree_within(index, values):
        raise _CannotKeep(DIFFERS_BY_DIRECTION)
    covered, first_row = np.unique(index, return_index=True)
    return covered, values[first_row]


def _agree_within(group: np.ndarray, values: np.ndarray) -> bool:
    """Whether all rows of one group hold the same value."""
    _, first_row, group_of_row = np.unique(group, return_index=True, return_inverse=True)
    return np.array_equal(values[first_row[group_of_row]], values, equal_nan=True)


def _with_blank_rows(index: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    if values.dtype.kind in "iu" and np.abs(values).max(initial=0) > LARGEST_EXACT_INTEGER:
        raise _CannotKeep(TOO_LARGE_FOR_BLANKS)
    dtype = np.promote_types(values.dtype, np.float32)
    filled = np.full((count, *values.shape[1:]), np.nan, dtype=dtype)
    filled[index] = values
    return filled
