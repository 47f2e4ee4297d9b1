"""Running jobs through Hydra's launchers: joblib on this machine, and submitit on Slurm."""

import contextlib
import functools
import logging
import os
import secrets
import shutil
import signal
import subprocess
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.plugins import Plugins
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from hydra.types import HydraContext, RunMode
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.startup import ignoring_interrupts, warm_worker
from gnnrun.datasets.download.opening import require_extra
from gnnrun.errors import InputError, TrainingError
from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launching import Launcher, Work, read_handover, write_handover
from gnnrun.sweeps.workers import Switchboard
from gnnrun.system.interrupts import interrupt, raise_if_interrupted

MOST_WORKERS = 256
POLL_SECONDS = 2.0


def count_workers(launcher: str | None, jobs: str | None) -> int:
    """How many jobs run on this machine at a time, from `hydra/launcher` and `jobs` as typed."""
    if jobs is not None and not (jobs.isdecimal() and 1 <= int(jobs) <= MOST_WORKERS):
        raise InputError(f"jobs={jobs} must be a whole number from 1 to {MOST_WORKERS}.")
    if launcher == "submitit_slurm":
        return 1
    return int(jobs or (launcher == "joblib" and os.cpu_count()) or 1)


def make_launcher(options: dict[str, str]) -> Launcher:
    """`options` are `jobs`, `hydra/launcher` and `hydra.launcher.*`, as typed."""
    options = dict(options)
    name, jobs = options.pop("hydra/launcher", None), options.pop("jobs", None)
    workers = count_workers(name, jobs)
    if name == "submitit_slurm":
        require_extra("hydra_plugins.hydra_submitit_launcher", "slurm", "hydra-submitit-launcher")
        if not all(map(shutil.which, ("sbatch", "squeue", "scancel"))):
            raise InputError(
                "hydra/launcher=submitit_slurm needs Slurm's commands, and sbatch is not on the PATH. Use jobs=N here."
            )
        limits = {"hydra.launcher.timeout_min": "1440"} | ({"hydra.launcher.array_parallelism": jobs} if jobs else {})
        return Slurm(limits | options)
    if name not in (None, "basic", "joblib") or options:
        raise InputError(
            "Run on this machine with jobs=N, or on a cluster with hydra/launcher=submitit_slurm and "
            "hydra.launcher.KEY=VALUE."
        )
    return LocalWorkers(workers) if workers > 1 else Launcher()


@dataclass
class LocalWorkers(Launcher):
    count: int

    @property
    def workers(self) -> int:
        return self.count

    def getting_ready(self, pieces: int) -> contextlib.AbstractContextManager[None]:
        return _workers_starting(min(self.count, pieces)) if pieces > 1 else contextlib.nullcontext()

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        """joblib ends all its workers when one dies. That one's piece fails, and the others go on in new workers."""
        from joblib.externals.loky.process_executor import BrokenProcessPool

        indices = sorted(indices, key=work.size, reverse=True)  # A long piece that starts last leaves workers idle.
        while len(indices) > 1:
            board, broken = Switchboard(context), False
            options = {"hydra.launcher.n_jobs": min(self.count, len(indices)), "hydra.launcher.batch_size": 1}
            try:
                with board.open(work) as errand, tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch:
                    try:
                        _hydra_launcher("joblib", options, Path(scratch), errand)(indices)
                    except BrokenProcessPool:
                        raise_if_interrupted()  # A signal to the whole group ends the workers too.
                        broken = True
                    finally:
                        _stop_workers()
            finally:
                for order, index in enumerate(board.dropped):
                    if index is not None:
                        work.settle(index, context, killed=broken and order == 0)
            if broken and not board.dropped:
                raise TrainingError("The workers could not start. Run with jobs=1 to see why.")
            indices = [index for index in indices if broken and not work.is_over(index)]
        _stop_workers()  # Those that got ready for what turned out to be one piece.
        super().run(work, indices, context)


