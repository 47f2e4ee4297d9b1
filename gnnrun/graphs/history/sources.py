"""All that a history says about its nodes, links and examples, as groups of features that are fitted one by one."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.composite import IdentityFeatures, by_node_type, sparse_rows
from gnnrun.data.features.contracts import Features
from gnnrun.data.features.states import FeatureState, IdentityState, as_form
from gnnrun.data.history import History
from gnnrun.data.records import Labels
from gnnrun.tables.cells import category_key

Owner = Literal["nodes", "links", "examples"]
PastLabels = Literal["none", "nodes", "links"]
"""Whose labels later examples may read."""
LABELS = "labels"
LINK_TYPES = "types of links"


class Source(NamedTuple):
    features: Features
    owner: Owner
    rows: np.ndarray
    """Which node, link or example each row belongs to."""
    prefix: str = ""
    """What the names of its columns start with."""
    is_outcome: bool = False


@dataclass(frozen=True, eq=False)
class Categories(Features):
    """A column for each of `names` that training has. A code of −1 is blank."""

    codes: np.ndarray
    names: tuple[str, ...]

    def fit(self, rows: np.ndarray) -> IdentityState:
        codes = self.codes[rows]
        return IdentityState(names=[self.names[code] for code in pd.unique(codes[codes >= 0])])

    def transform(self, state: FeatureState) -> Tensor:
        trained = as_form(state, IdentityState).names
        by_key = {category_key(name): column for column, name in enumerate(trained)}
        by_name = {name: column for column, name in enumerate(trained)}
        column_of_code = [by_name.get(name, by_key.get(category_key(name), -1)) for name in self.names]
        column = torch.tensor([*column_of_code, -1])[self.codes]
        row = (column >= 0).nonzero().squeeze(1)
        return sparse_rows(row, column[row], torch.ones(len(row)), (len(self.codes), len(trained)))


def sources_of(history: History, past_labels: PastLabels) -> dict[str, Source]:
    """By a name that is the same for new data."""
    network = history.network
    sources = {}
    for prefix, nodes, features in by_node_type(network.features, len(network)):
        sources[f"{prefix}nodes"] = Source(features, "nodes", nodes, prefix)
    for prefix, nodes, features in by_node_type(history.node_outcomes, len(network)):
        sources[f"{prefix}outcomes"] = Source(features, "nodes", nodes, prefix, is_outcome=True)
    if network.pos is not None:
        sources["positions"] = Source(ArrayFeatures(network.pos), "nodes", np.arange(len(network)), "position: ")

    examples = history.examples
    if examples is not None and examples.features is not None:
        sources["examples"] = Source(examples.features, "examples", np.arange(len(examples)))
    if past_labels == "nodes" and examples is not None and examples.labels is not None:
        sources[LABELS] = _of_labels(examples.labels, "nodes", examples.nodes)
    if network.links is not None and not history.is_relational:
        sources |= _of_links(history, past_labels)
    return sources


def _of_links(history: History, past_labels: PastLabels) -> dict[str, Source]:
    network = history.network
    links = network.links
    assert links is not None
    rows = np.arange(len(links))
    sources = {}
    if past_labels == "links" and links.labels is not None:
        sources[LABELS] = _of_labels(links.labels, "links", rows)
    if history.link_outcomes is not None:
        sources["outcomes of links"] = Source(history.link_outcomes, "links", rows, "edge: ", is_outcome=True)
    if links.weight is not None:  # A weight may well be the outcome, as a rating is.
        weights = ArrayFeatures(np.arcsinh(links.weight)[:, None], names=("weight",))
        sources["weights"] = Source(weights, "links", rows, "edge: ", is_outcome=True)
    if network.edge_features is not None:
        sources["links"] = Source(network.edge_features, "links", rows, "edge: ")
    if links.type is not None:
        sources[LINK_TYPES] = Source(Categories(links.type, links.type_names), "links", rows, "edge: type=")
    return sources


def _of_labels(labels: Labels, owner: Owner, rows: np.ndarray) -> Source:
    if labels.classes is None:
        return Source(ArrayFeatures(labels.values, names=labels.names), owner, rows, "earlier ", is_outcome=True)
    prefix = f"earlier {labels.names[0]}="
    return Source(Categories(labels.values, labels.classes), owner, rows, prefix, is_outcome=True)


def without_later_ids(features: Features, rows: np.ndarray) -> Features:
    """A node that training never meets must get no learned row, since that would keep its random start."""
    return replace(features, ids=features.ids[rows]) if isinstance(features, IdentityFeatures) else features
