"""`gnnrun export`: a finished run as an MLflow model."""

import tempfile
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.datasets.own.node_features.sources import read_as_frame
from gnnrun.errors import InputError, listing, suggest
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.saved_model import SavedModel, SavedRun, Trained
from gnnrun.inference.serving.destination import DATA
from gnnrun.inference.serving.example import made_up_tables
from gnnrun.inference.serving.requirements import requirements_of
from gnnrun.inference.serving.service import ONLY_IDS, Service
from gnnrun.inference.serving.sources import TABLE_SUFFIXES, read_frame
from gnnrun.inference.serving.stored import read_data, write_data
from gnnrun.inference.serving.trimming import NOWHERE, trimmed
from gnnrun.runs.options.components import Component
from gnnrun.store.questions import named_files
from gnnrun.store.result import Result
from gnnrun.tracking.export.model_folder import Interface, save_model

LOADER = "gnnrun.inference.serving.pyfunc"
Warn = Callable[[str], None]


def pack(saved: SavedRun, folder: Path, example_files: Mapping[str, Path], warn: Warn) -> dict[str, list[str]]:
    """Writes the model into the new `folder`, once its stored form has answered the example.

    Returns the columns of each table in that example.
    """
    trained = _with_names_of_columns(saved.trained, warn)
    model = LoadedModel(trained, device="cpu")
    _require_servable(Service(model))
    example = _own_example(model, example_files) if example_files else _made_up_example(model)
    column_names = [column.name for table in model.inputs.values() for column in table.columns]

    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, DATA.name)
        write_data(trimmed(trained, column_names), data)
        service, answer = _try_out(data, example, is_made_up=not example_files)
        save_model(
            folder,
            loader_module=LOADER,
            data=data,
            interface=_interface(service, example, answer),
            requirements=requirements_of(trained.config, data / "code", warn),
            metadata=_describe(saved.result),
        )
    return {name: list(table.columns) for name, table in example.items()}


def _with_names_of_columns(trained: Trained, warn: Warn) -> Trained:
    """A run of format 1 did not save which columns it found. Its files tell, if they are still there."""
    is_format_1 = trained.fitted.shape is None
    if not is_format_1 or not trained.config.dataset.is_built_in or not named_files(trained.config):
        return trained
    try:
        found = Component(trained.config, "dataset", trained.code).read(predicting=False).inferred_options
    except InputError:
        warn(
            "The run did not save the names of its columns, and its files cannot be read, so the usual names are "
            "assumed. If yours were others, name each table in a request, or export with --example."
        )
        return trained
    columns = {"trained_columns": found.get("trained_columns", {})}
    return replace(trained, inferred_options=trained.inferred_options | columns)


def _require_servable(service: Service) -> None:
    trained = service.model.trained
    if trained.fitted.shape is not None:
        SavedModel(trained, "cpu").model_of(trained.fitted.shape)  # It says why a model cannot meet new data.
    dataset = f"dataset={trained.config.dataset.choice}"
    if not service.model.inputs:
        raise InputError(
            f"{dataset} reads no tables, so a request would have nothing to give the model. For the run's own data, "
            "use gnnrun predict."
        )
    for name, table in service.model.inputs.items():
        if table.required and service.sources.suffix_of(name) not in TABLE_SUFFIXES:
            raise InputError(
                f"{dataset} reads dataset.{name} in a format of its own, and a request can stand only for a table "
                f"({listing(TABLE_SUFFIXES)}). Train on tables, or use gnnrun predict."
            )


def _made_up_example(model: LoadedModel) -> dict[str, pd.DataFrame]:
    for name, table in model.inputs.items():
        if table.required and not table.columns:
            raise InputError(
                f"gnnrun does not know the columns of dataset.{name}, so it cannot make up an input example. "
                f"Give a few rows that others may see, with --example {name}=FILE."
            )
    return made_up_tables(model)


def _own_example(model: LoadedModel, files: Mapping[str, Path]) -> dict[str, pd.DataFrame]:
    for name in files:
        if name not in model.inputs:
            raise InputError(f"--example: the model takes no table {name!r}. {suggest(name, list(model.inputs))}")
    return {name: read_as_frame(path) if name == "node_features" else read_frame(path) for name, path in files.items()}


def _try_out(data: Path, example: dict[str, pd.DataFrame], is_made_up: bool) -> tuple[Service, pd.DataFrame]:
    try:
        service = Service(LoadedModel(read_data(data, trust=True), device="cpu"))
        return service, service.answer(example, {})
    except (InputError, OSError) as error:
        if NOWHERE in str(error):
            raise InputError(
                "One of the run's own classes reads a file, and an exported model has none beside its modules "
                f"({error}). Keep what it reads in a buffer of the encoder, and train again."
            ) from error
        if isinstance(error, OSError):
            raise
        advice = ["If it can answer real data, give a few rows of that with --example."] if is_made_up else []
        raise InputError("The model cannot answer its input example:", *error.args, *advice) from error


def _interface(service: Service, example: dict[str, pd.DataFrame], answer: pd.DataFrame) -> Interface:
    sole = service.sole_table
    columns: list[str] = []
    if sole is not None:
        columns = [*example[sole].columns, *(column.name for column in service.model.inputs[sole].columns)]
    return Interface(
        inputs=list(dict.fromkeys([*columns, *service.table_names])),
        list_input=ONLY_IDS,
        param_types=service.param_types(),
        example=example[sole] if sole is not None and len(example) == 1 else example,
        answer=answer,
    )


def _describe(result: Result) -> dict[str, Any]:
    scores = {name: value for name, value in result.metrics.items() if name.startswith(("val/", "test/", "baseline/"))}
    return {
        "gnnrun_version": version("gnnrun"),
        **{group: Path(result.config.section(group).choice).name for group in ("model", "task", "dataset")},
        "scores" if result.refit is None else "scores_before_refit": scores,
    }
