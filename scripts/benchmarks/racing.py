"""Timing two epochs side by side, and measuring their memory."""

import ctypes
import multiprocessing
import resource
import statistics
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, TypeVar

import torch

from benchmarks.cases import Settings
from benchmarks.processes import BYTES_PER_UNIT_OF_PEAK
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.probes.mad import MadCurve
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.training.loop import Training

ALL_THREADS = torch.get_num_threads()
SECONDS_OF_A_TURN = 0.08
SECONDS_OF_A_RACE = 2.0
"""After so many, there is no third round."""
SLOW_EPOCH = 0.1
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
    """On one thread, since a fork would wait for ever for the others that OpenMP had started."""
    torch.set_num_threads(1)
    fixed = ["epochs=100000", "trainer.patience=null", "trainer.threads=1"]
    return _assembler().assemble(plan_jobs([*line.split(), *fixed], Configs([]))[0].config)


def our_epochs(experiment: Experiment) -> Iterator[Metrics]:
    """The training loop, with its MAD curve."""
    return Training(experiment.trainer, experiment.task, experiment.encoder).epochs(MadCurve())


def our_side(experiment: Experiment, settings: Settings) -> Side:
    """On the threads that gnnrun chooses."""
    if not settings.is_busy:
        replace(experiment, trainer=replace(experiment.trainer, threads=None)).use_threads()
    return Side(partial(next, our_epochs(experiment)), torch.get_num_threads())


def their_side(epoch: Epoch, settings: Settings) -> Side:
    """On the number of threads that suits it."""
    on_all = Side(epoch, _all_threads(settings))
    first = _seconds_of(on_all, settings)  # It fills the caches.
    if on_all.threads == 1 or first > 10 * SLOW_EPOCH or _seconds_of(on_all, settings) > SLOW_EPOCH:
        return on_all
    return min(on_all, Side(epoch, 1), key=lambda side: _turn(side, settings))


def race(ours: Side, theirs: Side, settings: Settings) -> tuple[float, float]:
    """The median seconds of each. They take turns, so that a change in the machine's speed hits both."""
    _seconds_of(ours, settings)
    rounds = [(_turn(ours, settings), _turn(theirs, settings)) for _ in range(2)]
    if sum(map(sum, rounds)) < SECONDS_OF_A_RACE:
        rounds.append((_turn(ours, settings), _turn(theirs, settings)))
    of_ours, of_theirs = zip(*rounds, strict=True)
    return statistics.median_low(of_ours), statistics.median_low(of_theirs)


def added_megabytes(make_epoch: Callable[[], Epoch], settings: Settings) -> float:
    """How far two epochs raise the peak memory, above the data."""

    def measure() -> float:
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        torch.set_num_threads(_all_threads(settings))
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


def _all_threads(settings: Settings) -> int:
    return 1 if settings.is_busy else ALL_THREADS


def _turn(side: Side, settings: Settings) -> float:
    """A quick epoch is repeated, since its first time finds the processor's caches full of the other side's data."""
    seconds = [_seconds_of(side, settings)]
    while sum(seconds) < SECONDS_OF_A_TURN:
        seconds.append(_seconds_of(side, settings))
    return statistics.median_low(seconds)


def _seconds_of(side: Side, settings: Settings) -> float:
    torch.set_num_threads(side.threads)
    started = settings.clock()
    side.epoch()
    return settings.clock() - started
