"""What a model is asked about a history."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True, eq=False, kw_only=True)
class Examples:
    """Each is about one node, or about a pair of them, at some time."""

    ends: np.ndarray
    """[1 or 2, num_examples]"""
    time: np.ndarray
    now: np.ndarray
    """Each sees what happened strictly before this. It is `time`, unless the history is frozen."""
    own: np.ndarray
    """The link or the row of `History.examples` that holds each one's own features, or `NOTHING`."""
    is_own_time: bool = False
    """Whether each asks about a node at the moment that it appears, so that its own row is part of the question."""

    def __len__(self) -> int:
        return len(self.time)

    def take(self, examples: np.ndarray) -> "Examples":
        ends = self.ends[:, examples]
        return replace(self, ends=ends, time=self.time[examples], now=self.now[examples], own=self.own[examples])
