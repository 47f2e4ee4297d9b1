"""Taking a library's whole numbers for codes. Which codes there are is fitted later, on the training part."""

from dataclasses import replace
from typing import Literal

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.codes import CodeFeatures
from gnnrun.data.records import Collection, Network

Integers = Literal["codes", "numbers"]
"""What features are that are stored as whole numbers."""

Graphs = Network | Collection


def network_of(record: Graphs) -> Network:
    return record.network if isinstance(record, Collection) else record


def with_network(record: Graphs, network: Network) -> Graphs:
    return replace(record, network=network) if isinstance(record, Collection) else network


def with_codes(record: Graphs, of_nodes: bool, of_edges: bool) -> Graphs:
    network = network_of(record)
    kinds = []
    if of_nodes and isinstance(network.features, ArrayFeatures):
        network = replace(network, features=CodeFeatures(network.features.values, "x", network.features.scaling))
        kinds.append("node")
    if of_edges and network.links is not None and network.links.attr is not None:
        links = replace(network.links, attr=None)
        network = replace(network, links=links, edge_features=CodeFeatures(network.links.attr, "e"))
        kinds.append("edge")
    if not kinds:
        return record

    note = (
        f"The {' and '.join(kinds)} features are whole numbers, so they are taken for codes, and each code has a "
        "column. If they are quantities, add dataset.integers=numbers."
    )
    return replace(with_network(record, network), notes=(*record.notes, note))
