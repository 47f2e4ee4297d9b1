"""Submitting work to Slurm, and collecting it as it ends."""

import contextlib
import logging
import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import submitit

from gnnrun.errors import InputError, TrainingError, counted
from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launchers.handover import write_handover
from gnnrun.sweeps.launchers.launcher import Work
from gnnrun.sweeps.launchers.slurm import queue
from gnnrun.sweeps.launchers.slurm.on_node import JobOnNode
from gnnrun.sweeps.launchers.slurm.options import SlurmOptions

POLL_SECONDS = 2.0


class Slurm:
    """Submits the pieces as job arrays, and waits for them.

    Jobs log to an MLflow server themselves. A SQLite store is written by this process alone, as each job ends.
    """

    workers = 0

    def __init__(self, options: SlurmOptions) -> None:
        for command in ("sbatch", "squeue", "scancel", "scontrol"):
            if shutil.which(command) is None:
                raise InputError(
                    f"hydra/launcher=submitit_slurm needs Slurm's commands, and {command} is not on the PATH. "
                    "Use jobs=N here."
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
        tracked_from = tracker.output_dir if tracker.is_server else None
        job = JobOnNode(handover, tracked_from, self.options.seconds_of_warning)
        context.reporter.note(f"Submitting to Slurm as {self.name}; logs go to {logs}.")
        try:
            self._submit(job, indices, logs)
            self._wait(work, indices, context)
        except (KeyboardInterrupt, TrainingError):
            queue.cancel(self.name)
            raise

    def _submit(self, job: JobOnNode, indices: list[int], logs: Path) -> None:
        """Where one array cannot hold them, each waits for the one before, so that `jobs=N` limits them all."""
        logging.getLogger("submitit").disabled = True
        folder = self.options.submitit_folder or logs / ".submitit" / "%j"
        try:
            executor = submitit.AutoExecutor(folder, "slurm", slurm_max_num_timeout=self.options.max_num_timeout)
            executor.update_parameters(name=self.name, **self.options.for_submitit())
            size = queue.largest_array()
            for start in range(0, len(indices), size):
                submitted = executor.map_array(job, indices[start : start + size])
                array = submitted[0].job_id.partition("_")[0]
                executor.update_parameters(slurm_additional_parameters=self._parameters_after(array))
        except (RuntimeError, ValueError) as error:
            raise TrainingError(f"Slurm did not take the jobs: {str(error)[:400]}") from error

    def _parameters_after(self, array: str) -> dict[str, object]:
        """For jobs that wait for this array, and still for whatever the user made all jobs wait for."""
        parameters = self.options.additional_parameters
        conditions = [parameters["dependency"]] if "dependency" in parameters else []
        return parameters | {"dependency": ",".join([*map(str, conditions), f"afterany:{array}"])}

    def _wait(self, work: Work, indices: list[int], context: RunContext) -> None:
        """Watches the queue, since submitit waits for ever for a cancelled job where Slurm keeps no accounts."""
        waiting = indices
        is_queued = True
        while waiting and is_queued:
            time.sleep(POLL_SECONDS)
            is_queued = queue.has_jobs(self.name)  # Asked first, so that a job that ends just now is still collected.
            waiting = _collect(work, waiting, context)
        for index in waiting:
            work.settle(index, context, killed=False)
        if waiting:
            context.reporter.warn(
                f"{counted(len(waiting), 'job')} left Slurm's queue unfinished. To go on there and not on this "
                "machine, give `gnnrun resume` the same hydra/launcher options."
            )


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
