"""The link between local workers and their parent, which alone prints and writes to MLflow."""

import contextlib
import functools
import os
import queue
import secrets
import signal
import tempfile
import threading
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any, cast

from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launching import Work, read_handover, write_handover
from gnnrun.system.streams import survive_closed_output
from gnnrun.tracking.mirror import Tracker


@dataclass(frozen=True)
class Errand:
    """What a worker is sent: how to reach the parent, and where to find the work."""

    address: Any
    key: bytes
    handover: Path

    def __call__(self, index: int) -> None:
        connection, work, context = _join(self.address, self.key, self.handover)
        connection.send(("doing", index))
        work(index, context)
        connection.send(("doing", None))


class Forward:
    """Stands in for the parent's reporter or tracker."""

    def __init__(self, connection: Connection, target: str) -> None:
        self.connection, self.target = connection, target

    def __getattr__(self, method: str) -> Any:
        return lambda *arguments: self.connection.send((self.target, (method, arguments)))


@functools.cache
def _join(address: Any, key: bytes, handover: Path) -> tuple[Connection, Work, RunContext]:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent deals with it.
    warnings.simplefilter("ignore")
    survive_closed_output()
    try:
        connection = Client(address, authkey=key)
        slot = connection.recv()
    except (OSError, EOFError):
        os._exit(1)
    threading.Thread(target=_end_with_parent, args=(connection,), daemon=True).start()
    work, assembler = read_handover(handover, slot)
    return (
        connection,
        work,
        RunContext(assembler, cast(Any, Forward(connection, "tracker")), cast(Any, Forward(connection, "reporter"))),
    )


def _end_with_parent(connection: Connection) -> None:
    """The connection closes however the parent ends. Files are written whole, so stopping at once is safe."""
    with contextlib.suppress(OSError, EOFError):
        connection.recv()
    os._exit(0)


class Switchboard:
    """The parent's end. `dropped` lists the pieces that workers were doing when they died, the earliest first."""

    def __init__(self, context: RunContext) -> None:
        self.context, self.key = context, secrets.token_bytes(32)
        self.listener = Listener(authkey=self.key, backlog=128)
        self.dropped: list[int | None] = []
        self._connections: list[tuple[Connection, threading.Thread]] = []
        self._messages: queue.Queue[tuple[Any, str, tuple[Any, ...]] | None] = queue.Queue()

    @contextlib.contextmanager
    def open(self, work: Work) -> Iterator[Errand]:
        """On leaving, every worker has gone, and all that they said has been acted on."""
        threading.Thread(target=self._accept, daemon=True).start()
        (acting := threading.Thread(target=self._act, daemon=True)).start()
        with tempfile.TemporaryDirectory(prefix="gnnrun-") as scratch, self.listener:
            # Handing over the data saves each worker reading it, and importing what reads it.
            handover = Path(scratch, "handover")
            write_handover(handover, work, self.context.assembler.code, self.context.assembler.last)
            try:
                yield Errand(self.listener.address, self.key, handover)
            finally:
                for connection, reading in self._connections:
                    with contextlib.suppress(OSError):
                        connection.send(None)
                    reading.join()
                self._messages.put(None)
                acting.join()

    def _accept(self) -> None:
        with contextlib.suppress(OSError, EOFError):
            while True:
                connection: Any = self.listener.accept()
                connection.send(len(self._connections))
                (reading := threading.Thread(target=self._read, args=(connection,), daemon=True)).start()
                self._connections.append((connection, reading))

    def _read(self, connection: Connection) -> None:
        """Only queues, so that a worker never waits for MLflow and a death is noticed at once."""
        targets: dict[str, Any] = {
            "reporter": self.context.reporter,
            "tracker": Tracker(self.context.tracker.output_dir, self.context.reporter.warn),
        }
        doing = None
        with contextlib.suppress(OSError, EOFError):
            while True:
                target, content = connection.recv()
                if target == "doing":
                    doing = content
                else:
                    self._messages.put((targets[target], content[0], content[1]))
        self.dropped.append(doing)

    def _act(self) -> None:
        while (message := self._messages.get()) is not None:
            target, method, arguments = message
            getattr(target, method)(*arguments)
