"""Checking the record that a user's own data set returns. gnnrun's readers make sound ones themselves."""

from dataclasses import replace

import numpy as np
import pandas as pd

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Labels, Links, Network, Record
from gnnrun.errors import InputError

MIRRORED = "Every link is there in both directions, so each counts twice. Give Links each link once, or directed=True."


def checked(record: object, label: str) -> Record:
    """The record, with a note if it is sound but suspect. `label` names the data set in messages."""
    if not isinstance(record, Record):
        raise InputError(f"{label}: read returned a {type(record).__name__}. Return a record, such as a Network.")
    network = record.network if isinstance(record, Collection) else record
    if not isinstance(network, Network):
        return record

    problems = _problems_of_network(network)
    if isinstance(record, Collection):
        problems += _problems_of_collection(record)
    if problems:
        raise InputError(*(f"{label}: {problem}" for problem in problems))
    if network.links is not None and _is_mirrored(network.links, len(network)):
        return replace(record, notes=(*record.notes, MIRRORED))
    return record


def _problems_of_network(network: Network) -> list[str]:
    features = network.features.values if isinstance(network.features, ArrayFeatures) else None
    arrays = {
        "features": features,
        "labels": _values(network.labels),
        "pos": network.pos,
        "node_type": network.node_type,
    }
    problems = _wrong_lengths(arrays, len(network), "ids")
    if features is not None and np.ndim(features) != 2:
        problems.append(f"features have the shape {np.shape(features)}. Give [num_nodes, num_columns].")
    if network.links is not None:
        problems += _problems_of_links(network.links, len(network))
    return problems


def _problems_of_links(links: Links, num_nodes: int) -> list[str]:
    index = np.asarray(links.index)
    if index.ndim != 2 or len(index) != 2:
        return [f"Links.index has the shape {index.shape}. Give [2, num_links], as in PyG's edge_index."]
    if index.dtype.kind not in "iu":
        return [f"Links.index holds {index.dtype}. Give whole numbers: each node's place in ids."]
    outside = index[(index < 0) | (index >= num_nodes)]
    if len(outside):
        return [f"a link names node {outside[0]}. Number the nodes from 0 to {num_nodes - 1}, by their place in ids."]
    arrays = {
        "Links.weight": links.weight,
        "Links.attr": links.attr,
        "Links.type": links.type,
        "Links.labels": _values(links.labels),
    }
    return _wrong_lengths(arrays, len(links), "links")


def _problems_of_collection(collection: Collection) -> list[str]:
    problems = _wrong_lengths({"sizes": collection.sizes, "labels": _values(collection.labels)}, len(collection), "ids")
    total = int(np.sum(collection.sizes))
    if total != len(collection.network):
        problems.append(f"sizes add up to {total:,}, but the network has {len(collection.network):,} nodes.")
    return problems


def _wrong_lengths(arrays: dict[str, np.ndarray | None], count: int, things: str) -> list[str]:
    return [
        f"there are {len(values):,} rows of {name} for {count:,} {things}. Give one for each."
        for name, values in arrays.items()
        if values is not None and len(values) != count
    ]


def _values(labels: Labels | None) -> np.ndarray | None:
    return None if labels is None else labels.values


def _is_mirrored(links: Links, num_nodes: int) -> bool:
    """Whether undirected links were given as PyG holds them, with an edge each way."""
    source, target = np.asarray(links.index, dtype=np.int64)
    if links.directed or (source == target).all():
        return False
    return bool(pd.Index(target * num_nodes + source).isin(source * num_nodes + target).all())
