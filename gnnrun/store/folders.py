"""The folders of runs, sweeps and searches.

    outputs/
      runs/STAMP-NAME/       result.json, job.json, config.yaml, and the run's tables, weights and plots
      sweeps/STAMP-NAME/     sweep.json, which names its runs, and the report
      searches/STAMP-NAME/   search.json, the trials, and winner.json, which names a sweep

Folders name each other without paths, so the outputs folder can be moved.
"""

import contextlib
import io
import re
import secrets
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
import yaml
from filelock import FileLock, Timeout

from gnnrun.errors import InputError
from gnnrun.store.config import dump_yaml
from gnnrun.store.files import Damaged, read_json, write_bytes, write_json
from gnnrun.store.integrity import damaged_files, is_whole
from gnnrun.store.job import Job
from gnnrun.store.migrations.records import upgrade_record
from gnnrun.store.records import JobRecord, PlannedJob, SearchRecord, SweepRecord, WinnerRecord
from gnnrun.store.result import Result
from gnnrun.store.user_code.code import UserCode
from gnnrun.system.failures import is_out_of_memory
from gnnrun.system.interrupts import raise_if_interrupted

NAME = re.compile(r"\w[\w.-]*", re.ASCII)
"""What gnnrun calls a folder. A stored name that does not match could lead out of the outputs folder."""
TIME_LENGTH = len("20260101-120000")
STAMP_LENGTH = len("20260101-120000-abcd")


def new_stamp() -> str:
    """The start of a folder's name. It sorts by time, and differs between commands started in the same second."""
    return f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


def slug(text: str) -> str:
    """Text made fit for a folder's name: `gcn seed=0` becomes `gcn-seed0`."""
    plain = re.sub(r"[^A-Za-z0-9_.]+", "-", text.replace("=", ""))
    return plain[:60].strip("-.")


@dataclass(frozen=True)
class RunFolder:
    """The files of one run. The folder need not exist yet."""

    path: Path

    @property
    def exists(self) -> bool:
        return (self.path / "result.json").is_file() or (self.path / "job.json").is_file()

    @property
    def output_dir(self) -> Path | None:
        """None if the folder was moved out of its outputs folder."""
        return self.path.parent.parent if self.path.parent.name == "runs" else None

    @property
    def remedy(self) -> str:
        """The sentence that ends a message about a damaged file."""
        return f"`gnnrun resume {shlex.quote(str(self.path))}` trains the run again."

    def runs(self) -> list["RunFolder"]:
        """The run itself, so that a run can stand where a sweep can."""
        return [self]

    def claim(self, wait: float = 0) -> contextlib.AbstractContextManager[None]:
        """Held while the run trains. Raises InputError if another process still holds it after `wait` seconds."""
        return _claim(self.path, wait)

    def result(self) -> Result:
        """result.json. A run that says it is running, but that no process has claimed, was killed."""
        result = self._read_result()
        if result.status != "running":
            return result
        with contextlib.suppress(InputError, OSError), self.claim():
            result = self._read_result()  # It may have ended since the first reading.
            if result.status == "running":
                result.status = "interrupted"
        return result

    def status(self, thorough: bool = False) -> str:
        """That of result.json, or else `not started` or `damaged`. A `thorough` look reads every file."""
        if not self.exists:
            return "not started"
        try:
            result = self.result()
        except Damaged:
            return "damaged"
        if result.status == "finished" and damaged_files(self.path, result, thorough):
            return "damaged"
        return result.status

    def job(self) -> Job:
        record = self.job_record()
        return Job(record.config, record.swept, overrides=record.overrides, command=record.command)

    def job_record(self) -> JobRecord:
        """What it takes to run the job again, even if result.json is damaged."""
        try:
            return self.result().job_record()
        except Damaged:
            if (self.path / "job.json").exists():
                return read_json(self.path / "job.json", JobRecord)
            return self._job_record_of_format_1()

    def write_result(self, result: Result) -> None:
        write_json(self.path / "result.json", result, durable=result.status == "finished")

    def write_job(self, result: Result) -> None:
        """Writes job.json and, for people and for Hydra's users, config.yaml and the overrides."""
        write_json(self.path / "job.json", result.job_record(), durable=True)
        write_bytes(self.path / "config.yaml", result.config.to_yaml().encode())
        (self.path / ".hydra").mkdir(exist_ok=True)
        write_bytes(self.path / ".hydra" / "overrides.yaml", dump_yaml(list(result.overrides)).encode())

    def whole_file(self, name: str, result: Result) -> Path:
        """The path of one of a finished run's files. Raises Damaged unless it is as the run wrote it."""
        path = self.path / name
        if not is_whole(path, result):
            raise Damaged(f"{path} is missing or damaged. {self.remedy}")
        return path

    def table(self, name: str) -> pd.DataFrame | None:
        """NAME.csv, or None if it is missing, cut short or has no rows."""
        try:
            content = (self.path / f"{name}.csv").read_bytes()
            table = pd.read_csv(io.BytesIO(content), float_precision="round_trip")
        except (OSError, ValueError):
            return None
        if table.empty or not content.endswith(b"\n"):
            return None
        return table

    def save(self, name: str, content: dict[str, Any], durable: bool = False) -> None:
        """Writes NAME.pt. The content must be tensors and plain containers, since `load` opens nothing else."""
        import torch  # Reports need no torch.

        buffer = io.BytesIO()
        torch.save(content, buffer)
        write_bytes(self.path / f"{name}.pt", buffer.getbuffer(), durable)

    def load(self, name: str) -> dict[str, Any]:
        import torch

        path = self.path / f"{name}.pt"
        try:
            content = torch.load(path, map_location="cpu", weights_only=True)
        except Exception as error:
            raise_if_interrupted()
            if is_out_of_memory(error):
                raise
            raise Damaged(
                f"{path} is missing, damaged, or holds more than tensors ({type(error).__name__}). {self.remedy}"
            ) from error
        if not isinstance(content, dict):
            raise Damaged(f"{path} is damaged. {self.remedy}")
        return content

    def _read_result(self) -> Result:
        return read_json(self.path / "result.json", Result, self.remedy)

    def _job_record_of_format_1(self) -> JobRecord:
        """These runs have no job.json, and config.yaml does not say what data they read."""
        try:
            config = yaml.safe_load((self.path / "config.yaml").read_bytes())
            record = upgrade_record({"format": 1, "config": config, "swept": {}})
            return JobRecord(**record, sweep=self.path.name, data_fingerprint="")
        except (OSError, ValueError, KeyError, TypeError, AttributeError, yaml.YAMLError) as error:
            raise Damaged(f"Both result.json and config.yaml in {self.path} are damaged. Start a new run.") from error


