"""What data sets return. Named data sets and the user's files return the same records."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torch import Tensor

from gnnrun.data.feature_states import FeatureState

Fitted = dict[str, Any]
"""Whatever was fitted on training data, as tensors and plain containers."""
NOT_CONTENT = {"content": False}
"""Marks a field that is no part of a record's fingerprint."""


@dataclass(frozen=True, eq=False)
class Parts:
    """Indices of the items in each part of one split."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray
    without_repeats: np.ndarray | None = None
    """Where some test items repeat an item of training or validation: the other test items."""

    def __getitem__(self, part: str) -> np.ndarray:
        return getattr(self, part)

    def names(self, count: int) -> np.ndarray:
        """The part of each of `count` items, blank for those in none."""
        names = np.full(count, "", dtype=object)
        for part in PARTS:
            names[self[part]] = part
        return names


PARTS = ("train", "val", "test")
WITHOUT_REPEATS = "without_repeats"


@dataclass(frozen=True, eq=False)
class Labels:
    """Class codes [N] with -1 for blank, or, without `classes`, numbers [N, targets] with NaN for blank.

    With `flags` each of those numbers is a yes or no. `metric` is the one that the data set is known by.
    """

    values: np.ndarray
    classes: tuple[str, ...] | None = None
    names: tuple[str, ...] = ("label",)
    metric: str | None = None
    flags: bool = False
    class_order: str = field(default="sorted", metadata=NOT_CONTENT)

    @classmethod
    def of(cls, y: np.ndarray, metric: str | None = None) -> "Labels":
        """Whole numbers are classes, negative for blank; anything else is a quantity."""
        if y.dtype.kind == "f" or y.size > len(y):
            values = y.reshape(len(y), -1).astype(np.float64)
            width = values.shape[1]
            names = ("label",) if width == 1 else tuple(f"label_{index}" for index in range(width))
            flags = bool(np.isin(values[~np.isnan(values)], (0, 1)).all())
            return cls(values, names=names, metric=metric, flags=flags)
        y = y.reshape(len(y)).astype(np.int64)
        classes = np.unique(y[y >= 0])
        return cls(np.where(y >= 0, np.searchsorted(classes, y), -1), tuple(map(str, classes)), metric=metric)

    @property
    def known(self) -> np.ndarray:
        return self.values >= 0 if self.classes is not None else ~np.isnan(self.values).all(1)

    def take(self, rows: np.ndarray) -> "Labels":
        return replace(self, values=self.values[rows])


class RawColumns(NamedTuple):
    """Features before any fitting: `values` [N, columns], NaN for blank. Where not `numeric`, they are codes."""

    names: list[str]
    values: np.ndarray
    numeric: np.ndarray


class Features(ABC):
    """Raw features, and how to turn them into numbers for a model."""

    @abstractmethod
    def fit(self, rows: np.ndarray) -> FeatureState:
        """Learn scales and vocabularies from `rows` alone."""

    @abstractmethod
    def transform(self, state: FeatureState) -> Tensor:
        """Finite float32 [N, columns] for every row."""

    def notes(self, state: FeatureState) -> list[str]:
        """What `transform` did that the user should know."""
        return []

    def raw(self) -> RawColumns | None:
        """For finding repeated rows and copies of the label. None if the features only say which node is which."""
        return None

    def without(self, names: list[str]) -> "Features":
        """Features whose `fit` leaves out these of the `raw` columns."""
        return self


@dataclass(frozen=True, eq=False)
class Links:
    """Edges, each stored once: an undirected link is one column of `index`, so no split can part its directions."""

    index: np.ndarray
    directed: bool = False
    weight: np.ndarray | None = None
    attr: np.ndarray | None = None
    type: np.ndarray | None = None
    type_names: tuple[str, ...] = ()
    labels: Labels | None = None
    splits: tuple[Parts, ...] = ()
    attributes: dict[str, np.ndarray] = field(default_factory=dict, metadata=NOT_CONTENT)
    """Further arrays with a row for each link. They reach the model as `Graph.edge_attributes`."""
    first_negative: str = field(default="", metadata=NOT_CONTENT)
    problem: str = field(default="", metadata=NOT_CONTENT)
    """Why these may not all be links. Only a task that predicts links raises it."""

    def __len__(self) -> int:
        return self.index.shape[1]

    def take(self, rows: np.ndarray) -> "Links":
        columns: dict[str, Any] = {
            name: value[rows] for name in ("weight", "attr", "type") if (value := getattr(self, name)) is not None
        }
        columns["attributes"] = {name: values[rows] for name, values in self.attributes.items()}
        labels = self.labels and self.labels.take(rows)
        return replace(self, index=self.index[:, rows], labels=labels, splits=(), **columns)

    def among(self, nodes: np.ndarray, count: int) -> "Links":
        """The links inside `nodes`, a sorted subset of `count` nodes, numbered within it."""
        position = np.full(count, -1)
        position[nodes] = np.arange(len(nodes))
        inside = self.take((position[self.index] >= 0).all(0))
        return replace(inside, index=position[inside.index])


@dataclass(frozen=True, eq=False)
class EdgeRows:
    """The rows of an edge table, before those for one link were merged. Row i became the link `merged[i]`."""

    links: Links
    merged: np.ndarray
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    drops_copied_weight: bool = field(default=False, metadata=NOT_CONTENT)
    """Whether the weight, which the user did not name, is left out if it copies the edges' label."""


