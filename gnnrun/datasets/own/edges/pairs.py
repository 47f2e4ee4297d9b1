"""Reading the pairs or triples that `gnnrun predict --pairs` is asked to score."""

import numpy as np
import pandas as pd

from gnnrun.data.records import Network
from gnnrun.datasets.own.edges.ends import kind_of
from gnnrun.datasets.own.edges.table import EdgeOptions
from gnnrun.datasets.own.edges.tool_exports import with_export_names
from gnnrun.datasets.own.nodes.lookup import TypedIds, locate, typed_keys
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.table import Table


def read_pairs(path: str, network: Network, relations: tuple[str, ...]) -> np.ndarray:
    """[2, pairs] node numbers, and a third row of relation numbers if there are `relations`."""
    ids = pd.Series(network.ids, dtype="str")
    typed = None
    if network.typed_ids is not None:
        typed = TypedIds(pd.Series(network.type_of_nodes(), dtype="str"), pd.Series(network.typed_ids, dtype="str"))
    options = EdgeOptions(edges=path)
    table = options.edge_table(ids if typed is None else pd.concat([ids, typed.ids]).drop_duplicates())
    table = with_export_names(table)
    if not len(table):
        raise InputError(f"{table.path.name} has no pairs below its header.")
    relation = _relation_column(table, relations) if relations else None
    ends = options.ends(table, relation)
    keys = [table[end] for end in ends]
    if typed is not None and not all(key.isin(ids).all() for key in keys):
        keys = typed_keys(table, ends, typed, _only_types(network, table))
    index = [locate(table, end, key, ids, "the nodes") for end, key in zip(ends, keys, strict=True)]
    if relation is not None:
        index.append(cells.positions_of(table[relation], pd.Series(relations, dtype="str")))
        table.refuse(index[-1] < 0, relation, "is not a relation of the training data.")
    return np.stack(index)


def _relation_column(table: Table, relations: tuple[str, ...]) -> str:
    """By its name, or else the one that holds the most relations, the middle one first."""
    columns = [*table.columns[1:], table.columns[0]]
    by_content = max(columns, key=lambda column: table[column].isin(relations).sum())
    return table.find("relation", "type", "edge type", ":TYPE") or by_content


def _only_types(network: Network, table: Table) -> tuple[str | None, str | None]:
    """Where the data's edges ran from one set of nodes to another, so do pairs that do not say otherwise."""
    if network.kinds is None or len(network.kinds.names) != 2 or table.find("source type"):
        return None, None
    source, target = network.kinds.names
    swapped = table.has_header and kind_of(table.columns[0]) == target and target != "target"
    return (target, source) if swapped else (source, target)
