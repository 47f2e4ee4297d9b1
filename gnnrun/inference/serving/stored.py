"""A trained model as plain files, inside an MLflow model's folder.

data/model/
  model.json    the config, and the preprocessing and weights without their tensors
  arrays.npz    those tensors
  code/         the user's own modules, if the run used any
"""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from gnnrun.errors import InputError
from gnnrun.inference.saved_model import Trained
from gnnrun.inference.serving.arrays import Arrays, from_json, to_json
from gnnrun.inference.serving.destination import DATA, RECORD
from gnnrun.inference.serving.trimming import code_without_paths
from gnnrun.store.config import Config
from gnnrun.store.files import Damaged, read_json, write_json
from gnnrun.store.migrations.task_state import upgrade_fitted
from gnnrun.store.records import Code, StoredFile
from gnnrun.store.user_code.code import UserCode
from gnnrun.tasks.predictors.state import PredictorState

ARRAYS = "arrays.npz"
REMEDY = "Copy the model again, or export its run again."


class ModelRecord(StoredFile):
    """model.json. Its last three fields are as `to_json` writes them."""

    config: Config
    code: Code | None = None
    fitted: Any
    inferred_options: Any
    weights: Any


def write_data(trained: Trained, folder: Path) -> None:
    folder.mkdir()
    code = trained.code.save(folder, [trained.config])
    arrays: Arrays = {}
    try:
        record = ModelRecord(
            config=trained.config,
            code=None if code is None else code_without_paths(code),
            fitted=to_json(trained.fitted.state_dict(), arrays),
            inferred_options=to_json(trained.inferred_options, arrays),
            weights=to_json(trained.weights, arrays),
        )
    except TypeError as error:
        raise InputError(f"Part of this model cannot be stored without a pickle: {error}") from error
    write_json(folder / RECORD, record)
    np.savez(folder / ARRAYS, **arrays)  # type: ignore[arg-type]


def read_data(folder: Path, trust: bool) -> Trained:
    record = read_json(folder / RECORD, ModelRecord, REMEDY)
    code = UserCode.stored(folder, record.code, [record.config], trust)
    try:
        with np.load(folder / ARRAYS, allow_pickle=False) as archive:
            arrays = dict(archive)
        fitted = upgrade_fitted(from_json(record.fitted, arrays), record.config)
        return Trained(
            config=record.config,
            code=code,
            fitted=PredictorState.from_state_dict(fitted),
            inferred_options=dict(from_json(record.inferred_options, arrays)),
            weights=dict(from_json(record.weights, arrays)),
        )
    except (OSError, EOFError, zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
        raise Damaged(f"{folder / ARRAYS} is missing or damaged, or does not go with {RECORD}. {REMEDY}") from error


def read_exported(model: Path, trust: bool) -> Trained:
    """From the folder that `gnnrun export` wrote. The copy of gnnrun in it is not run."""
    return read_data(model / DATA, trust)
