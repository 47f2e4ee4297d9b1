"""Features that are codes, such as an atom's element, and not quantities.

PyG and OGB store them as whole numbers, and leave it to the model to look each one up. A linear layer over one column
for each code is the same lookup, and works with every model.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Network
from gnnrun.errors import InputError, counted
from gnnrun.system.memory import require_memory

Integers = Literal["codes", "numbers"]
"""What features are that are stored as whole numbers."""
Codes = list[list[int]]
"""For each column, the codes that get a column of their own."""
MOST_CODES = 1000
BYTES_PER_CELL = 8
"""Of the record, and of the graph that is made from it."""

Graphs = Network | Collection


def network_of(record: Graphs) -> Network:
    return record.network if isinstance(record, Collection) else record


def with_network(record: Graphs, network: Network) -> Graphs:
    return replace(record, network=network) if isinstance(record, Collection) else network


def expand_codes(record: Graphs, of_nodes: bool, of_edges: bool, trained: Mapping[str, Codes]) -> Graphs:
    """With a column of 0 and 1 for each code. New data gets those of training, which `trained` has by kind."""
    network = network_of(record)
    used: dict[str, Codes] = {}
    if of_nodes and isinstance(network.features, ArrayFeatures):
        values = network.features.values
        used["node"] = trained.get("node") or _codes_in(values)
        names = tuple(f"x{column}={code}" for column, codes in enumerate(used["node"]) for code in codes)
        network = replace(
            network, features=replace(network.features, values=_one_hot(values, used["node"]), names=names)
        )
    if of_edges and network.links is not None and network.links.attr is not None:
        used["edge"] = trained.get("edge") or _codes_in(network.links.attr)
        network = replace(network, links=replace(network.links, attr=_one_hot(network.links.attr, used["edge"])))
    if not used:
        return record

    note = (
        f"The {' and '.join(used)} features are whole numbers, so they are taken for codes, and each code has a "
        "column. If they are quantities, add dataset.integers=numbers."
    )
    inferred_options = record.inferred_options | {"trained_codes": used}
    return replace(with_network(record, network), notes=(*record.notes, note), inferred_options=inferred_options)


def _codes_in(values: np.ndarray) -> Codes:
    codes = [np.unique(column).astype(int).tolist() for column in values.T]
    if max(map(len, codes)) > MOST_CODES:
        raise InputError(
            f"A feature holds {max(map(len, codes)):,} different whole numbers, which is too many for codes. If they "
            "are quantities, add dataset.integers=numbers."
        )
    return [[1] if of_column == [0, 1] else of_column for of_column in codes]  # A yes or no is one column already.


def _one_hot(values: np.ndarray, codes: Codes) -> np.ndarray:
    """A code that is not among `codes` is zero in every column."""
    if values.shape[1] != len(codes):
        raise InputError(
            f"The model was trained on {counted(len(codes), 'column')} of codes, and this data has {values.shape[1]}."
        )
    num_cells = len(values) * sum(map(len, codes))
    require_memory(BYTES_PER_CELL * num_cells, "A column for each code", "Use a smaller data set.")
    blocks = [column[:, None] == np.array(known) for column, known in zip(values.T, codes, strict=True)]
    return np.concatenate(blocks, axis=1, dtype=np.float32)
