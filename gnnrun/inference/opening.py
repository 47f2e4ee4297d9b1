"""Finding the run that a command or `gnnrun.load` names. Nothing slow is imported here."""

import os
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.inference.serving.destination import is_exported
from gnnrun.store.finding import open_folder
from gnnrun.store.folders import RunFolder, SweepFolder
from gnnrun.tracking.fetch import SCHEME, run_folder_of

DEFAULT_OUTPUT_DIR = "outputs"
REGISTRY_SCHEME = "models:/"


def find_run(name: str) -> RunFolder:
    """By its path, by its name in the usual outputs folder, or as `runs:/<id>` in MLflow."""
    if name.startswith(SCHEME):
        return run_folder_of(name, Path(DEFAULT_OUTPUT_DIR))
    if name.startswith(REGISTRY_SCHEME):
        raise InputError(
            f"{name} is in MLflow's registry. Open it with mlflow.pyfunc.load_model, or give its run as {SCHEME}ID."
        )
    if is_exported(Path(name).expanduser()):
        raise InputError(
            f"{name} is an exported model, and this takes a run. Give the run's folder, or open the model in Python "
            "with gnnrun.load."
        )
    folder = open_folder(name, Path(DEFAULT_OUTPUT_DIR).resolve())
    if isinstance(folder, SweepFolder):
        example = folder.plan()[0].run.path
        shown = os.path.relpath(example) if example.is_relative_to(Path.cwd()) else example
        raise InputError(f"{name} is a sweep. Give one of its runs, such as {shown}.")
    return folder
