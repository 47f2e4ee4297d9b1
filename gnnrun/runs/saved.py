"""Bringing a finished run back to life."""

from typing import Any

from gnnrun.errors import InputError, listing, suggest
from gnnrun.runs.assembly import Assembler, Experiment
from gnnrun.runs.components import foreign_targets
from gnnrun.runs.folders import RunFolder
from gnnrun.runs.job import Config


class DataGone(InputError):
    """The data that a run was trained on cannot be read, or is no longer the same."""


def require_trust(config: Config, trust: bool) -> None:
    if (targets := foreign_targets(config)) and not trust:
        raise InputError(f"This run names code from outside gnnrun ({listing(targets)}). If you trust it, add --trust.")


def reopen(run: RunFolder, changes: dict[str, Any], trust: bool, trained: bool = True) -> Experiment:
    """The run's model on its own data and split or, if `changes` has `dataset.` keys, on new data without a split.

    `changes` may also set `device` and `data_dir`.
    """
    result = run.result()
    if result["status"] != "finished":
        raise InputError(
            f"{run.path.name} is {result['status']}, so it has no model. Finish it with `gnnrun resume {run.path}`."
        )
    require_trust(result["config"], trust)
    saved = run.load("preprocessing")
    config, assembler = result["config"] | {"device": "auto"}, Assembler()
    new_data = {key.removeprefix("dataset."): value for key, value in changes.items() if key.startswith("dataset.")}
    for key, value in changes.items():
        allowed = ["device", "data_dir", *(f"dataset.{name}" for name in config["dataset"] if not name.startswith("_"))]
        if key not in allowed:
            raise InputError(f"A saved run cannot take {key}. {suggest(key, allowed)}")
        config = config if key.startswith("dataset.") else config | {key: value}
    if new_data:
        settled = {key: value for key, value in saved["dataset"].items() if not key.startswith("_")}
        config["dataset"] = config["dataset"] | settled | new_data
    else:
        try:
            same = assembler.record(config).fingerprint == result["data_fingerprint"]
        except InputError as error:
            raise DataGone(*error.args) from error
        if not same:
            raise DataGone("The data has changed since this run was trained.")
    experiment = assembler.assemble(config, saved["fitted"], bool(new_data))
    experiment.use_threads()
    if trained:
        load_weights(experiment, run)
    return experiment


def load_weights(experiment: Experiment, run: RunFolder) -> None:
    try:
        experiment.model.load_state_dict(run.load("weights"))
    except RuntimeError as error:
        raise InputError(
            "The saved weights do not fit this data. Give files with the same feature and edge columns as in training."
        ) from error
    experiment.model.eval()
