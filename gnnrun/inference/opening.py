"""Finding the run that a command or `gnnrun.load` names. Nothing slow is imported here."""

import os
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.store.finding import open_folder
from gnnrun.store.folders import RunFolder, SweepFolder

DEFAULT_OUTPUT_DIR = "outputs"


def find_run(name: str) -> RunFolder:
    """By its path, or by its name in the usual outputs folder."""
    folder = open_folder(name, Path(DEFAULT_OUTPUT_DIR).resolve())
    if isinstance(folder, SweepFolder):
        example = folder.plan()[0].run.path
        shown = os.path.relpath(example) if example.is_relative_to(Path.cwd()) else example
        raise InputError(f"{name} is a sweep. Give one of its runs, such as {shown}.")
    return folder
