"""The runs of a sweep, as work for a launcher."""

import contextlib
import functools
import time
from dataclasses import dataclass, field

from gnnrun.errors import InputError
from gnnrun.runs.checkpoints import last_saved
from gnnrun.runs.context import RunContext
from gnnrun.runs.execute import execute
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned, RunFolder
from gnnrun.store.spelling import spell
from gnnrun.sweeps.launchers.hooks import Hooks

LOCK_SECONDS = 5
"""How long a dying process may take to let go of its run."""


@dataclass(frozen=True)
class Runs:
    """Each piece of this `Work` is one run of the plan."""

    plan: list[Planned]
    sweep: str
    """The name of the sweep's folder, or of the run's own if it is alone."""
    resuming: bool = False
    attempt: int = field(default_factory=time.time_ns)
    """Tells this command's results from those that an earlier one left in the same folders."""
    hooks: Hooks = field(default_factory=Hooks)

    @functools.cached_property
    def setting_numbers(self) -> dict[str, int]:
        """A number for each setting, which its runs on all seeds and folds share."""
        settings = dict.fromkeys(spell(planned.job.setting) for planned in self.plan)
        return {setting: number for number, setting in enumerate(settings)}

    @functools.cached_property
    def drawn(self) -> set[int]:
        """The first run of each setting. Drawing takes longer than a small run trains, and the others look alike."""
        firsts: dict[str, int] = {}
        for index, planned in enumerate(self.plan):
            firsts.setdefault(spell(planned.job.setting), index)
        return set(firsts.values())

    def do(self, index: int, context: RunContext) -> None:
        planned = self.plan[index]
        setting = self.setting_numbers[spell(planned.job.setting)]
        with self.hooks.around_run(self.plan, index, context.reporter):
            execute(
                planned, self.sweep, setting, self.attempt, context, resuming=self.resuming, draws=index in self.drawn
            )

    def size(self, index: int) -> float:
        config = self.plan[index].job.config
        return config.epochs * (config.layers or 1) * (config.hidden or 1)

    def is_over(self, index: int) -> bool:
        run = self.plan[index].run
        return run.status() in ("finished", "failed") and run.result().attempt == self.attempt

    def progress(self, index: int) -> float:
        return last_saved(self.plan[index].run)

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        run = self.plan[index].run
        if run.status() == "running":
            _wait_for_lock(run)
        if run.status() == "interrupted":
            result = run.result()
            if killed:
                result.status = "failed"
                result.error = "Its worker was killed, perhaps for want of memory."
            with contextlib.suppress(OSError):
                run.write_result(result)
            context.reporter.run_ended(result)
        context.tracker.catch_up(run)

    def announce(self, index: int, reporter: Reporter) -> None:
        reporter.run_ended(self.plan[index].run.result())


def _wait_for_lock(run: RunFolder) -> None:
    """A run reads as running while its lock is held, and a process can be seen to die a moment before its lock goes."""
    with contextlib.suppress(InputError, OSError), run.claim(wait=LOCK_SECONDS):
        pass
