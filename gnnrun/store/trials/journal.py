"""The file in which Optuna keeps a search's trials."""

import json
import os
from pathlib import Path
from typing import Any

from filelock import FileLock
from optuna.storages.journal import BaseJournalBackend

Entry = dict[str, Any]
LOCK_POLL_SECONDS = 0.005


class Journal(BaseJournalBackend):
    """A file of one JSON entry a line, which survives a full disk or a kill.

    Optuna's own backend has the same format, but it writes on after a torn line, and its lock outlives the process.
    Here the journal ends at the first line that is not whole, and the next write starts there.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offsets = [0]
        """Where each entry that has been read starts and, last, where the next one will."""

    @property
    def _num_read(self) -> int:
        return len(self._offsets) - 1

    def read_logs(self, log_number_from: int) -> list[Entry]:
        """The entries from this number on."""
        if not self.path.exists():
            return []
        first = min(log_number_from, self._num_read)
        entries = []
        with self.path.open("rb") as file:
            file.seek(self._offsets[first])
            for number, line in enumerate(file, start=first):
                entry = _whole_entry(line)
                if entry is None:
                    break
                if number == self._num_read:
                    self._offsets.append(self._offsets[-1] + len(line))
                if number >= log_number_from:
                    entries.append(entry)
        return entries

    def append_logs(self, logs: list[Entry]) -> None:
        lines = "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in logs)
        lock = FileLock(self.path.with_name(".trials.lock"))
        with lock.acquire(poll_interval=LOCK_POLL_SECONDS), self.path.open("ab") as file:
            self.read_logs(self._num_read)  # Finds the end of what other processes have written.
            file.truncate(self._offsets[-1])
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())


def _whole_entry(line: bytes) -> Entry | None:
    if not line.endswith(b"\n"):
        return None
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    if isinstance(entry, dict) and "op_code" in entry:
        return entry
    return None
