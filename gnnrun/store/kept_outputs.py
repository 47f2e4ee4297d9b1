"""`outputs/references`: what boosting predicted, kept so that all the runs on one split need it fitted only once.

Each file is named by a hash of all that it follows from. A run's own folder has its scores, so any of them may go.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from gnnrun.store.files import write_bytes
from gnnrun.store.integrity import archive_is_whole

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class KeptOutputs:
    path: Path

    @classmethod
    def at(cls, output_dir: Path, key: str) -> "KeptOutputs":
        return cls(output_dir / "references" / f"{key}.npz")

    def get(self, make: Callable[[], Arrays], wait: bool = True) -> Arrays:
        """Makes them if they are missing or damaged. While another process does, it waits or raises `Timeout`."""
        self.path.parent.mkdir(exist_ok=True)
        with FileLock(self.path.with_name(f".{self.path.stem}.lock"), blocking=wait):
            if archive_is_whole(self.path):
                with np.load(self.path) as saved:
                    return dict(saved)
            arrays = make()
            buffer = io.BytesIO()
            np.savez(buffer, **arrays)  # type: ignore[arg-type]
            write_bytes(self.path, buffer.getbuffer())
            return arrays