class NodeKinds(NamedTuple):
    """Which of `names` each node is, where a file tells sets of nodes apart without giving them a type."""

    codes: np.ndarray
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    """`notes` say what reading did. `inferred_options` holds the data set options that reading worked out for itself,
    so that new files are read in the same way."""

    notes: tuple[str, ...] = field(default=(), metadata=NOT_CONTENT)
    inferred_options: dict[str, Any] = field(default_factory=dict, metadata=NOT_CONTENT)
    drops_label_copies: bool = field(default=False, metadata=NOT_CONTENT)
    """Whether features that copy the label on the training part are left out."""
    label_problem: str = field(default="", metadata=NOT_CONTENT)
    """Why a column that looked like the label could not be read. Only a task that needs labels raises it."""
    known_by: str = field(default="", metadata=NOT_CONTENT)
    """Stands in for the fingerprint of data whose last bits depend on the processor that computed them."""

    @cached_property
    def fingerprint(self) -> str:
        if self.known_by:
            return self.known_by
        digest = hashlib.sha256()
        _feed(digest, self)
        return digest.hexdigest()[:32]


@dataclass(frozen=True, eq=False, kw_only=True)
class Network(Record):
    """One graph, or one set of points to build a graph on. `file_order` lists the nodes as the user's file did."""

    ids: np.ndarray
    features: Features | None = None
    labels: Labels | None = None
    links: Links | None = None
    edge_features: Features | None = None
    pos: np.ndarray | None = None
    splits: tuple[Parts, ...] = ()
    node_type: np.ndarray | None = None
    node_type_names: tuple[str, ...] = ()
    edge_rows: EdgeRows | None = None
    """If it is there, `edge_features` and the edges' labels belong to its rows, and not to `links`."""
    attributes: dict[str, np.ndarray] = field(default_factory=dict, metadata=NOT_CONTENT)
    """Further arrays with a row for each node. They reach the model as `Graph.node_attributes`."""
    kinds: NodeKinds | None = field(default=None, metadata=NOT_CONTENT)
    typed_ids: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """Where ids repeat between types, `ids` are such as `user:1`, and these are as the file has them."""
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def link_index(self) -> np.ndarray:
        """[2, links]"""
        return np.empty((2, 0), dtype=np.int64) if self.links is None else self.links.index

    def type_of_nodes(self) -> np.ndarray:
        """The name of each node's type or kind, for a network that has either."""
        codes, names = self.kinds if self.node_type is None and self.kinds else (self.node_type, self.node_type_names)
        return np.array(names, dtype=object)[codes]


@dataclass(frozen=True, eq=False, kw_only=True)
class Collection(Record):
    """Many graphs, whose nodes lie one graph after another in `network`. A split never parts one of `groups`."""

    ids: np.ndarray
    network: Network
    sizes: np.ndarray
    labels: Labels | None = None
    splits: tuple[Parts, ...] = ()
    groups: np.ndarray | None = None
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ratings(Record):
    """`user` and `item` index `users` and `items`, with each pair at most once."""

    users: np.ndarray
    items: np.ndarray
    user: np.ndarray
    item: np.ndarray
    values: np.ndarray
    splits: tuple[Parts, ...] = ()
    titles: np.ndarray | None = None


class Dataset(ABC):
    @abstractmethod
    def read(self) -> Record:
        """Raise `InputError` for data that is missing or malformed."""


def numbered(count: int) -> np.ndarray:
    return np.arange(count).astype(str).astype(object)


def _feed(digest: Any, value: Any) -> None:
    if hasattr(value, "fingerprint_parts"):  # The class says for itself what stands for it.
        for item in value.fingerprint_parts():
            _feed(digest, item)
    elif is_dataclass(value):
        for part in fields(value):
            content = getattr(value, part.name)
            # Unset fields are skipped, so that a field added in a later release leaves old fingerprints as they are.
            unset = isinstance(content, type(part.default)) and content == part.default
            if part.metadata.get("content", True) and not unset:
                _feed(digest, (part.name, content))
    elif isinstance(value, pd.DataFrame):
        for name in sorted(value.columns):
            _feed(digest, (name, value[name]))
    elif isinstance(value, pd.Series) or (isinstance(value, np.ndarray) and value.dtype.kind in "OU"):
        digest.update("\0".join(value.tolist()).encode())
    elif isinstance(value, np.ndarray):
        digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8))
    elif isinstance(value, tuple | list):
        for item in value:
            _feed(digest, item)
    elif isinstance(value, dict):
        _feed(digest, sorted(value.items()))
    else:
        digest.update(repr(value).encode())
