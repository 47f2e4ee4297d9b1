"""How runs tell the user what is going on."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gnnrun.runs.experiment import Experiment
    from gnnrun.store.result import Result


class Reporter:
    """Says nothing. The command line has one that prints."""

    def note(self, text: str) -> None: ...

    def warn(self, text: str) -> None: ...

    def describe(self, experiment: "Experiment") -> None:
        """A setting has been assembled, and will be trained if all the others can be."""

    def sweep_started(self, jobs: int, noun: str = "run") -> None: ...

    def run_started(self, name: str, epochs: int) -> None: ...

    def epoch(self, name: str, row: dict[str, float]) -> None: ...

    def trial_ended(self, name: str, outcome: str) -> None: ...

    def run_ended(self, result: "Result") -> None: ...
