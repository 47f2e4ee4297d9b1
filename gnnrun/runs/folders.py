"""Run and sweep folders: the record from which everything else can be rebuilt."""

import contextlib
import io
import re
import secrets
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from gnnrun.errors import InputError
from gnnrun.runs.files import read_json, write_bytes, write_json
from gnnrun.runs.job import Job
from gnnrun.runs.migrations import FORMAT, upgrade_preprocessing

Result = dict[str, Any]
NAME = re.compile(r"\w[\w.-]*", re.ASCII)


def new_stamp() -> str:
    """Sorts by time, and differs between commands started in the same second."""
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def slug(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text.replace("=", ""))[:60].strip("-.")


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / "result.json").is_file()

    @property
    def output_dir(self) -> Path | None:
        """None if the folder was moved out of its outputs folder."""
        return self.path.parent.parent if self.path.parent.name == "runs" else None

    def result(self) -> Result:
        """A run that says it is running, but whose process is gone, was killed."""
        if (result := read_json(self.path / "result.json"))["status"] == "running":
            with contextlib.suppress(InputError, OSError), self.claim():
                result = read_json(self.path / "result.json")
                result["status"] = "interrupted" if result["status"] == "running" else result["status"]
        return result

    def job(self) -> Job:
        result = self.result()
        return Job(result["config"], result["swept"])

    @contextlib.contextmanager
    def claim(self, wait: float = 0) -> Iterator[None]:
        """The system releases the lock however the process ends."""
        lock = FileLock(self.path / ".lock")
        try:
            lock.acquire(timeout=wait)
        except Timeout:
            raise InputError(f"{self.path} is being run by another process. Wait for it, or stop it first.") from None
        try:
            yield
        finally:
            lock.release()

    def write_result(self, result: Result) -> None:
        write_json(self.path / "result.json", result)

    def table(self, name: str, **options: Any) -> pd.DataFrame | None:
        path = self.path / f"{name}.csv"
        return pd.read_csv(path, float_precision="round_trip", **options) if path.is_file() else None

    def save(self, name: str, content: dict[str, Any], durable: bool = False) -> None:
        import torch  # Reports need no torch.

        torch.save(content, buffer := io.BytesIO())
        write_bytes(self.path / f"{name}.pt", buffer.getbuffer(), durable)

    def load(self, name: str) -> dict[str, Any]:
        import torch

        path = self.path / f"{name}.pt"
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:
            raise InputError(
                f"{path} is missing, damaged, or holds more than tensors ({type(error).__name__})."
            ) from error
        return upgrade_preprocessing(content) if name == "preprocessing" else content


@dataclass(frozen=True)
class Planned:
    """A job, the folder that it has or will have, and the fingerprint of its data."""

    job: Job
    run: RunFolder
    fingerprint: str


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    @property
    def output_dir(self) -> Path:
        return self.path.parent.parent

    def write_plan(self, plan: list[Planned], command: str) -> None:
        self.path.mkdir(parents=True)
        jobs = [{"run": item.run.path.name, "fingerprint": item.fingerprint, **asdict(item.job)} for item in plan]
        write_json(self.path / "sweep.json", {"format": FORMAT, "command": command, "jobs": jobs})

    def command(self) -> str:
        return read_json(self.path / "sweep.json")["command"]

    def plan(self) -> list[Planned]:
        jobs = read_json(self.path / "sweep.json")["jobs"]
        if not all(NAME.fullmatch(job["run"]) for job in jobs):
            raise InputError(f"{self.path / 'sweep.json'} names a run outside the runs folder.")
        runs = self.output_dir / "runs"
        return [
            Planned(Job(job["config"], job["swept"]), RunFolder(runs / job["run"]), job["fingerprint"]) for job in jobs
        ]


def open_folder(name: str, output_dir: Path) -> RunFolder | SweepFolder:
    """By path, or by its name in `output_dir`."""
    for path in (Path(name).expanduser(), output_dir / "runs" / name, output_dir / "sweeps" / name):
        if (path / "result.json").is_file():
            return RunFolder(path.resolve())
        if (path / "sweep.json").is_file():
            return SweepFolder(path.resolve())
    raise InputError(
        f"{name} is not a run or a sweep. Give a folder inside {output_dir / 'runs'} or {output_dir / 'sweeps'}."
    )


def latest(output_dir: Path, sweeps_first: bool = True) -> RunFolder | SweepFolder:
    """The latest sweep or, if there is none or without `sweeps_first`, the latest command's run or sweep."""
    sweeps = sorted(output_dir.glob("sweeps/*/sweep.json"), key=_age)
    runs = sorted(output_dir.glob("runs/*/result.json"), key=_age)
    if sweeps and (sweeps_first or not runs or _age(runs[-1])[0] <= _age(sweeps[-1])[0]):
        return SweepFolder(sweeps[-1].parent)
    if runs:
        return RunFolder(runs[-1].parent)
    raise InputError(f"There are no runs in {output_dir}. Train one with `gnnrun`, or give output_dir=FOLDER.")


def _age(path: Path) -> tuple[str, float]:
    return path.parent.name[: len("20260101-120000")], path.stat().st_mtime
