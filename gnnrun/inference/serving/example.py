"""A made-up request that a model can answer. It has no row of the training data."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from gnnrun.data.features.states import FeatureState, JoinedState, TableState, TypedState
from gnnrun.graphs.preprocessors.events import EventState
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.ratings import RatingState
from gnnrun.graphs.preprocessors.scans import ScanState
from gnnrun.graphs.preprocessors.series import SeriesState
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.new_data.columns import Column
from gnnrun.inference.new_data.inputs import Input
from gnnrun.tasks.objectives.changes import ChangeState

FEWEST_ROWS = 4
MOLECULES = ("CCO", "c1ccccc1O", "CC(=O)O", "CCN")
START = pd.Timestamp("2024-01-15 08:00")
"""The 15th cannot be taken for a month."""


def made_up_tables(model: LoadedModel) -> dict[str, pd.DataFrame]:
    """The tables that the model needs, without labels. In a network, each node links to the next."""
    maker = _Maker(model)
    return {name: maker.table(table) for name, table in model.inputs.items() if table.required}


class _Maker:
    def __init__(self, model: LoadedModel) -> None:
        self._state = model.trained.fitted.preprocessor
        self._num_rows = _rows_needed(model)
        self._columns = {column.role: column for table in model.inputs.values() for column in table.columns}
        self._has_node_table = "nodes" in model.inputs and model.inputs["nodes"].required

    def table(self, table: Input) -> pd.DataFrame:
        columns = [column for column in table.columns if column.role != "label"]
        frame = pd.DataFrame({column.name: self._repeated(self._values(column)) for column in columns})
        if table.name == "nodes" and isinstance(self._state, NetworkState):
            return self._with_own_features_only(frame, self._state.features)
        return frame

    def _with_own_features_only(self, nodes: pd.DataFrame, features: FeatureState) -> pd.DataFrame:
        """A node has blanks in the columns of the other types."""
        if not isinstance(features, TypedState) or "node_type" not in self._columns:
            return nodes
        types_of_column = defaultdict(list)
        for node_type, of_type in features.types.items():
            state = of_type.own if isinstance(of_type, JoinedState) else of_type
            for name in state.columns if isinstance(state, TableState) else ():
                types_of_column[name].append(node_type)
        node_types = nodes[self._columns["node_type"].name]
        for name, types in types_of_column.items():
            nodes[name] = nodes[name].where(node_types.isin(types))
        return nodes

    def _repeated(self, values: Iterable[Any]) -> list[Any]:
        return list(itertools.islice(itertools.cycle(values), self._num_rows))

    def _values(self, column: Column) -> Sequence[Any]:
        match column.role:
            case "id" | "node" | "source" | "head":
                return self._node_ids(column)
            case "target" | "tail":
                return _from_the_second(self._node_ids(column))
            case "source_type":
                return self._node_types()
            case "target_type":
                return _from_the_second(self._node_types())
            case "graph_id" | "subject":
                return ["a"]
            case "user":
                return ["a", "a", "b", "b"]
            case "item" if not column.values:
                return ["x", "y", "z"]
            case "entry":
                return [column.example]
            case "smiles":
                return MOLECULES
            case "value":
                return ["ON", "OFF"]
            case "date" | "time":
                return self._times(column)
        return self._by_kind(column)

    def _by_kind(self, column: Column) -> Sequence[Any]:
        if column.kind == "number":
            return self._numbers(column)
        if column.kind == "date":
            return [f"{START:%Y-%m-%d}"]
        return column.values[: self._num_rows] or ["a"]

    def _numbers(self, column: Column) -> Sequence[float]:
        if isinstance(self._state, ScanState):
            return [-55.0, -62.0, -70.0, -78.0]
        if isinstance(self._state, RatingState):
            return [self._state.biases.highest, self._state.biases.lowest]
        return [1 + row / 2 for row in range(self._num_rows)]

    def _node_ids(self, column: Column) -> Sequence[Any]:
        """Known ones if that is all that the model knows of a node, as in a knowledge graph."""
        if column.role in ("head", "tail") and len(column.values) > 1:
            return self._repeated(column.values)
        if self._has_node_table and "id" not in self._columns:  # Nodes without ids are numbered from 1.
            return range(1, self._num_rows + 1)
        return [f"n{row}" for row in range(1, self._num_rows + 1)]

    def _node_types(self) -> Sequence[str]:
        return self._repeated(self._columns["node_type"].values if "node_type" in self._columns else ["a"])

    def _times(self, column: Column) -> Sequence[Any]:
        period = self._state.period if isinstance(self._state, SeriesState) else 1.0
        seconds = [row * period for row in range(self._num_rows)]
        if column.kind == "number":
            return seconds
        stamps = (START + pd.to_timedelta(seconds, unit="s")).astype("str")
        if column.kind == "date":
            return stamps.tolist()
        return stamps.str.split().str[0 if column.role == "date" else -1].tolist()


def _rows_needed(model: LoadedModel) -> int:
    """A recording needs a whole window, and `graph=knn` more nodes than neighbours. Each type gets two nodes."""
    fitted = model.trained.fitted
    config = model.trained.config
    if isinstance(fitted.preprocessor, SeriesState | EventState):
        horizon = fitted.objective.horizon if isinstance(fitted.objective, ChangeState) else 0
        return config.dataset.options["window"] + horizon + 1
    if isinstance(fitted.preprocessor, NetworkState):
        return max(FEWEST_ROWS, 2 * len(fitted.preprocessor.node_types), config.graph.options.get("k", 0) + 1)
    return FEWEST_ROWS


def _from_the_second(values: Sequence[Any]) -> list[Any]:
    return [*values[1:], values[0]]
