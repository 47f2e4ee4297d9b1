"""Bringing a finished run back to life."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError, listing, suggest
from gnnrun.runs.assembly import Assembler, Experiment
from gnnrun.runs.components import load_components
from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder
from gnnrun.store.migrations.weights import upgrade_weights
from gnnrun.store.questions import hash_files, named_files
from gnnrun.store.result import Result
from gnnrun.store.user_code.code import UserCode

CHANGED = "The data has changed since this run was trained."


class DataGone(InputError):
    """The files that a run was trained on are no longer there."""


def reopen(
    run: RunFolder, changes: dict[str, Any], trust: bool, warn: Callable[[str], None], trained: bool | None = None
) -> Experiment:
    """The run's model on its own data and split, or else on new data without a split.

    The data is new if `changes` has `dataset.` keys, or if the run's files have changed. `changes` may also set
    `device` and `data_dir`. A probe says whether it wants the `trained` weights, and gets the run's own data or none.
    """
    result = run.result()
    if result.status != "finished":
        raise InputError(
            f"{run.path.name} is {result.status}, so it has no model. Finish it with `gnnrun resume {run.path}`."
        )
    assembler = Assembler(code=UserCode.stored(run.path, result.code, [result.config], trust))
    saved = run.load("preprocessing")
    config, dataset_changes = _with_changes(result.config, changes)
    files_changed = not dataset_changes and not _reads_the_same(config, result, assembler)
    if files_changed and trained is not None:
        raise InputError(f"{CHANGED} A probe needs the run's own split: restore the files, or train a new run.")
    is_new_data = files_changed or bool(dataset_changes)
    if is_new_data:
        inferred_options = {
            f"dataset.{key}": value for key, value in saved["dataset"].items() if not key.startswith("_")
        }
        config = config.with_values(inferred_options | dataset_changes)
    try:
        experiment = assembler.assemble(config, saved["fitted"], is_new_data)
    except InputError as error:
        if files_changed:
            raise InputError(f"{CHANGED} It cannot be used as it is now:", *error.args) from error
        raise
    experiment.use_threads()
    if trained is not False:
        load_weights(experiment, run)
    if files_changed:
        warn(f"{CHANGED} It is read as it is now, as new data, with the saved preprocessing.")
    for difference in assembler.code.differences():
        warn(difference)
    return experiment


def load_weights(experiment: Experiment, run: RunFolder) -> None:
    run.whole_file("weights.pt", run.result())
    weights = upgrade_weights(run.load("weights"), experiment.model.state_dict())
    try:
        experiment.model.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(
            "The saved weights do not fit this data. Give files with the same feature and edge columns as in training."
        ) from error
    experiment.model.eval()


def _with_changes(stored: Config, changes: dict[str, Any]) -> tuple[Config, dict[str, Any]]:
    """The config with the changes outside the data set, and those of the data set by themselves."""
    config = stored.with_values({"device": "auto"})
    dataset_changes = {}
    allowed = [
        "device",
        "data_dir",
        *(f"dataset.{name}" for name in config.dataset.options if not name.startswith("_")),
    ]
    for key, value in changes.items():
        if key not in allowed:
            raise InputError(f"A saved run cannot take {key}. {suggest(key, allowed)}")
        if key.startswith("dataset."):
            dataset_changes[key] = value
        else:
            config = config.with_values({key: value})
    if "dataset.stride" in dataset_changes and "test_stride" in config.task.options:
        config = config.with_values({"task.test_stride": None})  # It would win over the stride that was typed.
    return config, dataset_changes


def _reads_the_same(config: Config, result: Result, assembler: Assembler) -> bool:
    """Files that no longer serve for training, say because their labels are gone, may still serve as new data."""
    load_components(config, assembler.code)  # Code that cannot be loaded is no sign that the data is gone.
    try:
        return assembler.record(config).fingerprint == result.data_fingerprint
    except InputError as error:
        files = named_files(config)
        hashes, trained_on = hash_files(config), result.data_files
        changed = [files[key].name for key in hashes if hashes[key] != trained_on.get(key, hashes[key])]
        if _is_gone(config, error):
            if changed:
                raise InputError(
                    *error.args, f"{listing(changed)} has changed, so the saved results are stale."
                ) from error
            raise DataGone(*error.args) from error
        if changed or (files and not trained_on):
            return False
        raise


def _is_gone(config: Config, error: InputError) -> bool:
    """A public data set names no files. It is gone if its folder is, or if it could not be fetched again."""
    if files := named_files(config):
        return not all(path.exists() for path in files.values())
    is_unfetched = isinstance(error.__cause__, OSError) and not isinstance(error.__cause__, PermissionError)
    return is_unfetched or not any(Path(config.data_dir).glob("*"))
