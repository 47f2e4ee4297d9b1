"""The file in which Optuna keeps a search's trials."""

import json
import os
from pathlib import Path
from typing import Any

from filelock import FileLock
from optuna.storages.journal import BaseJournalBackend


class Journal(BaseJournalBackend):
    """One JSON record a line, as in Optuna's own file backend, which does not survive a full disk or a kill: it writes
    on after a torn line, and its lock outlives the process.

    Here the journal ends at the first line that is not whole, and the next write starts there.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._starts = [0]
        """Where each record that has been read starts, and where the next one will."""

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        if not self.path.exists():
            return []
        first, records = min(log_number_from, len(self._starts) - 1), []
        with self.path.open("rb") as file:
            file.seek(self._starts[first])
            for number, line in enumerate(file, first + 1):
                record = _whole_record(line)
                if record is None:
                    break
                records.append(record)
                if number == len(self._starts):
                    self._starts.append(self._starts[-1] + len(line))
        return records[log_number_from - first :]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        lines = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in logs)
        lock = FileLock(self.path.with_name(".trials.lock"))
        with lock.acquire(poll_interval=0.005), self.path.open("ab") as file:
            self.read_logs(len(self._starts) - 1)
            file.truncate(self._starts[-1])
            file.write(lines.encode())
            file.flush()
            os.fsync(file.fileno())


def _whole_record(line: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if line.endswith(b"\n") and isinstance(record, dict) and "op_code" in record else None
