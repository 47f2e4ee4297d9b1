"""Tables as new data for a model that was trained on arrays: those of a public data set, or of an .npz file."""

from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gnnrun.data.arrays import ArrayFeatures, Scaling
from gnnrun.data.codes import CodeFeatures
from gnnrun.data.features.contracts import Features
from gnnrun.data.features.states import ArrayState, CodeState, FeatureState, as_form
from gnnrun.data.history import History
from gnnrun.data.records import Collection, Network
from gnnrun.datasets.own.edges.spec import RepeatedEdges
from gnnrun.datasets.own.tables import UserTables
from gnnrun.errors import InputError
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.spelling import ColumnOption


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayTables(UserTables):
    """The nodes have a column for each feature, named as the array's were: mostly `x0`, `x1` and so on.

    The `edge_features` reach the model as they are, as PyG's `edge_attr` does, unless it was trained on codes.
    """

    id: ColumnOption | None = "id"
    scaling: Scaling = "none"
    directed: bool | None = False
    bipartite: bool | None = False
    repeated_edges: RepeatedEdges = "first"

    def with_edge_channels(self, count: int) -> "ArrayTables":
        """For a model whose edges had `count` numbers each. In one network that is a weight."""
        if self.graph_id is None:
            return replace(self, trained_columns={"source": "source", "target": "target", "weight": "weight"})
        return self.with_edge_columns(count)

    def with_edge_columns(self, count: int) -> "ArrayTables":
        return replace(self, edge_features=[f"e{column}" for column in range(count)])

    def read(self) -> Network | Collection:
        record = super().read()
        if isinstance(record, History):
            raise InputError("The model was trained without times. Leave dataset.time out.")
        if isinstance(record, Collection):
            return replace(record, network=self._as_arrays(record.network))
        return self._as_arrays(record)

    def _as_arrays(self, network: Network) -> Network:
        if isinstance(network.features, TableFeatures):
            network = replace(network, features=ColumnsAsArray(network.features, self.scaling))
        if network.links is not None and isinstance(network.edge_features, TableFeatures):
            attr = network.edge_features.as_matrix(network.edge_features.table.columns)
            links = replace(network.links, attr=np.nan_to_num(attr).astype(np.float32))
            network = replace(network, links=links, edge_features=ColumnsAsArray(network.edge_features, "none"))
        return network


@dataclass(frozen=True, eq=False)
class ColumnsAsArray(Features):
    columns: TableFeatures
    scaling: Scaling

    def fit(self, rows: np.ndarray) -> ArrayState:
        return self._array(self.columns.table.columns).fit(rows)

    def transform(self, state: FeatureState) -> Tensor:
        if isinstance(state, CodeState):
            return self._codes(state).transform(state)
        state = as_form(state, ArrayState)
        # The names are those of the columns that training kept.
        return self._array(state.names).transform(replace(state, kept=None))

    def notes(self, state: FeatureState) -> list[str]:
        table = self.columns.table
        if isinstance(state, CodeState):
            return self._codes(state).notes(state) + table.unused(table.find_each(state.codes))
        return self._array(state.names).notes(state) + table.unused(table.find_each(state.names))

    def _codes(self, state: CodeState) -> CodeFeatures:
        return CodeFeatures(self.columns.as_matrix(list(state.codes)), scaling=self.scaling)

    def _array(self, names: list[str]) -> ArrayFeatures:
        return ArrayFeatures(self.columns.as_matrix(names), self.scaling, tuple(names))
