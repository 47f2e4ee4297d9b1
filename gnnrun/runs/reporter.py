"""How runs tell the user what is going on."""

from typing import TYPE_CHECKING

# The command line imports this before it has checked the options, so nothing slow is imported.
if TYPE_CHECKING:
    from gnnrun.runs.experiment import Experiment
    from gnnrun.store.result import Result


class Reporter:
    """Says nothing. A subclass, such as the command line's, overrides the events that it wants to show.

    The events of runs that go on side by side arrive mixed, and `name` tells them apart.
    """

    def note(self, text: str) -> None:
        """Something was done that the user may want to know of."""

    def warn(self, text: str) -> None:
        """Something may spoil the results. The same warning may come from every run."""

    def describe(self, experiment: "Experiment") -> None:
        """A setting has been assembled, and will be trained if all the others can be."""

    def sweep_started(self, jobs: int, noun: str = "run") -> None:
        """The checks have passed, and this many runs or trials are about to start."""

    def run_started(self, name: str, epochs: int) -> None:
        """A run or a trial starts, or goes on from a checkpoint. It trains until `epochs` at most."""

    def epoch(self, name: str, row: dict[str, float]) -> None:
        """An epoch has ended with this row of history.csv. There may be thousands a second, so be quick."""

    def refit_started(self, name: str, epochs: int) -> None:
        """A run has its scores, and trains again on all labels. Its epochs count from 1 again, and have only a loss."""

    def trial_ended(self, name: str, outcome: str) -> None:
        """A trial of a search has ended. `outcome` is a few words for the user."""

    def run_ended(self, result: "Result") -> None:
        """A run has finished, failed or been interrupted, perhaps before `run_started` was called for it."""
