"""Finding the folder that a command is about."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.store.folders import RunFolder, SearchFolder, SweepFolder

Folder = RunFolder | SweepFolder | SearchFolder
SECOND = len("20260101-120000")
STAMP = len("20260101-120000-abcd")


def open_folder(name: str, output_dir: Path) -> RunFolder | SweepFolder:
    """By path, or by its name in `output_dir`."""
    for path in (Path(name).expanduser(), output_dir / "runs" / name, output_dir / "sweeps" / name):
        if RunFolder(path).exists:
            return RunFolder(path.resolve())
        if (path / "sweep.json").is_file():
            return SweepFolder(path.resolve())
    raise InputError(
        f"{name} is not a run or a sweep. Give a folder inside {output_dir / 'runs'} or {output_dir / 'sweeps'}."
    )


def open_resumable(name: str, output_dir: Path) -> Folder:
    for path in (Path(name).expanduser(), output_dir / "searches" / name):
        if (path / "search.json").is_file():
            return SearchFolder(path.resolve())
    return open_folder(name, output_dir)


def latest(output_dir: Path, sweeps_first: bool = True) -> RunFolder | SweepFolder:
    """The latest sweep or, if there is none or without `sweeps_first`, the latest command's run or sweep."""
    sweeps = sorted(output_dir.glob("sweeps/*/sweep.json"), key=_age)
    runs = sorted(output_dir.glob("runs/*/result.json"), key=_age)
    if sweeps and (sweeps_first or not runs or _age(runs[-1])[0] <= _age(sweeps[-1])[0]):
        return SweepFolder(sweeps[-1].parent)
    if runs:
        return RunFolder(runs[-1].parent)
    raise InputError(f"There are no runs in {output_dir}. Train one with `gnnrun`, or give output_dir=FOLDER.")


def latest_unfinished(output_dir: Path) -> Folder | None:
    """The latest run, sweep or search that has work left, and that no other process is working on."""
    for folder in _newest_first(output_dir):
        with contextlib.suppress(InputError):  # Written by a newer gnnrun, or its plan is damaged.
            if _has_work_left(folder):
                return folder
    return None


def _newest_first(output_dir: Path) -> Iterator[Folder]:
    """A sweep stands for its runs, which share its stamp."""
    sweeps = list(output_dir.glob("sweeps/*/sweep.json"))
    stamps = {path.parent.name[:STAMP] for path in sweeps}
    runs = [path for path in output_dir.glob("runs/*/result.json") if path.parent.name[:STAMP] not in stamps]
    kinds: dict[str, type[Folder]] = {"result.json": RunFolder, "sweep.json": SweepFolder, "search.json": SearchFolder}
    for path in sorted([*runs, *sweeps, *output_dir.glob("searches/*/search.json")], key=_age, reverse=True):
        yield kinds[path.name](path.parent)


def _has_work_left(folder: Folder) -> bool:
    if isinstance(folder, SearchFolder):
        with folder.claim():
            return folder.winner() is None  # The winner's runs are a sweep, which is found by itself.
    runs = [item.run for item in folder.plan()] if isinstance(folder, SweepFolder) else [folder]
    statuses = {run.status() for run in runs}
    return "running" not in statuses and statuses != {"finished"}


def _age(path: Path) -> tuple[str, float]:
    return path.parent.name[:SECOND], path.stat().st_mtime
