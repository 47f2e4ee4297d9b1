"""Doing work on a Slurm cluster, through submitit: `hydra/launcher=submitit_slurm`."""

import contextlib
import logging
import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import submitit

from gnnrun.errors import InputError, TrainingError
from gnnrun.runs.context import RunContext
from gnnrun.runs.reporter import Reporter
from gnnrun.sweeps.launchers.handover import read_handover, write_handover
from gnnrun.sweeps.launchers.launcher import Work
from gnnrun.sweeps.launchers.slurm_options import SlurmOptions
from gnnrun.system.interrupts import interrupt
from gnnrun.tracking.feeding.feed import Feed

POLL_SECONDS = 2.0


class Slurm:
    """Submits the pieces as one job array, and waits for them.

    Jobs log to an MLflow server themselves. A SQLite store is written by this process alone, as each job ends.
    """

    workers = 1

    def __init__(self, options: SlurmOptions) -> None:
        if not all(shutil.which(command) for command in ("sbatch", "squeue", "scancel")):
            raise InputError(
                "hydra/launcher=submitit_slurm needs Slurm's commands, and sbatch is not on the PATH. Use jobs=N here."
            )
        self.options = options
        prefix = f"{options.name}-" if options.name else ""
        self.name = f"{prefix}gnnrun-{secrets.token_hex(4)}"
        """What finds this command's jobs in the queue."""

    def limit_to(self, count_places: Callable[[], int]) -> None:
        pass

    def standing_by(self, num_pieces: int) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        if not indices:
            return
        tracker = context.tracker
        logs = (tracker.output_dir or Path.cwd()) / "slurm" / self.name
        logs.mkdir(parents=True, exist_ok=True)
        handover = logs / f"handover-{secrets.token_hex(4)}.pickle"
        write_handover(handover, work, context.assembler.code)
        job = JobOnNode(handover, tracked_from=tracker.output_dir if tracker.is_server else None)
        context.reporter.note(f"Submitting to Slurm as {self.name}; logs go to {logs}.")
        try:
            self._submit(job, indices, logs)
            self._wait(work, indices, context)
        except KeyboardInterrupt:
            subprocess.run(["scancel", "--name", self.name], check=False)
            raise

    def _submit(self, job: "JobOnNode", indices: list[int], logs: Path) -> None:
        logging.getLogger("submitit").disabled = True
        folder = self.options.submitit_folder or logs / ".submitit" / "%j"
        try:
            executor = submitit.AutoExecutor(folder, "slurm", slurm_max_num_timeout=self.options.max_num_timeout)
            executor.update_parameters(name=self.name, **self.options.for_submitit())
            executor.map_array(job, indices)
        except (RuntimeError, ValueError) as error:
            raise TrainingError(f"Slurm did not take the jobs: {str(error)[:400]}") from error

    def _wait(self, work: Work, indices: list[int], context: RunContext) -> None:
        """Watches the queue, since submitit waits for ever for a cancelled job where Slurm keeps no accounts."""
        waiting = indices
        is_queued = True
        while waiting and is_queued:
            time.sleep(POLL_SECONDS)
            is_queued = self._is_queued()  # Asked first, so that a job that ends just now is still collected.
            waiting = _collect(work, waiting, context)
        for index in waiting:
            work.settle(index, context, killed=False)

    def _is_queued(self) -> bool:
        listed = subprocess.run(["squeue", "--noheader", "--name", self.name], capture_output=True, check=False)
        if listed.returncode != 0:  # A busy controller may fail to answer, which is no sign that the jobs are gone.
            return True
        return bool(listed.stdout.strip())


def _collect(work: Work, indices: list[int], context: RunContext) -> list[int]:
    """Record and announce the pieces that have ended, and return the others."""
    waiting = []
    for index in indices:
        if work.is_over(index):
            work.settle(index, context, killed=False)
            work.announce(index, context.reporter)
        else:
            waiting.append(index)
    return waiting


@dataclass(frozen=True)
class JobOnNode:
    """What a node of the cluster runs. It logs to MLflow only if it has the outputs folder `tracked_from`."""

    handover: Path
    tracked_from: Path | None

    def __call__(self, index: int) -> None:
        signal.signal(signal.SIGTERM, interrupt)  # submitit ignores the signal that scancel sends.
        with contextlib.suppress(KeyboardInterrupt):
            work, assembler = read_handover(self.handover)
            work.do(index, RunContext(assembler, Feed(self.tracked_from, print), Reporter()))

    def checkpoint(self, index: int) -> submitit.helpers.DelayedSubmission:
        """What submitit puts back in the queue after a timeout. A run goes on from its own checkpoint."""
        return submitit.helpers.DelayedSubmission(self, index)
