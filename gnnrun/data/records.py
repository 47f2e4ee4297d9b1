"""What a data set returns: a record of NumPy arrays, before any split, scaling or building of graphs.

    Network      one graph, or one set of points to build a graph on
    Collection   many graphs
    Ratings      what users think of items

`gnnrun.data.sensors` has the records of sensor data. Named data sets and the user's files return the same records.

A record's fingerprint hashes its fields by name and in order, and runs save it. So fields keep their names and places.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.features.contracts import Features, NodeTable
from gnnrun.data.fingerprint import NOT_CONTENT, fingerprint_of
from gnnrun.data.molecules import Molecules
from gnnrun.data.outline import Outline

PARTS = ("train", "val", "test")
WITHOUT_REPEATS = "without_repeats"


class Dataset(ABC):
    """A source of data. Its constructor takes the keys of its config file, and `data_dir` if it names that."""

    @abstractmethod
    def read(self) -> "Record":
        """The same options and files must give the same record. Raise `InputError` for missing or malformed data."""


def numbered(count: int) -> np.ndarray:
    """The ids "0", "1", "2"... for items that have no names of their own."""
    return np.arange(count).astype(str).astype(object)


@dataclass(frozen=True, eq=False)
class Parts:
    """One split: the indices of the items in each part. An item is in at most one of the three."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray
    without_repeats: np.ndarray | None = None
    """Where some test items repeat an item of training or validation: the other test items. Splitting sets it."""

    def __getitem__(self, part: str) -> np.ndarray:
        return getattr(self, part)

    @property
    def holds_out(self) -> bool:
        """False in a refit, where every item trains and nothing is scored."""
        return len(self.val) + len(self.test) > 0

    def names(self, count: int) -> np.ndarray:
        """The part of each of `count` items, blank for those in none."""
        names = np.full(count, "", dtype=object)
        for part in PARTS:
            names[self[part]] = part
        return names


@dataclass(frozen=True, eq=False)
class Labels:
    """What is to be predicted for each item: a class, or some numbers. `Labels.of` makes them from an array."""

    values: np.ndarray
    """With `classes`, [num_items] indices into them, −1 for blank. Without, [num_items, num_targets], NaN for blank."""
    classes: tuple[str, ...] | None = None
    """The name of each class."""
    names: tuple[str, ...] = ("label",)
    """The name of each target. Classes are one target."""
    metric: str | None = None
    """The metric that the data set is known by, such as `roc_auc`, if it is not to be chosen from the labels."""
    flags: bool = False
    """Whether each of the numbers is a yes or no, as 1 or 0."""
    class_order: str = field(default="sorted", metadata=NOT_CONTENT)
    """`sorted` keeps `classes` as they are. `training` ranks them by size in training, so names decide nothing."""

    @classmethod
    def of(cls, y: np.ndarray, metric: str | None = None) -> "Labels":
        """One whole number or name for each item is its class. Floats, or several columns, are targets.

        A blank is a negative number, None among names, or NaN.
        """
        y = np.asarray(y)
        if y.ndim == 1 and _are_names(y):
            codes, classes = pd.factorize(y, sort=True)
            return cls(codes, classes=tuple(str(name) for name in classes), metric=metric)
        if y.dtype.kind == "f" or y.size > len(y):
            return cls._of_targets(y.reshape(len(y), -1).astype(np.float64), metric)
        return cls._of_classes(y.reshape(len(y)).astype(np.int64), metric)

    @classmethod
    def _of_targets(cls, values: np.ndarray, metric: str | None) -> "Labels":
        num_targets = values.shape[1]
        names = ("label",) if num_targets == 1 else tuple(f"label_{index}" for index in range(num_targets))
        known_values = values[~np.isnan(values)]
        return cls(values, names=names, metric=metric, flags=bool(np.isin(known_values, (0, 1)).all()))

    @classmethod
    def _of_classes(cls, y: np.ndarray, metric: str | None) -> "Labels":
        is_known = y >= 0
        classes = np.unique(y[is_known])
        codes = np.where(is_known, np.searchsorted(classes, y), -1)
        return cls(codes, classes=tuple(str(number) for number in classes), metric=metric)

    @property
    def known(self) -> np.ndarray:
        """[num_items]: whether the item has a class, or at least one of its targets."""
        if self.classes is not None:
            return self.values >= 0
        return ~np.isnan(self.values).all(axis=1)

    def take(self, items: np.ndarray) -> "Labels":
        """Those of some items, given as a mask or an index."""
        return replace(self, values=self.values[items])


