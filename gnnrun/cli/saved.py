"""Finding the run that a command names."""

from pathlib import Path

from gnnrun.cli.console import short
from gnnrun.errors import InputError
from gnnrun.runs.folders import RunFolder, SweepFolder, open_folder


def open_run(name: str) -> RunFolder:
    folder = open_folder(name, Path("outputs").resolve())
    if isinstance(folder, SweepFolder):
        raise InputError(f"{name} is a sweep. Give one of its runs, such as {short(folder.plan()[0].run.path)}.")
    return folder
