"""Which reader takes the new data of a trained model."""

from dataclasses import fields, replace
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from gnnrun.data.features.states import CodeState
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.errors import InputError, listing, suggest
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.inference.new_data.reader import Options, Reader, has_given_edges, with_dataset
from gnnrun.inference.new_data.schema_reader import SchemaReader
from gnnrun.inference.saved_model import Trained
from gnnrun.runs.options.components import Component
from gnnrun.store.config import Config

SET_BY_THE_RUNNER = ("predicting", "trained_columns", "trained_formats", "node_features_keys")


@runtime_checkable
class HasTableReader(Protocol):
    """A data set that reads no tables of the user's, or only files in a format of its own."""

    def table_reader(self) -> Any:
        """One of gnnrun's data sets that reads the same kind of data from tables. Its files are still to be named."""


class Readers:
    """The run's own data set, and the reader of tables that stands in for it if it takes none."""

    def __init__(self, trained: Trained, config: Config) -> None:
        own_class = SchemaReader if "trained_schema" in trained.inferred_options else Reader
        self.own = own_class(trained, config, trained.inferred_options)
        self.stand_in = _stand_in_for(self.own, trained, config)

    @property
    def of_tables(self) -> Reader:
        return self.own if self.stand_in is None else self.stand_in

    @property
    def option_names(self) -> list[str]:
        return list(dict.fromkeys([*self.own.option_names, *self.of_tables.option_names]))

    def choose(self, changes: Options) -> Reader:
        """The run's own, unless `changes` name tables that it cannot take. Raises for an unknown option."""
        reader = self.own
        for name in self.of_tables.files:
            is_new_name = name in changes and name not in self.own.option_names
            if is_new_name or isinstance(changes.get(name), pd.DataFrame):
                reader = self.of_tables
        for name in changes:
            if name not in reader.option_names:
                raise self._unknown(name, reader)
        return reader

    def _unknown(self, name: str, reader: Reader) -> InputError:
        tables = listing(f"dataset.{file}" for file in self.of_tables.files)
        if name in self.own.option_names:
            return InputError(f"dataset.{name} has no effect together with {tables}. Leave it out.")
        if name in self.option_names:
            return InputError(f"dataset.{name} has no effect without new tables: {tables}.")
        hint = suggest(name, self.option_names)
        if hint.startswith("Did you mean"):
            return InputError(f"A saved run cannot take dataset.{name}. {hint.replace('mean ', 'mean dataset.')}")
        takes = f"New data is given with: {tables}." if tables else f"{reader.component.label} reads no new files."
        return InputError(f"A saved run cannot take dataset.{name}. {takes}")


def _stand_in_for(own: Reader, trained: Trained, config: Config) -> Reader | None:
    # A user's subclass may do more to the data than its base class's reader of tables would.
    if not config.dataset.is_built_in or not issubclass(own.component.source, HasTableReader):
        return None
    dataset = Component(with_dataset(config, own.options), "dataset", trained.code).build().table_reader()
    if isinstance(dataset, ArrayTables) and has_given_edges(config):
        dataset = _with_edges_as_trained(dataset, trained)
    if isinstance(dataset, ArrayTables) and getattr(trained.fitted.preprocessor, "is_structural", False):
        dataset = replace(dataset, featureless="structural")
    values = {field.name: getattr(dataset, field.name) for field in fields(dataset)}
    options = {name: value for name, value in values.items() if name not in SET_BY_THE_RUNNER}
    target = f"{type(dataset).__module__}.{type(dataset).__name__}"
    return Reader(
        trained, with_dataset(config, options, target), {"trained_columns": values.get("trained_columns", {})}
    )


def _with_edges_as_trained(tables: ArrayTables, trained: Trained) -> ArrayTables:
    """The edges need the numbers that came with the data, and not those that codes or a transform made of them."""
    state = trained.fitted.preprocessor
    shape = trained.fitted.shape
    if not isinstance(state, NetworkState) or shape is None:
        return tables
    if isinstance(state.links.features, CodeState):
        return tables.with_edge_columns(len(state.links.features.codes))
    count = shape.edge_channels if state.transformed is None else state.transformed.edge_channels_before
    return tables.with_edge_channels(count) if count else tables
