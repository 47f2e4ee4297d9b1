"""What a job does on the cluster, and how it gets back into the queue when it is stopped too soon."""

import contextlib
import functools
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import submitit

from gnnrun.processes.places import place_from_outside
from gnnrun.runs.context import RunContext
from gnnrun.runs.reporter import Reporter
from gnnrun.runs.team.leading import lead_or_follow
from gnnrun.sweeps.launchers.handover import read_handover
from gnnrun.sweeps.launchers.slurm import queue
from gnnrun.system.allocation import tune_memory
from gnnrun.system.interrupts import forget_interrupts
from gnnrun.system.pausing import pausing_on
from gnnrun.tracking.feeding.feed import Feed

SECONDS_AFTER_SIGTERM = 10
"""For the epoch to end. Slurm usually kills a job 30 seconds after that signal."""
RESUME = "`gnnrun resume` finishes it."


@dataclass(frozen=True)
class JobOnNode:
    """It logs to MLflow only if it has the outputs folder `tracked_from`."""

    handover: Path
    tracked_from: Path | None
    signal_delay_s: int

    def __call__(self, index: int) -> None:
        tune_memory()
        place = place_from_outside()
        if place is None:
            self._work(index)
        else:  # The followers keep submitit's handlers, which ignore the signals.
            lead_or_follow(place, (self, index), functools.partial(self._work, index))

    def checkpoint(self, index: int) -> submitit.helpers.DelayedSubmission:
        """What submitit puts back in the queue. A run goes on from its own checkpoint."""
        return submitit.helpers.DelayedSubmission(self, index)

    def _work(self, index: int) -> int:
        work, assembler = read_handover(self.handover)
        context = RunContext(assembler, Feed(self.tracked_from, print), Reporter())
        if int(os.environ.get("SLURM_RESTART_COUNT", "0")):
            work.settle(index, context, killed=False)
        progress_before = work.progress(index)

        patience = {_warning_signal(): max(1, self.signal_delay_s // 2), signal.SIGTERM: SECONDS_AFTER_SIGTERM}
        with contextlib.suppress(KeyboardInterrupt), pausing_on(patience) as received:
            if not work.is_over(index):
                work.do(index, context)
        forget_interrupts()

        if received and not work.is_over(index):
            work.settle(index, context, killed=False)
            _after_a_stop(received, has_advanced=work.progress(index) != progress_before)
        return 0


def _after_a_stop(received: list[int], has_advanced: bool) -> None:
    if queue.is_in_grace_time(os.environ["SLURM_JOB_ID"]):
        _requeue("This job was pre-empted.")
    elif signal.SIGTERM in received:
        print(f"Slurm has stopped this job. Unless Slurm puts it back in the queue, {RESUME}")
    elif has_advanced:
        _requeue("This job is out of time.")
    else:
        print("This job is out of time, and saved nothing that it could go on from. Raise hydra.launcher.timeout_min.")


def _requeue(cause: str) -> None:
    """Through submitit's handler of the warning, which counts the timeouts, and ends the process if all goes well."""
    print(f"{cause} It asks to go back in the queue.", flush=True)
    try:
        signal.raise_signal(_warning_signal())
    except submitit.core.utils.UncompletedJobError:
        print(f"It has run out of time more often than hydra.launcher.max_num_timeout allows. {RESUME}")
    except subprocess.SubprocessError:
        print(f"Slurm has refused that. {RESUME}")


def _warning_signal() -> signal.Signals:
    """The one that submitit has Slurm send ahead of the time limit."""
    return signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
