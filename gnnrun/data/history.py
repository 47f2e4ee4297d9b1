"""The record of a graph that changes in time, and the questions that are asked of one."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from gnnrun.data.features.contracts import Features
from gnnrun.data.fingerprint import NOT_CONTENT
from gnnrun.data.records import Labels, Network, Parts, Record

ALWAYS = -np.inf
"""The time of a node that has none, and is there from the start."""
NEVER = np.inf
"""The time of a node for which it cannot be told. No example sees it."""
Regime = Literal["rolling", "frozen"]
"""Whether a held-out example sees all that came before it, or only what came before its part."""


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeExamples:
    """Questions about nodes, each as of a time. A node may be asked about many times."""

    ids: np.ndarray
    """[num_examples]: a distinct string for each."""
    nodes: np.ndarray
    time: np.ndarray
    is_own_time: bool
    """Whether each is asked at the moment that its node appears. The node's own row is then part of the question."""
    labels: Labels | None = None
    splits: tuple[Parts, ...] = ()
    features: Features | None = None
    """A row for each example."""
    file_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)

    def __len__(self) -> int:
        return len(self.nodes)


@dataclass(frozen=True, eq=False, kw_only=True)
class History(Record):
    """A network whose links, nodes or both have times. Links between the same two nodes are separate events."""

    network: Network
    """Links with one time come in an order that no other link affects."""
    link_time: np.ndarray | None = None
    """[num_links]. Without it, a link is there once both of its ends are."""
    node_time: np.ndarray | None = None
    """[num_nodes]. It may be `ALWAYS` or `NEVER`."""
    dated: bool
    """Whether times are seconds since 1970, and not plain numbers."""
    link_outcomes: Features | None = None
    node_outcomes: Features | None = None
    """What is known of a link or a node only once it has happened. Later examples read it, and its own never does."""
    examples: NodeExamples | None = None
    is_relational: bool = False
    """Whether the nodes are the rows of tables, and each type of link is a column by which one names another."""
    link_order: np.ndarray | None = field(default=None, metadata=NOT_CONTENT)
    """The links' numbers, in the order of the user's file."""


def spell_times(times: np.ndarray, dated: bool) -> np.ndarray:
    """As text, such as `2024-01-31`, `2024-01-31 08:15:00` or `17`. Each is spelled whatever the others are."""
    distinct, inverse = np.unique(times, return_inverse=True)
    if dated:
        stamps = np.datetime_as_string((distinct * 1e6).round().astype("datetime64[us]"))
        text = pd.Series(stamps, dtype="str").str.replace(r"\.?0*$", "", regex=True).str.removesuffix("T00:00:00")
        text = text.str.replace("T", " ")
    else:
        text = pd.Series(distinct).astype("str").str.removesuffix(".0")
    return text.to_numpy(dtype=object)[inverse]


def column_of_times(times: np.ndarray, dated: bool) -> np.ndarray:
    """As `spell_times`, but all in one format, so that other programs read the column as dates."""
    if not dated:
        return spell_times(times, dated)
    distinct, inverse = np.unique(times, return_inverse=True)
    stamps = pd.Series((distinct * 1e6).round().astype("datetime64[us]"))
    return stamps.astype("str").to_numpy(dtype=object)[inverse]


def read_moment(text: str, dated: bool) -> float | None:
    """The time that `spell_times` would spell so, or None if the text is none."""
    try:
        moment = pd.to_datetime(text, format="ISO8601", utc=True).timestamp() if dated else float(text)
    except ValueError:
        return None
    return moment if np.isfinite(moment) else None


def numbered_if_repeated(ids: np.ndarray, file_order: np.ndarray | None) -> np.ndarray:
    """The second of some equal ids in the user's file gets `#2`, and so on."""
    order = np.arange(len(ids)) if file_order is None else file_order
    in_file = pd.Series(ids[order], index=order, dtype="str")
    repeat = in_file.groupby(in_file).cumcount()
    distinct = in_file.mask(repeat > 0, in_file + "#" + (repeat + 1).astype(str))
    return distinct.sort_index().to_numpy(dtype=object)
