"""One local worker, as its parent sees it."""

import multiprocessing
import os
import sys
import threading
from concurrent.futures import Future
from multiprocessing import resource_tracker
from pathlib import Path

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launchers import in_worker
from gnnrun.sweeps.launchers.relay import Relay
from gnnrun.system.cores import usable_cores
from gnnrun.system.interrupts import children_ignoring_interrupts

THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
)
FILES_PER_WORKER = 16
SPARE_FILES = 256


class Worker:
    """A process that does one piece of work at a time. `slot` is its number among `num_workers`, and picks its GPU.

    It is one of joblib's executors with a single process. An executor ends all its processes when one of them dies, so
    with one each a death costs no other worker its piece. Unlike the standard library's, it does not run the
    caller's script again in the new process, so `gnnrun.run` needs no `if __name__ == "__main__"`.
    """

    def __init__(self, slot: int, num_workers: int) -> None:
        _allow_open_files(SPARE_FILES + FILES_PER_WORKER * num_workers)
        self.slot = slot
        self._receiving_end, self._sending_end = multiprocessing.Pipe(duplex=False)
        self._listener: threading.Thread | None = None
        self._executor = ProcessPoolExecutor(
            max_workers=1,
            initializer=in_worker.set_up,
            initargs=(os.getpid(), self._sending_end),
            env=_share_of_threads(num_workers),
        )
        if sys.platform != "win32":
            resource_tracker.ensure_running()  # The first worker would start it, and that unblocks Ctrl-C.
        with children_ignoring_interrupts():
            self._warming_up = self._executor.submit(in_worker.warm_up)

    def has_started(self) -> bool:
        """Whether the process got through its imports. It waits for the answer."""
        return self._warming_up.exception() is None

    def report_to(self, relay: Relay, context: RunContext) -> None:
        targets: dict[str, object] = {"reporter": context.reporter, "tracker": context.tracker}
        self._listener = relay.listen(self._receiving_end, targets)

    def submit(self, handover: Path, index: int | None) -> Future[None]:
        """Start on a piece or, without one, only read the handover.

        The future fails with `BrokenProcessPool` if the process dies, or is dead already.
        """
        try:
            return self._executor.submit(in_worker.do_piece, handover, self.slot, index)
        except BrokenProcessPool as error:
            failed: Future[None] = Future()
            failed.set_exception(error)
            return failed

    def stop(self) -> None:
        """End the process at once. When this returns, all that it reported has reached the relay."""
        self._executor.shutdown(kill_workers=True)
        self._sending_end.close()
        if self._listener is not None:
            self._listener.join()
        self._receiving_end.close()


def _share_of_threads(num_workers: int) -> dict[str, str]:
    """The variables that give a worker its share of the cores. Those that the user has set stay as they are."""
    share = max(1, usable_cores() // num_workers)
    return {name: os.environ.get(name, str(share)) for name in THREAD_LIMITS}


def _allow_open_files(number: int) -> None:
    """Every executor holds several pipes, and the usual soft limit of 1,024 would not last for a hundred workers."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard != resource.RLIM_INFINITY:
        number = min(number, hard)
    if soft != resource.RLIM_INFINITY and soft < number:
        resource.setrlimit(resource.RLIMIT_NOFILE, (number, hard))
