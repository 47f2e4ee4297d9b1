"""Applying a finished run to its own data, with its split, or else to new data."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError, listing, suggest
from gnnrun.inference import threshold
from gnnrun.inference.new_data.applying import Applied, Applier
from gnnrun.inference.new_data.reader import Warn
from gnnrun.inference.saved_model import SavedRun
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.fingerprints import fingerprint_now, what_changed
from gnnrun.runs.options.components import load_components
from gnnrun.store.config import Config
from gnnrun.store.questions import hash_files, named_files
from gnnrun.system.patterns import is_there
from gnnrun.tasks.inputs import Fitted

SINCE_TRAINING = "has changed since this run was trained."
REFITTED = (
    "This model was refitted on all the labels of the run's data, so its predictions of those are no test of it. The "
    "held-out ones are in the run's predictions.csv."
)


class DataGone(InputError):
    """The files that a run was trained on are no longer there."""


def apply_run(saved: SavedRun, changes: dict[str, Any], warn: Warn, tell: Warn | None = None) -> Applied:
    """The data is new if `changes` has `dataset.` keys, or if the run's files have changed.

    `warn` is for what may be wrong with new data. So is all else that the user must know, unless there is a `tell`.
    """
    tell = warn if tell is None else tell
    config = _with_changes(saved.result.config, changes, taken_by_caller=[threshold.OPTION])
    dataset_changes = {
        key.removeprefix("dataset."): value for key, value in changes.items() if key.startswith("dataset.")
    }
    assembler = Assembler(code=saved.code)
    if dataset_changes:
        applied = Applier(saved.trained, config).apply(dataset_changes, warn)
    elif (changed := _changed_since_training(saved, config, assembler)) is None:
        applied = _on_own_data(saved, config, assembler)
    else:
        try:
            applied = Applier(saved.trained, config).apply({}, warn)
        except InputError as error:
            raise InputError(f"{changed} {SINCE_TRAINING} It cannot be used as it is now:", *error.args) from error
        tell(f"{changed} {SINCE_TRAINING} The data is read as it is now, as new data, with the saved preprocessing.")
    if saved.is_refitted:
        tell(REFITTED)
    for difference in saved.code.differences():
        tell(difference)
    return applied


def reassemble(saved: SavedRun, changes: dict[str, Any], warn: Warn) -> Experiment:
    """The run as it was before training, on its own data and split, for a probe."""
    config = _with_changes(saved.result.config, changes)
    assembler = Assembler(code=saved.code)
    changed = _changed_since_training(saved, config, assembler)
    if changed is not None:
        raise InputError(
            f"{changed} {SINCE_TRAINING} A probe needs the run's own split: restore the files, or train a new run."
        )
    experiment = _experiment(saved, config, assembler)
    for difference in saved.code.differences():
        warn(difference)
    return experiment


def _experiment(saved: SavedRun, config: Config, assembler: Assembler) -> Experiment:
    state = saved.preprocessing.fitted
    fitted = Fitted(state.preprocessor, state.objective, keeps_item_graph=True)
    experiment = assembler.assemble(config, fitted, on_all_labels=saved.is_refitted)
    experiment.use_threads()
    return experiment


def _on_own_data(saved: SavedRun, config: Config, assembler: Assembler) -> Applied:
    experiment = _experiment(saved, config, assembler)
    saved.load_into(experiment.modules)
    task = experiment.task
    return Applied(
        predictor=task.predictor,
        model=task.model_with(experiment.encoder),
        record=experiment.record,
        data=task.data,
        predict=lambda: task.predict(experiment.encoder),
        is_new_data=False,
    )


def _with_changes(stored: Config, changes: dict[str, Any], taken_by_caller: Sequence[str] = ()) -> Config:
    """With the changes outside the data set. Raises for any that a saved run cannot take, and lists those it can."""
    of_the_machine = ["device", "data_dir"]
    allowed = [*of_the_machine, *(f"dataset.{name}" for name in stored.dataset.options if not name.startswith("_"))]
    for key in changes:
        if key not in allowed and not key.startswith("dataset."):  # The readers know their own.
            raise InputError(f"A saved run cannot take {key}. {suggest(key, [*taken_by_caller, *allowed])}")
    return stored.with_values({"device": "auto"} | {key: changes[key] for key in of_the_machine if key in changes})


def _changed_since_training(saved: SavedRun, config: Config, assembler: Assembler) -> str | None:
    """What has, if anything, as the subject of a sentence.

    Files that no longer serve for training, say because their labels are gone, may still serve as new data.
    """
    load_components(config, assembler.code)  # Code that cannot be loaded is no sign that the data is gone.
    try:
        fingerprint = fingerprint_now(config, assembler)
    except InputError as error:
        trained_on = saved.result.data_files
        changed = _changed_files(config, trained_on)
        if _is_gone(config, error):
            if changed:
                stale = f"{listing(changed)} has changed, so the saved results are stale."
                raise InputError(*error.args, stale) from error
            raise DataGone(*error.args) from error
        cannot_tell = bool(named_files(config)) and not trained_on  # 0.1.0 kept no hashes of files.
        if changed or cannot_tell:
            return "The data"
        raise
    earlier = saved.result.data_fingerprint
    return None if fingerprint == earlier else what_changed(earlier, fingerprint, config)


def _changed_files(config: Config, trained_on: dict[str, str]) -> list[str]:
    files = named_files(config)
    hashes = hash_files(config)
    return [files[key].name for key in hashes if key in trained_on and hashes[key] != trained_on[key]]


def _is_gone(config: Config, error: InputError) -> bool:
    """A public data set names no files. It is gone if its folder is, or if it could not be fetched again."""
    files = named_files(config)
    if files:
        return not all(map(is_there, files.values()))
    is_unfetched = isinstance(error.__cause__, OSError) and not isinstance(error.__cause__, PermissionError)
    return is_unfetched or not any(Path(config.data_dir).glob("*"))