class Slurm(Launcher):
    """Jobs log to an MLflow server themselves. A SQLite store is written by this process alone, as they end."""

    def __init__(self, options: dict[str, str]) -> None:
        self.name = f"gnnrun-{secrets.token_hex(4)}"  # What finds this command's jobs in the queue.
        if "hydra.launcher.name" in options:
            self.name = f"{options['hydra.launcher.name']}-{self.name}"
        self.options = options | {"hydra.launcher.name": self.name}
        _hydra_launcher("submitit_slurm", self.options, Path(), print)  # Refuses unknown options before any run exists.

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        logs = (context.tracker.output_dir or Path.cwd()) / "slurm" / self.name
        logs.mkdir(parents=True, exist_ok=True)
        handover = logs / f"handover-{secrets.token_hex(4)}.pickle"
        write_handover(handover, work, context.assembler.code)
        on_node = OnNode(handover, context.tracker.output_dir if context.tracker.is_server else None)
        launch = _hydra_launcher("submitit_slurm", self.options, logs, on_node)
        errors: list[Exception] = []

        def submit() -> None:
            try:
                launch(indices)
            except Exception as error:
                errors.append(error)

        # The launcher gives up at the first cancelled job, or waits for it for ever, so the queue is watched instead.
        (submitting := threading.Thread(target=submit, daemon=True)).start()
        context.reporter.note(f"Submitting to Slurm as {self.name}; logs go to {logs}.")
        waiting, seen = list(indices), False
        try:
            while True:
                time.sleep(POLL_SECONDS)
                alive, queued = submitting.is_alive(), self._is_queued()
                waiting = self._collect(work, waiting, context)
                seen |= queued
                if not waiting or (not queued and (seen or not alive)):
                    break
        except KeyboardInterrupt:
            subprocess.run(["scancel", "--name", self.name], check=False)
            raise
        for index in waiting:
            work.settle(index, context, killed=False)
        if errors and not seen and waiting:
            raise TrainingError(f"Slurm did not take the jobs: {str(errors[0])[:400]}")

    def _is_queued(self) -> bool:
        """A busy controller may fail to answer, which is no sign that the jobs are gone."""
        listed = subprocess.run(["squeue", "--noheader", "--name", self.name], capture_output=True, check=False)
        return bool(listed.returncode or listed.stdout.strip())

    def _collect(self, work: Work, waiting: list[int], context: RunContext) -> list[int]:
        ended = [index for index in waiting if work.is_over(index)]
        for index in ended:
            work.settle(index, context, killed=False)
            work.announce(index, context.reporter)
        return sorted(set(waiting) - set(ended))


@dataclass(frozen=True)
class OnNode:
    handover: Path
    tracked_from: Path | None

    def __call__(self, index: int) -> None:
        from gnnrun.runs.reporter import Reporter
        from gnnrun.tracking.mirror import Tracker

        signal.signal(signal.SIGTERM, interrupt)  # submitit ignores the signal that scancel sends.
        with contextlib.suppress(KeyboardInterrupt):
            work, assembler = read_handover(self.handover)
            work(index, RunContext(assembler, Tracker(self.tracked_from, print), Reporter()))


def _hydra_launcher(
    name: str, options: dict[str, Any], folder: Path, do: Callable[[int], None]
) -> Callable[[list[int]], Any]:
    from hydra._internal.callbacks import Callbacks

    loader = Configs([]).loader
    quiet = [
        "hydra/job_logging=none",
        "hydra/hydra_logging=none",
        "hydra.output_subdir=null",
        "hydra.job.chdir=false",
        "hydra.job.name=gnnrun",
    ]
    try:
        config = loader.load_configuration(
            None,
            [f"hydra/launcher={name}", *quiet, *(f"{key}={value}" for key, value in options.items())],
            RunMode.MULTIRUN,
        )
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(f"The launcher refuses an option: {str(error).splitlines()[0]}") from error
    config.hydra.sweep.dir = str(folder).replace("${", r"\${")
    setup_globals()
    logging.getLogger("submitit").disabled = True
    context = HydraContext(config_loader=loader, callbacks=Callbacks())
    launcher = Plugins.instance().instantiate_launcher(
        hydra_context=context, task_function=functools.partial(_do_piece, do), config=config
    )
    return lambda indices: [
        job.return_value for job in launcher.launch([[f"+piece={index}"] for index in indices], initial_job_idx=0)
    ]


def _do_piece(do: Callable[[int], None], config: DictConfig) -> None:
    do(config.piece)


@contextlib.contextmanager
def _workers_starting(count: int) -> Iterator[None]:
    """joblib keeps these workers for Hydra's launcher, which asks for them with the same settings."""
    from joblib import Parallel, delayed

    pool = Parallel(count, "loky", return_as="generator", max_nbytes=None, batch_size=1)
    with ignoring_interrupts():
        warming = pool(delayed(warm_worker)(os.getpid()) for _ in range(count))
    try:
        yield
        with contextlib.suppress(Exception):  # `run` reports workers that cannot start.
            list(warming)
    except BaseException:
        with warnings.catch_warnings(action="ignore"):
            warming.close()
        _stop_workers()
        raise


def _stop_workers() -> None:
    """joblib would keep them for five minutes."""
    from joblib.externals.loky import reusable_executor

    if (executor := reusable_executor._executor) is not None:
        executor.shutdown(wait=True, kill_workers=True)
