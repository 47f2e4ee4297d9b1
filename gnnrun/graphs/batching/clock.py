"""The time of day and the weekend, as features of a window."""

import numpy as np

from gnnrun.data.sensors import DAY
from gnnrun.errors import InputError
from gnnrun.graphs.batching.windows import Windows

TURNS_A_DAY = (1, 2, 4)
NAMES = (*(f"{wave} of the time of day ×{turns}" for turns in TURNS_A_DAY for wave in ("sine", "cosine")), "weekend")
THURSDAY, SATURDAY = 3, 5
"""Counted from Monday. 1970 began on a Thursday."""


def is_of_use(windows: Windows) -> bool:
    """A clock helps only a model that has seen whole days."""
    timeline = windows.timeline
    return bool(timeline.dated and np.ptp(timeline.time[windows.training_rows]) >= 2 * DAY)


class Clock:
    """If it is not `read`, it has no columns."""

    def __init__(self, windows: Windows, is_read: bool) -> None:
        if is_read and not windows.timeline.dated:
            raise InputError(
                "The model reads the time of day, and this recording has no dates. Name them with dataset.time."
            )
        self.names = list(NAMES) if is_read else []
        self._times = windows.timeline.time[windows.label_rows]

    def at(self, windows: np.ndarray) -> np.ndarray:
        """[windows, columns]"""
        if not self.names:
            return np.empty((len(windows), 0), dtype=np.float32)
        time = self._times[windows]
        angles = 2 * np.pi * (time % DAY / DAY)[:, None] * TURNS_A_DAY
        waves = np.stack([np.sin(angles), np.cos(angles)], 2).reshape(len(windows), -1)
        is_weekend = (time // DAY + THURSDAY) % 7 >= SATURDAY
        return np.column_stack([waves, is_weekend]).astype(np.float32)
