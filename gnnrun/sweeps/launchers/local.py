"""Doing work side by side on this machine: `jobs=N`."""

import contextlib
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path
from typing import NamedTuple

from joblib.externals.loky import BrokenProcessPool

from gnnrun.errors import TrainingError
from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launchers.handover import write_handover
from gnnrun.sweeps.launchers.launcher import Serial, Work
from gnnrun.sweeps.launchers.relay import Relay
from gnnrun.sweeps.launchers.worker import Worker
from gnnrun.system.interrupts import raise_if_interrupted


class LocalWorkers:
    """Does the pieces in up to `workers` processes. A process that is killed fails its own piece, and is replaced."""

    def __init__(self, workers: int) -> None:
        self.workers = workers
        self._pool: list[Worker] = []

    def limit_to(self, count_places: Callable[[], int]) -> None:
        pass

    @contextlib.contextmanager
    def standing_by(self, num_pieces: int) -> Iterator[None]:
        try:
            if num_pieces > 1:
                self._fill_pool(num_pieces)
            yield
        finally:
            self._empty_pool()

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        if len(indices) < 2:
            self._empty_pool()
            Serial().run(work, indices, context)
            return
        context.assembler.let_go()
        with self.standing_by(len(indices)), tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch, Relay() as relay:
            handover = Path(scratch, "handover")
            write_handover(handover, work, context.assembler.code, context.assembler.last)
            _Dispatcher(self._pool, work, handover, relay, context).run(indices)

    def _fill_pool(self, num_pieces: int) -> None:
        size = min(self.workers, num_pieces)
        if len(self._pool) == size:
            return
        self._empty_pool()  # A worker's share of the threads is fixed when it starts, and depends on their number.
        for slot in range(size):
            self._pool.append(Worker(slot, size))

    def _empty_pool(self) -> None:
        while self._pool:
            self._pool.pop().stop()


class _Assignment(NamedTuple):
    slot: int
    piece: int


class _Dispatcher:
    """Gives each worker of a pool its next piece as soon as it has ended the last."""

    def __init__(self, pool: list[Worker], work: Work, handover: Path, relay: Relay, context: RunContext) -> None:
        self._pool = pool
        self._work = work
        self._handover = handover
        self._relay = relay
        self._context = context
        self._running: dict[Future[None], _Assignment] = {}

    def run(self, indices: list[int]) -> None:
        # A long piece that started last would leave the other workers idle.
        waiting = deque(sorted(indices, key=self._work.size, reverse=True))
        try:
            for worker in self._pool:
                worker.report_to(self._relay, self._context)
                self._assign(worker.slot, waiting.popleft())
            while self._running:
                ended, _ = wait(self._running, return_when=FIRST_COMPLETED)
                for future in ended:
                    self._follow_up(future, waiting)
        finally:
            self._stop()

    def _assign(self, slot: int, index: int) -> None:
        future = self._pool[slot].submit(self._handover, index)
        self._running[future] = _Assignment(slot, index)

    def _follow_up(self, future: Future[None], waiting: deque[int]) -> None:
        """Deal with a piece that has ended, and give its slot the next one."""
        raise_if_interrupted()  # A signal to the whole group ends the workers too, which is no fault of their pieces.
        slot, index = self._running[future]
        if isinstance(future.exception(), BrokenProcessPool):
            self._record_death(slot, index)
            if waiting:
                self._replace_worker(slot)
        else:
            future.result()  # Raises what stops the whole sweep, such as a full disk.
        del self._running[future]
        if waiting:
            self._assign(slot, waiting.popleft())

    def _record_death(self, slot: int, index: int) -> None:
        worker = self._pool[slot]
        if not worker.has_started():
            raise TrainingError("The workers could not start. Run with jobs=1 to see why.")
        worker.stop()
        self._relay.call_later(self._work.settle, index, self._context, killed=True)

    def _replace_worker(self, slot: int) -> None:
        self._pool[slot] = Worker(slot, len(self._pool))
        self._pool[slot].report_to(self._relay, self._context)

    def _stop(self) -> None:
        """End every worker, and record the pieces that they were still doing as interrupted."""
        for worker in self._pool:
            worker.stop()
        for assignment in self._running.values():
            self._relay.call_later(self._work.settle, assignment.piece, self._context, killed=False)
