"""The workers that join a parent which is itself at work, and the thread that starts them and gives them pieces."""

import contextlib
import queue
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launchers.handover import write_handover
from gnnrun.sweeps.launchers.launcher import Work
from gnnrun.sweeps.launchers.relay import Guarded, Relay
from gnnrun.sweeps.launchers.worker import Worker

SECONDS_THAT_REPAY_A_WORKER = 3.0
"""A worker spends about half of this on its imports. One is started for each such stretch of work that is waiting."""
SECONDS_OF_A_FIRST_RUN = 1.0
"""About what it takes beyond any other, for its imports and its plots. That says nothing of the work that waits."""
SECONDS_BETWEEN_LOOKS = 0.1


class _Ended(NamedTuple):
    """A worker has ended a piece, well or not. Without a piece, it has ended its start."""

    worker: Worker
    piece: int | None
    future: Future[None]


class Crew:
    """Shares pieces out among up to `places` processes, of which the parent is one. Leaving ends every worker."""

    def __init__(self, work: Work, indices: list[int], context: RunContext, places: int) -> None:
        lock = threading.RLock()
        reporter: Any = Guarded(context.reporter, lock)
        tracker: Any = Guarded(context.tracker, lock)
        self.context = replace(context, reporter=reporter, tracker=tracker)
        """For the parent's own pieces, which report at the same time as the workers' do."""
        self._work = work
        self._places = places
        self._relay = Relay()
        self._resources = contextlib.ExitStack()

        self._changed = threading.Condition()
        """Guards the next three, which the parent's main thread uses too."""
        self._waiting = deque(indices)
        self._with_workers: set[int] = set()
        self._size_begun_here = 0.0

        self._began = time.monotonic()
        self._events: queue.SimpleQueue[_Ended | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._lead, daemon=True)
        self._workers: list[Worker] = []
        self._starting: set[Worker] = set()
        self._handover: Path | None = None
        self._may_grow = True

    def __enter__(self) -> "Crew":
        self._resources.enter_context(self._relay)
        self._thread.start()
        return self

    def __exit__(self, *error: Any) -> None:
        self._events.put(None)
        self._thread.join()
        self._resources.__exit__(*error)

    def left_to_the_parent(self) -> Iterator[int]:
        """The next piece, each time that the parent is free. It ends once the workers have ended theirs too."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or not self._with_workers)
                if not self._waiting:
                    return
                index = self._waiting.popleft()
                self._size_begun_here += self._size_of(index)
            yield index

    def _lead(self) -> None:
        try:
            while True:
                try:
                    ended = self._events.get(timeout=SECONDS_BETWEEN_LOOKS)
                except queue.Empty:
                    self._adjust()
                    continue
                if ended is None:
                    return
                self._follow_up(ended)
                self._adjust()
        finally:
            for worker in self._workers:
                worker.stop()
            with self._changed:
                for index in self._with_workers:
                    self._relay.call_later(self._take_back, index)

    def _adjust(self) -> None:
        """Start another worker if the work repays it, and stop those that would come too late."""
        if not self._waiting:
            while self._starting:
                self._starting.pop().stop()
        while self._may_grow and self._needs_a_worker():
            try:
                self._start_worker()
            except Exception as error:  # Such as data that cannot be pickled, or a limit on processes.
                self._stop_growing(error)

    def _needs_a_worker(self) -> bool:
        with self._changed:
            num_waiting = len(self._waiting)
            size_waiting = sum(map(self._size_of, self._waiting))
            size_begun = max(1, self._size_begun_here)
        seconds_so_far = time.monotonic() - self._began - SECONDS_OF_A_FIRST_RUN
        num_repaid = seconds_so_far * size_waiting / size_begun // SECONDS_THAT_REPAY_A_WORKER
        return len(self._starting) < num_waiting and len(self._workers) < min(num_repaid, self._places - 1)

    def _size_of(self, index: int) -> float:
        return max(1, self._work.size(index))  # Even a run of no epochs takes time.

    def _start_worker(self) -> None:
        if self._handover is None:
            scratch = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="gnnrun-"))
            self._handover = Path(scratch, "handover")
            write_handover(self._handover, self._work, self.context.assembler.code, self.context.assembler.last)
            with self._changed:  # A long piece that started last would leave the other processes idle.
                self._waiting = deque(sorted(self._waiting, key=self._work.size, reverse=True))
        worker = Worker(len(self._workers) + 1, self._places)
        self._workers.append(worker)
        self._starting.add(worker)
        worker.report_to(self._relay, self.context)
        self._await(worker, None, worker.submit(self._handover, None))

    def _await(self, worker: Worker, piece: int | None, future: Future[None]) -> None:
        future.add_done_callback(lambda _: self._events.put(_Ended(worker, piece, future)))

    def _follow_up(self, ended: _Ended) -> None:
        worker, piece, future = ended
        if piece is None and worker not in self._starting:  # It was stopped for coming too late.
            return
        self._starting.discard(worker)
        error = future.exception()
        if error is None:
            self._assign_next(worker, piece)
            return
        worker.stop()
        self._stop_growing(error)
        if piece is not None:
            self._relay.call_later(self._take_back, piece)

    def _assign_next(self, worker: Worker, ended_piece: int | None) -> None:
        with self._changed:
            self._with_workers -= {ended_piece}
            self._changed.notify()
            if not self._waiting:
                return
            piece = self._waiting.popleft()
            self._with_workers.add(piece)
        assert self._handover is not None
        self._await(worker, piece, worker.submit(self._handover, piece))

    def _stop_growing(self, error: BaseException) -> None:
        self._may_grow = False
        self.context.reporter.note(f"Going on with one process less: a worker failed with {type(error).__name__}.")

    def _take_back(self, index: int) -> None:
        """Record a piece that its worker has dropped as interrupted, and let the parent go on with it."""
        is_over = False
        try:
            if index in self._with_workers:
                self._work.settle(index, self.context, killed=False)
                is_over = self._work.is_over(index)
        finally:
            with self._changed:
                if index in self._with_workers and not is_over:
                    self._waiting.append(index)
                self._with_workers.discard(index)
                self._changed.notify()
