"""Finding the folder that a command is about."""

import contextlib
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.store.folders import STAMP_LENGTH, TIME_LENGTH, RunFolder, SearchFolder, SweepFolder

Folder = RunFolder | SweepFolder | SearchFolder
FOLDER_BY_RECORD: dict[str, type[Folder]] = {
    "result.json": RunFolder,
    "sweep.json": SweepFolder,
    "search.json": SearchFolder,
}


def open_folder(name: str, output_dir: Path) -> RunFolder | SweepFolder:
    """A run or a sweep, by its path or by its name in `output_dir`."""
    runs = output_dir / "runs"
    sweeps = output_dir / "sweeps"
    for path in (Path(name).expanduser(), runs / name, sweeps / name):
        if RunFolder(path).exists:
            return RunFolder(path.resolve())
        if (path / "sweep.json").is_file():
            return SweepFolder(path.resolve())
    raise InputError(f"{name} is not a run or a sweep. Give a folder inside {runs} or {sweeps}.")


def open_resumable(name: str, output_dir: Path) -> Folder:
    """As `open_folder`, but it may be a search too."""
    for path in (Path(name).expanduser(), output_dir / "searches" / name):
        if (path / "search.json").is_file():
            return SearchFolder(path.resolve())
    return open_folder(name, output_dir)


def sweep_of(run: RunFolder) -> SweepFolder | None:
    """The sweep whose plan has the run. A run that was alone at first does not know of it."""
    if run.output_dir is None:
        return None
    for record in sorted(run.output_dir.glob("sweeps/*/sweep.json")):
        sweep = SweepFolder(record.parent)
        # Looking for the name is much quicker than reading every plan.
        if run.path.name.encode() in record.read_bytes() and run in sweep.runs():
            return sweep
    return None


def latest(output_dir: Path, sweeps_first: bool = True) -> RunFolder | SweepFolder:
    """The latest command's run or sweep. With `sweeps_first`, a sweep is preferred even to a later run."""
    sweep = max(output_dir.glob("sweeps/*/sweep.json"), key=_recency, default=None)
    run = max(output_dir.glob("runs/*/result.json"), key=_recency, default=None)
    if sweep is None:
        if run is None:
            raise InputError(f"There are no runs in {output_dir}. Train one with `gnnrun`, or give output_dir=FOLDER.")
        return RunFolder(run.parent)
    if run is not None and not sweeps_first and _start_time(run) > _start_time(sweep):
        return RunFolder(run.parent)
    return SweepFolder(sweep.parent)


def latest_unfinished(output_dir: Path) -> Folder | None:
    """The latest run, sweep or search that has work left, and that no other process is working on."""
    for folder in _newest_first(output_dir):
        with contextlib.suppress(InputError):  # Written by a newer gnnrun, or its plan is damaged.
            if _has_work_left(folder):
                return folder
    return None


def _newest_first(output_dir: Path) -> list[Folder]:
    """A sweep stands for its runs, which share its stamp."""
    sweeps = list(output_dir.glob("sweeps/*/sweep.json"))
    sweep_stamps = {_stamp(record) for record in sweeps}
    lone_runs = [record for record in output_dir.glob("runs/*/result.json") if _stamp(record) not in sweep_stamps]
    searches = list(output_dir.glob("searches/*/search.json"))
    records = sorted(lone_runs + sweeps + searches, key=_recency, reverse=True)
    return [FOLDER_BY_RECORD[record.name](record.parent) for record in records]


def _has_work_left(folder: Folder) -> bool:
    if isinstance(folder, SearchFolder):
        with folder.claim():
            return folder.winner() is None  # The winner's runs are a sweep, which is found by itself.
    statuses = {run.status() for run in folder.runs()}
    if "running" in statuses or statuses == {"finished"}:
        return False
    with contextlib.suppress(OSError), folder.claim():  # Between two runs of a sweep, none is running.
        pass
    return True


def _stamp(record: Path) -> str:
    return record.parent.name[:STAMP_LENGTH]


def _start_time(record: Path) -> str:
    return record.parent.name[:TIME_LENGTH]


def _recency(record: Path) -> tuple[str, float]:
    """A folder's name comes first, since copying changes a file's time. That time orders those of one second."""
    return _start_time(record), record.stat().st_mtime
