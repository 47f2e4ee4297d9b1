"""Reading the columns that `graph=shared` names, and making sure that they do not give the label away."""

import numpy as np
from scipy import sparse

from gnnrun.data.features.contracts import NodeTable
from gnnrun.data.features.groups import GroupedColumn, Groups
from gnnrun.data.leaks.label_copies import copies_among
from gnnrun.data.leaks.label_mentions import mentions_among
from gnnrun.data.records import Network
from gnnrun.errors import InputError, counted
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.builders.shared import Shared
from gnnrun.graphs.preprocessors.visible import Visible

SharedColumns = dict[str, GroupedColumn]
"""By what the option calls each, which may be a position."""


def fit_shared(network: Network, builder: Builder, train: np.ndarray) -> SharedColumns:
    """Empty for any other builder."""
    if not isinstance(builder, Shared):
        return {}
    columns = _columns(network, builder, trained={})
    for named in builder.tags:
        if _table_of(network).find(named, builder.tags) not in columns.values():
            raise InputError(f"graph.tags={named} has no effect, since it is not in graph.columns. Leave it out.")
    for column in columns.values():
        groups = _table_of(network).groups(column)
        if _sizes(groups).max(initial=0) < 2:
            raise InputError(f"No two rows share a value in {column.name!r}. Take it out of graph.columns.")
        _refuse_a_copy_of_the_label(network, column, train)
    return columns


def members_of(
    network: Network, builder: Shared, trained: SharedColumns, visible: Visible
) -> dict[str, sparse.csr_array]:
    """For each column, [visible nodes, values]."""
    columns = _columns(network, builder, trained).values()
    return {column.name: visible.of_nodes(_table_of(network).groups(column).members) for column in columns}


def notes_on_shared(network: Network, builder: Shared, trained: SharedColumns) -> list[str]:
    columns = dict.fromkeys(_columns(network, builder, trained).values())
    return [_note(column, _table_of(network).groups(column), builder.k) for column in columns]


def _table_of(network: Network) -> NodeTable:
    if network.table is None:
        raise InputError("graph=shared needs your own table of nodes, with columns whose values its rows share.")
    return network.table


def _columns(network: Network, builder: Shared, trained: SharedColumns) -> SharedColumns:
    """A run that starts from another may name columns that that one did not."""
    table = _table_of(network)
    if not builder.columns:
        raise InputError("graph=shared needs the columns whose values join rows, as in graph.columns=[director,actor].")
    return {str(named): trained.get(str(named)) or table.find(named, builder.tags) for named in builder.columns}


def _refuse_a_copy_of_the_label(network: Network, column: GroupedColumn, train: np.ndarray) -> None:
    """As a whole, or in some of the values that a cell lists."""
    table = _table_of(network)
    if network.labels is None or not table.refuses_label_copies:
        return
    features = table.as_features(column)
    if copies_among(features, network.labels, train) or mentions_among(features, network.labels, train):
        raise InputError(
            f"{column.name!r} copies the label on the training part, so its edges would tell the answer. Take it out "
            "of graph.columns, or add dataset.label_copies=keep."
        )


def _sizes(groups: Groups) -> np.ndarray:
    """How many rows have each value."""
    return np.bincount(groups.members.indices, minlength=len(groups.names))


def _note(column: GroupedColumn, groups: Groups, k: int) -> str:
    sizes = _sizes(groups)
    values = counted(int(np.count_nonzero(sizes > 1)), "shared value")
    rows = counted(int(np.count_nonzero(groups.members @ (sizes > 1))), "row")
    parted = f", parted by {column.separator!r}," if column.separator else ""
    note = f"Edges from {column.name}: {values}{parted} in {rows}."
    if sizes.max(initial=0) <= k + 1:
        return note
    commonest = f"{groups.names[sizes.argmax()]!r} ({sizes.max():,} rows)"
    return f"{note} A common one, such as {commonest}, joins each row to {k} others."
