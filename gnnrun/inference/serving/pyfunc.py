"""The module that `mlflow.pyfunc.load_model` imports. Exported models name it, so it must keep its place."""

from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.serving.service import Service
from gnnrun.inference.serving.stored import read_data
from gnnrun.tracking.export.bad_request import BadRequest


class ServedModel:
    def __init__(self, model: LoadedModel) -> None:
        self._service = Service(model)

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            return _with_null_blanks(self._service.answer_request(model_input, params or {}))
        except InputError as error:
            raise BadRequest(error) from None

    def get_raw_model(self) -> LoadedModel:
        """What `gnnrun.load` would give."""
        return self._service.model


def _load_pyfunc(path: str, model_config: dict[str, Any]) -> ServedModel:
    """MLflow calls this by its name. It runs the code in a model's folder anyway, so the user's classes are trusted."""
    return ServedModel(LoadedModel(read_data(Path(path), trust=True), device=model_config["device"]))


def _with_null_blanks(table: pd.DataFrame) -> pd.DataFrame:
    """MLflow would write a blank as NaN, which is not JSON."""
    for name in table.columns[table.isna().any()]:
        table[name] = table[name].astype(object).where(table[name].notna(), None)
    return table