def _are_names(values: np.ndarray) -> bool:
    """Text that spells whole numbers is taken for those numbers."""
    is_text = pd.api.types.infer_dtype(values) == "string"
    return is_text and not pd.Series(values).str.fullmatch(r"-?\d+", na=False).all()


@dataclass(frozen=True, eq=False)
class Links:
    """A graph's edges. An undirected link is stored once, so that no split can part its two directions."""

    index: np.ndarray
    """[2, num_links]: the numbers of the source and the target node. It is PyG's `edge_index`, without mirrors."""
    directed: bool = False
    """If not, messages go both ways along each link."""
    weight: np.ndarray | None = None
    """[num_links]"""
    attr: np.ndarray | None = None
    """[num_links, num_edge_features]: numbers that reach the model as they are, as `edge_attr`."""
    type: np.ndarray | None = None
    """[num_links]: an index into `type_names`."""
    type_names: tuple[str, ...] = ()
    """The name of each relation."""
    labels: Labels | None = None
    """One for each link, for `task=edge`."""
    splits: tuple[Parts, ...] = ()
    """The splits of the links that come with the data."""
    attributes: dict[str, np.ndarray] = field(default_factory=dict, metadata=NOT_CONTENT)
    """Further arrays with a row for each link. They reach the model as `Graph.edge_attributes`."""
    first_negative: str = field(default="", metadata=NOT_CONTENT)
    """Where in the user's file the first negative weight is, for the message of a model that refuses it."""
    problem: str = field(default="", metadata=NOT_CONTENT)
    """Why these may not all be links. Only a task that predicts links raises it."""
    edge_index: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """In a large graph, `index` may be a view of the start of this, in which the mirrors follow. That spares a copy."""

    def __len__(self) -> int:
        return self.index.shape[1]

    def take(self, links: np.ndarray) -> "Links":
        """Some links, given as a mask or an index. The splits are dropped, since their indices would be wrong."""
        return replace(
            self,
            index=self.index[:, links],
            weight=None if self.weight is None else self.weight[links],
            attr=None if self.attr is None else self.attr[links],
            type=None if self.type is None else self.type[links],
            labels=None if self.labels is None else self.labels.take(links),
            splits=(),
            edge_index=None,
            attributes={name: values[links] for name, values in self.attributes.items()},
        )

    def among(self, nodes: np.ndarray, num_nodes: int) -> "Links":
        """The links inside `nodes`, which is a sorted subset of all `num_nodes`, with their ends numbered within it."""
        position = np.full(num_nodes, -1)
        position[nodes] = np.arange(len(nodes))
        is_inside = (position[self.index] >= 0).all(axis=0)
        inside = self.take(is_inside)
        return replace(inside, index=position[inside.index])


@dataclass(frozen=True, eq=False)
class EdgeRows:
    """The rows of an edge table in which several may join the same two nodes, as payments between two accounts do."""

    links: Links
    """One for each row."""
    merged: np.ndarray
    """[num_rows]: which of the network's links each row became part of."""
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """The rows' indices, in the order of the user's file."""
    drops_copied_weight: bool = field(default=False, metadata=NOT_CONTENT)
    """Whether the weight, which the user did not name, is left out if it copies the edges' label."""


class NodeKinds(NamedTuple):
    """Sets of nodes that a file tells apart without giving them a type, such as users and items."""

    codes: np.ndarray
    """[num_nodes]: an index into `names`."""
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Record:
    """What any record may say about how it was read. A data set needs to set none of it."""

    notes: tuple[str, ...] = field(default=(), metadata=NOT_CONTENT)
    """What reading did that the user should know, in sentences."""
    inferred_options: dict[str, Any] = field(default_factory=dict, metadata=NOT_CONTENT)
    """The data set's options that reading worked out for itself. New files are read with them."""
    drops_label_copies: bool = field(default=False, metadata=NOT_CONTENT)
    """Whether features that copy the label on the training part are left out."""
    label_problem: str = field(default="", metadata=NOT_CONTENT)
    """Why a column that looked like the label could not be read. Only a task that needs labels raises it."""
    outline: Outline | None = field(default=None, metadata=NOT_CONTENT)
    """If it was made of several linked tables."""
    known_by: str = field(default="", metadata=NOT_CONTENT)
    """Stands in for the fingerprint of data whose last bits depend on the processor that computed them."""

    @cached_property
    def fingerprint(self) -> str:
        """Equal for records with the same content."""
        if self.known_by:
            return self.known_by
        return fingerprint_of(self)


