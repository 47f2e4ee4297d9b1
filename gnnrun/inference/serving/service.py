"""What a served model takes, and how it answers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.errors import InputError, listing
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.new_data.wording import NUMBER
from gnnrun.inference.serving.sources import Sources
from gnnrun.inference.serving.tables import Table, as_table

ONLY_IDS = "only_ids"
PAIRS = "pairs"
READING_PARAMS = {"decimal": "string", "day_first": "boolean", "missing": "string", "stride": "long"}
"""The only options of the data set that a request can set, with MLflow's types. None of them names a file."""


class Service:
    """Answers a request, which is a few tables by name or, if the model needs only one, that table itself."""

    def __init__(self, model: LoadedModel) -> None:
        self.model = model
        self.table_names = [*model.inputs, PAIRS] if model.takes_pairs else list(model.inputs)
        required = [name for name, table in model.inputs.items() if table.required]
        self.sole_table = required[0] if len(required) == 1 else None
        self.sources = Sources(model)

    def param_types(self) -> dict[str, str]:
        types = {"embeddings": "boolean"}
        if self.model.takes_pairs:
            types["top"] = "long"
        if self.model.takes_threshold:
            types["threshold"] = "double"
        return types | {name: kind for name, kind in READING_PARAMS.items() if name in self.sources.option_names}

    def answer_request(self, request: pd.DataFrame, params: Mapping[str, Any]) -> pd.DataFrame:
        """MLflow has kept the signature's columns of `request`, and turned a dict into one row."""
        if request.columns.empty:
            raise InputError(f"The request has no table that the model knows. {self._advice()}")
        by_name = [name for name in request.columns if name in (*self.table_names, ONLY_IDS)]
        if self.sole_table is not None and len(by_name) < len(request.columns):
            self._refuse_names_beside_columns(self.sole_table, by_name)
            return self.answer({self.sole_table: _as_plain_table(self.sole_table, request)}, params)
        if len(request) != 1:
            raise InputError(f"The request has {len(request):,} rows, and must be one set of tables. {self._advice()}")

        given = {name: _unstacked(request[name].iloc[0]) for name in by_name if name != ONLY_IDS}
        only_ids = request[ONLY_IDS].iloc[0] if ONLY_IDS in request else None
        tables = {name: as_table(name, value) for name, value in given.items() if value is not None}
        return self.answer(tables, params, only_ids)

    def answer(self, tables: Mapping[str, Table], params: Mapping[str, Any], only_ids: Any = None) -> pd.DataFrame:
        names = (*READING_PARAMS, "top", "threshold")
        options = {name: params[name] for name in names if params.get(name) is not None}
        if "missing" in options:
            options["missing"] = _blanks_in(options["missing"])
        method: Any = self.model.predict
        if params.get("embeddings"):
            if "top" in options or PAIRS in tables:
                raise InputError("top and pairs have no effect together with embeddings. Leave them out.")
            if "threshold" in options:
                raise InputError("threshold has no effect together with embeddings. Leave it out.")
            method = self.model.embed
        if not tables.keys() - {PAIRS}:
            raise InputError(f"The request has no data to predict from. {self._advice()}")

        with self.sources.as_options(tables) as sources:
            return method(**sources, **options, only_ids=only_ids)

    def _refuse_names_beside_columns(self, sole_table: str, names: list[str]) -> None:
        columns = [column.name for column in self.model.inputs[sole_table].columns]
        for name in names:
            if name not in columns:
                raise InputError(f"A request with {name} must give each table by name. Put the rows in {sole_table}.")

    def _advice(self) -> str:
        by_name = f"tables by name: {listing(self.table_names)}"
        if self.sole_table is None:
            return f"Give the {by_name}."
        return f"Give a table with the columns of the input example, or {by_name}."


def _as_plain_table(name: str, request: pd.DataFrame) -> Table:
    """A dict of columns arrives as one row of lists."""
    if len(request) == 1:
        cells = {column: values.iloc[0] for column, values in request.items()}
        if all(isinstance(cell, list | np.ndarray | pd.Series) for cell in cells.values()):
            return as_table(name, cells)
    return request


def _unstacked(value: Any) -> Any:
    """MLflow stacks the `instances` of a request in an array, even if there is only one."""
    return value[0] if isinstance(value, np.ndarray) and len(value) == 1 else value


def _blanks_in(text: str) -> list[str | float]:
    """`[unknown,-999]`, with or without its brackets. MLflow has no type for a list of both words and numbers."""
    words = [word.strip() for word in text.strip("[] ").split(",")]
    return [float(word) if NUMBER.fullmatch(word) else word.strip("'\"") for word in words if word]
