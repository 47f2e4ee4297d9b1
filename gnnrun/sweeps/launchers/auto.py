"""Doing work in this process, with as many workers beside it as turn out to be worth starting: `jobs=auto`."""

from collections.abc import Callable

from gnnrun.runs.context import RunContext
from gnnrun.sweeps.launchers.launcher import Serial, Work
from gnnrun.system.interrupts import raise_if_interrupted


class Auto(Serial):
    """Starts as `Serial` does, and never waits for a worker to start. So short work costs no more than it does there.

    A piece that a worker cannot do is done here, so nothing fails that would not have failed without workers.
    """

    def __init__(self) -> None:
        self._count_places: Callable[[], int] = lambda: 1

    def limit_to(self, count_places: Callable[[], int]) -> None:
        self._count_places = count_places

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        places = min(len(indices), self._count_places()) if len(indices) > 1 else 1
        if places == 1:
            super().run(work, indices, context)
            return
        from gnnrun.sweeps.launchers.crew import Crew  # Brings in joblib, which a single run does not need.

        with Crew(work, indices, context, places) as crew:
            for index in crew.left_to_the_parent():
                raise_if_interrupted()
                work.do(index, crew.context)