@dataclass(frozen=True)
class Planned:
    """A job, the folder that it has or will have, and the fingerprint of its data."""

    job: Job
    run: RunFolder
    fingerprint: str
    """Empty if it was lost with a damaged result.json."""

    def stored(self) -> PlannedJob:
        return PlannedJob(run=self.run.path.name, fingerprint=self.fingerprint, **vars(self.job))


@dataclass(frozen=True)
class SweepFolder:
    """The plan and the report of several runs that one command started."""

    path: Path

    @property
    def output_dir(self) -> Path:
        return self.path.parent.parent

    @property
    def exists(self) -> bool:
        return (self.path / "sweep.json").is_file()

    def claim(self) -> contextlib.AbstractContextManager[None]:
        """Held while its plan changes or its runs train. Raises InputError if another process holds it."""
        return _claim(self.path, wait=1)

    def write_plan(self, plan: list[Planned], command: str, code: UserCode, trial_seeds: tuple[int, ...] = ()) -> None:
        """Makes the folder, with sweep.json and a copy of the user's code."""
        self.path.mkdir(parents=True, exist_ok=True)
        copied_code = code.save(self.path, [item.job.config for item in plan])
        jobs = [item.stored() for item in plan]
        self.write_record(SweepRecord(command=command, jobs=jobs, code=copied_code, trial_seeds=trial_seeds))

    def write_record(self, record: SweepRecord) -> None:
        write_json(self.path / "sweep.json", record, durable=True)

    def record(self) -> SweepRecord:
        return read_json(self.path / "sweep.json", SweepRecord, "Its runs can be named one by one.")

    def command(self) -> str:
        """The command that made it and, a line each, those that extended it."""
        record = self.record()
        return "\n".join([record.command, *record.extensions])

    def plan(self) -> list[Planned]:
        plan = []
        for stored in self.record().jobs:
            if not NAME.fullmatch(stored.run):
                raise InputError(f"{self.path / 'sweep.json'} names a run outside the runs folder.")
            run = RunFolder(self.output_dir / "runs" / stored.run)
            plan.append(Planned(stored.job, run, stored.fingerprint))
        return plan

    def runs(self) -> list[RunFolder]:
        """The folder of every job, whether or not it has started."""
        return [item.run for item in self.plan()]

    def search(self) -> "SearchFolder | None":
        """The search whose winners these runs are, if there is one."""
        searches = (SearchFolder(path.parent) for path in self.output_dir.glob("searches/*/winner.json"))
        return next((search for search in searches if search.winner() == self), None)


@dataclass(frozen=True)
class SearchFolder:
    """The files of one `gnnrun tune`. Its trials have no run folders."""

    path: Path

    @property
    def output_dir(self) -> Path:
        return self.path.parent.parent

    def claim(self) -> contextlib.AbstractContextManager[None]:
        """Held while trials run. Raises InputError if another process holds it."""
        return _claim(self.path, wait=1)

    def record(self) -> SearchRecord:
        return read_json(self.path / "search.json", SearchRecord, "Start a new search.")

    def write_record(self, record: SearchRecord) -> None:
        write_json(self.path / "search.json", record, durable=True)

    def winner(self) -> SweepFolder | None:
        """The sweep that runs the best trials again, once it has been planned."""
        try:
            record = read_json(self.path / "winner.json", WinnerRecord)
        except Damaged:
            return None
        sweep = SweepFolder(self.output_dir / "sweeps" / Path(record.sweep).name)
        return sweep if sweep.exists else None

    def write_winner(self, sweep: Path) -> None:
        write_json(self.path / "winner.json", WinnerRecord(sweep=sweep.name), durable=True)


@contextlib.contextmanager
def _claim(folder: Path, wait: float) -> Iterator[None]:
    """The system releases the lock however the process ends."""
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise InputError(f"{folder} is being run by another process. Wait for it, or stop it first.") from None
    try:
        yield
    finally:
        lock.release()
