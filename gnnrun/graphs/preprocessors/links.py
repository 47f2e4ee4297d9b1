"""A network's own links, with their features and types as they were fitted."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import sparse

from gnnrun.data.features.groups import GroupedColumn
from gnnrun.data.features.states import FeatureState
from gnnrun.data.records import Links, Network
from gnnrun.graphs.numbering import numbered_as_trained


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkState:
    features: FeatureState | None
    relations: list[str]
    has_weights: bool = False
    """Whether training's links had weights. New links without any then get the weight 1."""
    drops_weights: bool = False
    """Whether the weights are left out, because they copy the edges' label."""
    shared_columns: dict[str, GroupedColumn] = field(default_factory=dict)
    """How each of the columns that `graph=shared` names was read."""


def fit_links(network: Network, edge_rows: np.ndarray) -> LinkState:
    """`edge_rows` are the training rows of the edge table."""
    if network.links is None:
        return LinkState(features=None, relations=[])
    features = None if network.edge_features is None else network.edge_features.fit(edge_rows)
    return LinkState(
        features=features, relations=list(network.links.type_names), has_weights=network.links.weight is not None
    )


def edge_rows_of(network: Network, links: np.ndarray) -> np.ndarray:
    """The rows of the edge table that were merged into these links."""
    if network.edge_rows is None:
        return links
    return np.flatnonzero(np.isin(network.edge_rows.merged, links))


def transform_links(network: Network, state: LinkState) -> Links | None:
    """A link that several rows gave has the mean of their features."""
    if network.links is None:
        return None
    attr = _features_of_rows(network, state)
    if attr is not None and network.edge_rows is not None:
        link_of_row = network.edge_rows.merged
        share = 1 / np.bincount(link_of_row)[link_of_row]
        entries = (share, (link_of_row, np.arange(len(share))))
        attr = (sparse.csr_array(entries, shape=(len(network.links), len(share))) @ attr).astype(np.float32)
    return _as_fitted(network.links, attr, state)


def transform_edge_rows(network: Network, state: LinkState) -> Links | None:
    """The same before the rows for one link were merged."""
    if network.edge_rows is None:
        return transform_links(network, state)
    return _as_fitted(network.edge_rows.links, _features_of_rows(network, state), state)


def _features_of_rows(network: Network, state: LinkState) -> np.ndarray | None:
    if network.edge_features is None or state.features is None:
        return None
    return network.edge_features.transform(state.features).to_dense().numpy()


def _as_fitted(links: Links, attr: np.ndarray | None, state: LinkState) -> Links:
    if attr is not None:
        links = replace(links, attr=attr)
    if state.drops_weights:
        links = replace(links, weight=None)
    elif state.has_weights and links.weight is None:
        links = replace(links, weight=np.ones(len(links)))
    if links.type is not None:
        codes = numbered_as_trained(links.type, links.type_names, state.relations, "edge type")
        links = replace(links, type=codes, type_names=tuple(state.relations))
    return links
