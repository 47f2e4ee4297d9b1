"""Timing two epochs side by side, and measuring their memory."""

import ctypes
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeVar

import torch

from benchmarks.cases import Settings
from benchmarks.processes import BYTES_PER_UNIT_OF_PEAK
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.probes.mad import MadCurve
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.training.loop import Training

ALL_THREADS = torch.get_num_threads()  # Read now, since assembling a run changes it.
SECONDS_OF_A_RACE = 1.0
LEAST_ROUNDS = 3
SLOW_EPOCH = 0.2
"""Seconds above which all threads are surely faster than one."""
Found = TypeVar("Found")
Epoch = Callable[[], object]


class Side(NamedTuple):
    epoch: Epoch
    threads: int


@cache
def _assembler() -> Assembler:
    return Assembler()


def assemble(line: str) -> Experiment:
    endless = ["epochs=100000", "trainer.patience=null"]
    return _assembler().assemble(plan_jobs([*line.split(), *endless], Configs([]))[0].config)


def our_side(experiment: Experiment, settings: Settings) -> Side:
    """The training loop with its MAD curve, on the threads that gnnrun chooses."""
    experiment.use_threads()
    if settings.is_busy:
        torch.set_num_threads(1)
    experiment.before_training()
    rows = Training(experiment.trainer, experiment.task, experiment.encoder).epochs(MadCurve())
    return Side(lambda: next(rows), torch.get_num_threads())


def fastest_side(epochs: list[Epoch], settings: Settings) -> Side:
    """The quickest of PyG's forms, on the number of threads that suits it."""
    seconds = {}
    for epoch in epochs:
        side = Side(epoch, 1 if settings.is_busy else ALL_THREADS)
        first = _seconds_of(side, settings)  # It fills the caches.
        if len(epochs) == 1 and first > 10 * SLOW_EPOCH:
            return side
        seconds[side] = _seconds_of(side, settings)
        if seconds[side] < SLOW_EPOCH:
            for threads in {1, side.threads}:
                tried = Side(epoch, threads)
                seconds[tried] = min(_seconds_of(tried, settings) for _ in range(2))
    return min(seconds, key=seconds.__getitem__)


def race(ours: Side, theirs: Side, settings: Settings) -> tuple[float, float]:
    """The median seconds of each. They take turns, so that a change in the machine's speed hits both."""
    _seconds_of(ours, settings)
    rounds = []
    while len(rounds) < LEAST_ROUNDS or sum(map(sum, rounds)) < SECONDS_OF_A_RACE:
        rounds.append((_turn(ours, settings), _turn(theirs, settings)))
    of_ours, of_theirs = zip(*rounds, strict=True)
    return statistics.median(of_ours), statistics.median(of_theirs)


def added_megabytes(make_epoch: Callable[[], Epoch]) -> float:
    """How far two epochs raise the peak memory, above the data."""

    def measure() -> float:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        epoch = make_epoch()
        epoch()
        epoch()
        return (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) * BYTES_PER_UNIT_OF_PEAK / 1e6

    if sys.platform == "linux":  # Memory that was freed but kept would be used again, unseen.
        ctypes.CDLL(None).malloc_trim(0)
    return in_fork(measure)


def in_fork(work: Callable[[], Found]) -> Found:
    """Keeps the data and the imports, and none of the memory that earlier work has left."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(work()))
    child.start()
    sender.close()
    found = receiver.recv()
    child.join()
    return found


def _turn(side: Side, settings: Settings) -> float:
    """A quick epoch is timed again, since its first time finds the processor's caches full of the other side's data."""
    seconds = _seconds_of(side, settings)
    return seconds if seconds > SLOW_EPOCH else _seconds_of(side, settings)


def _seconds_of(side: Side, settings: Settings) -> float:
    torch.set_num_threads(side.threads)
    clock = time.process_time if settings.is_busy else time.perf_counter
    started = clock()
    side.epoch()
    return clock() - started
