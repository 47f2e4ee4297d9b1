"""Opening the run that a command names, and repeating its warnings."""

from pathlib import Path

from gnnrun.cli.console import short, warn
from gnnrun.errors import InputError
from gnnrun.store.finding import open_folder
from gnnrun.store.folders import RunFolder, SweepFolder


def open_run(name: str) -> RunFolder:
    folder = open_folder(name, Path("outputs").resolve())
    if isinstance(folder, SweepFolder):
        raise InputError(f"{name} is a sweep. Give one of its runs, such as {short(folder.plan()[0].run.path)}.")
    for warning in folder.result().warnings:
        warn(warning)
    return folder
