"""The mirror process, as its command sees it. Nothing slow is imported here, so that it starts before torch loads."""

import contextlib
import itertools
import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TYPE_CHECKING, ClassVar

from gnnrun.tracking.feeding.request import ANSWER, THE_END, Request

if TYPE_CHECKING:
    from gnnrun.tracking.feeding.clerk import Clerk

Say = Callable[[str], None]

SECONDS_IN_SILENCE = 5
"""How long a command waits for MLflow before it says so."""
WAITING = "Waiting for MLflow to take the rest of the results."
CUT_SHORT = "MLflow lacks some results. They are safe in the run folders, and `gnnrun resume FOLDER` logs them."

_current: ContextVar["MirrorProcess | None"] = ContextVar("mirror_process", default=None)


@contextlib.contextmanager
def mirror_process(note: Say | None, is_wanted: bool = True) -> Iterator[None]:
    """Goes around a command that trains, once its variables are set. When it is left, the store is complete.

    `note` is told if that takes long. The process is not wanted if the user's code may look at a run as it ends.

    The process saves importing MLflow here, which would be paid only once. So there is none if MLflow has been
    imported, and none for the second `gnnrun.run` of a script, which may well be followed by a hundred more.
    """
    process = None
    if is_wanted and "mlflow" not in sys.modules and not MirrorProcess.was_ever_started:
        with contextlib.suppress(OSError):  # A limit on processes must not cost a run.
            process = MirrorProcess()
    token = _current.set(process)
    try:
        yield
    finally:
        _current.reset(token)
        if process is not None:
            process.finish(note or (lambda text: None))


def current_mirror_process() -> "MirrorProcess | None":
    return _current.get()


class MirrorProcess:
    """Passes requests on without waiting for them. If the process dies, what it left undone is done in this one.

    It is no executor of multiprocessing or joblib: the first would run the caller's script again, and the second would
    import NumPy first. The tracking URI reaches it in the environment, which other users cannot read.
    """

    was_ever_started: ClassVar[bool] = False

    def __init__(self) -> None:
        MirrorProcess.was_ever_started = True
        self._sending = threading.Lock()
        self._numbers = itertools.count()
        self._unanswered: dict[int, tuple[Request, Say]] = {}
        self._stand_in: Clerk | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-W", "ignore", "-m", __package__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the command, which still has its interrupted runs to record.
        )
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    @property
    def is_idle(self) -> bool:
        return self._listener.is_alive() and not self._unanswered

    def send(self, request: Request, warn: Say) -> None:
        """Any thread may call it."""
        with self._sending:
            number = next(self._numbers)
            self._unanswered[number] = (request, warn)
            if self._listener.is_alive():
                self._write(json.dumps([number, request]))
            else:
                self._stop()
                self._take_over()

    def finish(self, note: Say) -> None:
        """Waits for all that was sent, unless Ctrl-C is pressed. Either way the process is gone afterwards."""
        try:
            if self._unanswered:
                self._write(THE_END)
                self._listener.join(SECONDS_IN_SILENCE)
                if self._listener.is_alive():
                    note(WAITING)
                self._listener.join()
        except KeyboardInterrupt:
            note(CUT_SHORT)
            raise
        finally:
            self._stop()
        if self._unanswered:
            self._take_over()

    def _stop(self) -> None:
        self._process.kill()
        self._listener.join()
        with contextlib.suppress(OSError), self._process:  # Closes the pipes, and waits.
            pass

    def _write(self, line: str) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError):  # It has just died, and the request stays unanswered.
            self._process.stdin.write(f"{line}\n".encode())
            self._process.stdin.flush()

    def _listen(self) -> None:
        """Ends when the process does."""
        assert self._process.stdout is not None
        for line in self._process.stdout:
            _, is_answer, answer = line.decode(errors="replace").partition(ANSWER)
            if is_answer and answer.endswith("\n"):  # A kill may cut it short.
                number, warnings = json.loads(answer)
                _, warn = self._unanswered.pop(number)
                for warning in warnings:
                    warn(warning)

    def _take_over(self) -> None:
        """A request may have been half done, so no run is taken for new."""
        from gnnrun.tracking.feeding.clerk import Clerk

        self._stand_in = self._stand_in or Clerk()
        for number in list(self._unanswered):
            request, warn = self._unanswered.pop(number)
            self._stand_in.send(request._replace(is_new=False), warn)
