"""Noticing that another process of the team is gone, even if its machine has vanished without a word.

Each process raises a counter in the team's store every second. The leader listens for all others, and they for it.
"""

import contextlib
import threading
import time
from collections.abc import Callable

import torch.distributed as dist

from gnnrun.errors import listing
from gnnrun.processes.places import Place

BEAT_SECONDS = 1.0
MOST_SILENT_BEATS = 35
"""They are counted, and not timed, so that a team which was suspended as a whole can go on."""
BEATS_TO_EXPLAIN = 3
"""Once a connection has broken, so much silence shows whose it was."""
GO_ON = "`gnnrun resume` goes on from the last checkpoint."


class Lifeline:
    """`store` must be a connection of its own, since others block while they wait."""

    def __init__(self, store: dist.Store, place: Place) -> None:
        self._store = store
        self._place = place
        watched = range(1, place.size) if place.rank == 0 else [0]
        self._silent_beats = dict.fromkeys(watched, 0)
        self._last_words: dict[int, str] = {}
        self._reactions: list[Callable[[], object]] = []
        self._is_over = threading.Event()
        self.loss: str | None = None
        """What happened, once a process has been silent for too long."""

    def start(self) -> None:
        # The store itself may hang when its machine is gone, so another thread counts the silence.
        for work in (self._beat, self._count_silence):
            threading.Thread(target=work, daemon=True).start()

    def stop(self) -> None:
        self._is_over.set()

    def when_cut(self, reaction: Callable[[], object]) -> None:
        """It is called from another thread, after `loss` is set. The latest comes first."""
        self._reactions.insert(0, reaction)

    def leave_word(self, cause: str) -> None:
        """For a process that is about to end with an error."""
        with contextlib.suppress(RuntimeError):
            self._store.set(f"last words/{self._place.rank}", cause)

    def explain_loss(self) -> str:
        """For a process whose connection to another has just broken."""
        time.sleep((BEATS_TO_EXPLAIN + 1.5) * BEAT_SECONDS if self.loss is None else 0)
        return self.loss or self._describe()

    def silent_ranks(self) -> list[int]:
        """Among those that this process listens for."""
        return [rank for rank, count in self._silent_beats.items() if count >= BEATS_TO_EXPLAIN]

    def _beat(self) -> None:
        counts = dict.fromkeys(self._silent_beats, 0)
        with contextlib.suppress(RuntimeError):  # The store is gone, and so all fall silent.
            while not self._is_over.is_set():
                self._store.add(f"beats/{self._place.rank}", 1)
                for rank, earlier in counts.items():
                    counts[rank] = self._store.add(f"beats/{rank}", 0)
                    if counts[rank] > earlier:
                        self._silent_beats[rank] = 0
                    if self._store.check([f"last words/{rank}"]):
                        self._last_words[rank] = self._store.get(f"last words/{rank}").decode()
                self._is_over.wait(BEAT_SECONDS)

    def _count_silence(self) -> None:
        while not self._is_over.wait(BEAT_SECONDS):
            for rank in self._silent_beats:
                self._silent_beats[rank] += 1
            if max(self._silent_beats.values()) >= MOST_SILENT_BEATS:
                self.loss = self._describe()
                for react in self._reactions:
                    react()
                return

    def _describe(self) -> str:
        size = self._place.size
        if self._last_words:
            rank, cause = min(self._last_words.items())
            return f"Process {rank} of {size} failed: {cause}"
        silent = self.silent_ranks()
        who = f"Process {listing(silent, 6)} of {size}" if silent else f"One of the {size} processes"
        return f"{who} was killed or cannot be reached, so all have stopped. {GO_ON}"
