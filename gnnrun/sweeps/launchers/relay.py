"""How a worker's progress reaches its parent, which alone prints and writes to MLflow.

Each worker has a pipe of its own. A queue shared by all would stay locked if a worker were killed while writing to it.
"""

import contextlib
import functools
import queue
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

SECONDS_BETWEEN_EPOCHS_SENT = 0.05


class Call(NamedTuple):
    """A method that a worker wants called on one of the parent's objects."""

    target: str
    method: str
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class StandIn:
    """Takes the place of the parent's reporter or tracker in a worker. Its methods do not wait, and return nothing."""

    def __init__(self, target: str, pipe: Connection) -> None:
        self._target = target
        self._pipe = pipe

    def __getattr__(self, method: str) -> Callable[..., None]:
        def send(*arguments: Any, **keywords: Any) -> None:
            self._pipe.send(Call(self._target, method, arguments, keywords))

        return send


class ReporterStandIn(StandIn):
    """Sends no more epochs than a bar can show. The parent may be training, and each message takes time from that."""

    def __init__(self, pipe: Connection) -> None:
        super().__init__("reporter", pipe)
        self._next_epoch_due = 0.0

    def epoch(self, name: str, row: dict[str, float]) -> None:
        now = time.monotonic()
        if now >= self._next_epoch_due:
            self._next_epoch_due = now + SECONDS_BETWEEN_EPOCHS_SENT
            self._pipe.send(Call(self._target, "epoch", (name, row), {}))


class Guarded:
    """The parent's reporter or tracker, for use by several threads. It makes each call while it holds the lock."""

    def __init__(self, target: object, lock: AbstractContextManager[Any]) -> None:
        self._target = target
        self._lock = lock

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self._lock:
                return getattr(self._target, method)(*arguments, **keywords)

        return call


class Relay:
    """Makes the workers' calls in the parent, one at a time and in order.

    It does so in a thread of its own, so that no worker ever waits for MLflow. On leaving, every call has been made.
    """

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[Callable[[], object] | None] = queue.SimpleQueue()
        self._errors: list[Exception] = []
        self._thread = threading.Thread(target=self._make_calls, daemon=True)

    def __enter__(self) -> "Relay":
        self._thread.start()
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        self._calls.put(None)
        self._thread.join()
        if self._errors and error_type is None:
            raise self._errors[0]

    def call_later(self, function: Callable[..., object], /, *arguments: Any, **keywords: Any) -> None:
        """Make a call after all those that have come in so far."""
        self._calls.put(functools.partial(function, *arguments, **keywords))

    def listen(self, pipe: Connection, targets: dict[str, object]) -> threading.Thread:
        """Pass on the calls that come through a pipe. The thread that is returned ends when the pipe is closed."""
        listener = threading.Thread(target=self._read, args=(pipe, targets), daemon=True)
        listener.start()
        return listener

    def _read(self, pipe: Connection, targets: dict[str, object]) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                call: Call = pipe.recv()
                method = getattr(targets[call.target], call.method)
                self.call_later(method, *call.arguments, **call.keywords)

    def _make_calls(self) -> None:
        for call in iter(self._calls.get, None):
            try:
                call()
            except Exception as error:
                self._errors.append(error)