@dataclass(frozen=True, eq=False, kw_only=True)
class Network(Record):
    """One graph, or one set of points to build a graph on. A node's number is its place in `ids`."""

    ids: np.ndarray
    """[num_nodes]: a distinct string for each node, by which predictions name it. See `numbered`."""
    features: Features | None = None
    """A row for each node."""
    labels: Labels | None = None
    """One for each node."""
    links: Links | None = None
    edge_features: Features | None = None
    """A row for each link. Unlike `links.attr`, they are fitted on the training part."""
    pos: np.ndarray | None = None
    """[num_nodes, num_dimensions]: where each node is."""
    splits: tuple[Parts, ...] = ()
    """The splits of the nodes that come with the data. Several are folds."""
    node_type: np.ndarray | None = None
    """[num_nodes]: an index into `node_type_names`."""
    node_type_names: tuple[str, ...] = ()
    edge_rows: EdgeRows | None = None
    """If it is there, `edge_features` and the edges' labels belong to its rows, and not to `links`."""
    attributes: dict[str, np.ndarray] = field(default_factory=dict, metadata=NOT_CONTENT)
    """Further arrays with a row for each node. They reach the model as `Graph.node_attributes`."""
    kinds: NodeKinds | None = field(default=None, metadata=NOT_CONTENT)
    """For nodes that have no `node_type`."""
    typed_ids: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """Where ids repeat between types, `ids` are such as `user:1`, and these are as the file has them."""
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """The nodes' numbers, in the order of the user's file. Predictions are listed in it, and only for these."""
    leaky_transforms: tuple[str, ...] = field(default=(), metadata=NOT_CONTENT)
    """The data set's own transforms that changed its features or links, with the whole graph in view."""
    table: NodeTable | None = field(default=None, metadata=NOT_CONTENT)
    """If the nodes are the rows of a user's table."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def link_index(self) -> np.ndarray:
        """[2, num_links], even if there are none."""
        if self.links is None:
            return np.empty((2, 0), dtype=np.int64)
        return self.links.index

    def type_of_nodes(self) -> np.ndarray:
        """[num_nodes]: the name of each node's type or kind, for a network that has either."""
        if self.node_type is None and self.kinds is not None:
            return np.array(self.kinds.names, dtype=object)[self.kinds.codes]
        return np.array(self.node_type_names, dtype=object)[self.node_type]


@dataclass(frozen=True, eq=False, kw_only=True)
class Collection(Record):
    """Many graphs, such as molecules, each of which is one item."""

    ids: np.ndarray
    """[num_graphs]: a distinct string for each graph."""
    network: Network
    """All the graphs as one, with the nodes of each after those of the one before. No link joins two graphs."""
    sizes: np.ndarray
    """[num_graphs]: how many nodes each has."""
    labels: Labels | None = None
    """One for each graph."""
    splits: tuple[Parts, ...] = ()
    """The splits of the graphs that come with the data. Several are folds."""
    groups: np.ndarray | None = None
    """[num_graphs]: a split keeps graphs with the same code in one part."""
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """The graphs' numbers, in the order of the user's file. Predictions are listed in it."""
    molecules: Molecules | None = field(default=None, metadata=NOT_CONTENT)
    """If the graphs are molecules whose SMILES are known."""

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True, eq=False, kw_only=True)
class Ratings(Record):
    """What users think of items. A user rates an item at most once."""

    users: np.ndarray
    """[num_users]: their ids."""
    items: np.ndarray
    """[num_items]: their ids."""
    user: np.ndarray
    """[num_ratings]: an index into `users`."""
    item: np.ndarray
    """[num_ratings]: an index into `items`."""
    values: np.ndarray
    """[num_ratings]: the ratings themselves."""
    splits: tuple[Parts, ...] = ()
    """The splits of the ratings that come with the data. Several are folds."""
    titles: np.ndarray | None = None
    """[num_items]: the names to show for the items."""
    are_clicks: bool = field(default=False, metadata=NOT_CONTENT)
    """Whether the data only says who chose what. All `values` are then 1."""
    highest: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """[num_ratings]: the highest of each pair's rows, if `values` are means of several."""
