"""Reading features from the user's table of nodes."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from gnnrun.data.composite import IdentityFeatures, TypedFeatures
from gnnrun.data.records import Features, Network
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.features import features_from
from gnnrun.tables.spelling import ColumnOption, ColumnsOption
from gnnrun.tables.table import Table, TableOptions


@dataclass(kw_only=True)
class NodeOptions(TableOptions):
    features: ColumnsOption | None = None
    ignore: ColumnsOption = field(default_factory=list)
    categorical: ColumnsOption = field(default_factory=list)
    featureless: Literal["auto", "structural", "identity"] = "auto"
    coordinates: ColumnsOption = field(default_factory=list)
    node_type: ColumnOption | None = None
    predicting: bool = False

    def __post_init__(self) -> None:
        self._notes: list[str] = []
        self._inferred_options: dict[str, Any] = {}

    def with_features(
        self, network: Network, table: Table, used: list[str], kind: str | None, learns_rows: bool
    ) -> Network:
        """`used` are the columns that serve as id, label or split, and `kind` is that of the node types.

        With `learns_rows`, nodes without features get a learned row each, unless `featureless` says otherwise.
        """
        ignored = [
            table.find(name) if self.predicting else table.column(name, "dataset.ignore") for name in self.ignore
        ]
        chosen = (
            None
            if self.features is None or self.predicting
            else [table.column(name, "dataset.features") for name in self.features]
        )
        if clash := set(chosen or ()) & set(self._inferred_options.get("label", ())):
            raise InputError(
                f"dataset.features holds the label {clash.pop()!r}, so the model would be told the answer. Take it out."
            )
        columns = [
            name
            for name in (table.columns if chosen is None else chosen)
            if name not in (*ignored, kind, *(used if chosen is None else ()))
        ]
        self._notes += table.unused([*used, *columns, kind, *map(table.find, self.coordinates)])
        categorical = (
            [] if self.predicting else [table.column(name, "dataset.categorical") for name in self.categorical]
        )
        if self.coordinates:
            axes = [
                cells.numbers(table, table.column(name, "dataset.coordinates"), required=True)
                for name in self.coordinates
            ]
            network = replace(network, pos=np.stack(axes, axis=1))
        identity = self.featureless == "identity" or (self.featureless == "auto" and learns_rows)

        def features_of(rows: Table, ids: np.ndarray, learned: bool) -> Features | None:
            found = features_from(rows, columns, categorical, chosen is not None)
            if self.featureless == "auto" if self.predicting and kind is None else found.usable:
                if self.featureless != "auto":
                    raise InputError(
                        f"dataset.featureless has no effect, since there are features ({listing(columns, 4)}). Add "
                        "dataset.features=[]."
                    )
                return found
            # A type has no values in the columns of the other types, which needs no saying.
            self._notes += [note for note in found.left_out() if kind is None or not note.endswith("no values.")]
            return IdentityFeatures(ids) if learned else None

        if kind is None:
            features = features_of(table, network.ids, identity)
            if features is None or isinstance(features, IdentityFeatures):
                self._inferred_options |= {"featureless": "identity" if identity else "structural"}
            return replace(network, features=features)
        codes, names = cells.required_categories(table, kind, "is blank, and every node needs a type.")
        ids = network.ids if network.typed_ids is None else network.typed_ids
        parts: Any = tuple(
            features_of(table.take(codes == code), ids[codes == code], True) for code in range(len(names))
        )
        return replace(
            network, features=TypedFeatures(codes, tuple(names), parts), node_type=codes, node_type_names=tuple(names)
        )
