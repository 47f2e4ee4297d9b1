"""Telling the user how runs are going: with bars in a terminal, and with plain lines anywhere else."""

import contextlib
import time
from typing import TYPE_CHECKING

from gnnrun.cli.bars import Bars
from gnnrun.cli.console import as_text, console, say, warn
from gnnrun.cli.phases import SECONDS_BETWEEN_LINES, showing_phases
from gnnrun.errors import counted
from gnnrun.reports.numbers import number
from gnnrun.runs.reporter import Reporter
from gnnrun.store.result import Result

if TYPE_CHECKING:
    from gnnrun.runs.experiment import Experiment

SECONDS_BETWEEN_BAR_UPDATES = 0.1
LINES_IN_VIEW = 6
"""A warning with no more lines of progress below it is still in view beside the final table."""


class ConsoleReporter(Reporter):
    """Says each thing once, however many jobs it holds for. Use it in a `with` block, which takes its bars away."""

    def __init__(self) -> None:
        self._console = console()
        self._in_terminal = self._console.is_terminal
        self._bars = Bars(self._console)
        self._showing = contextlib.ExitStack()
        self._said: set[str] = set()
        self._about_data: list[tuple[list[str], list[str]]] = []
        """Notes and warnings, held back until all jobs have passed their checks."""
        self._num_runs = 0
        self._num_done = 0
        self._num_lines = 0
        self._line_of_warning: dict[str, int] = {}
        self._next_update: dict[str, float] = {}

    def __enter__(self) -> "ConsoleReporter":
        self._showing.enter_context(showing_phases(self._bars))
        return self

    def __exit__(self, *error: object) -> None:
        self._showing.close()

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            say(text, "dim")

    def warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._line_of_warning[text] = self._num_lines
            warn(text)

    def warnings_in_view(self) -> set[str]:
        return {text for text, line in self._line_of_warning.items() if self._num_lines - line <= LINES_IN_VIEW}

    def describe(self, experiment: "Experiment") -> None:
        headline = f"{experiment.config.dataset.choice}: {experiment.task.headline()}."
        self._about_data.append(([headline, *experiment.notes], experiment.warnings))

    def sweep_started(self, jobs: int, noun: str = "run") -> None:
        for notes, warnings in self._about_data:
            for note in notes:
                self.note(note)
            for warning in warnings:
                self.warn(warning)
        self._num_runs = jobs
        self._num_done = 0
        self._bars.start_sweep(counted(jobs, noun), jobs)

    def run_started(self, name: str, epochs: int) -> None:
        delay = 0 if self._in_terminal else SECONDS_BETWEEN_LINES
        self._next_update[name] = time.monotonic() + delay
        self._bars.start_run(name, epochs)

    def refit_started(self, name: str, epochs: int) -> None:
        self._bars.start_refit(name, epochs)

    def epoch(self, name: str, row: dict[str, float]) -> None:
        now = time.monotonic()
        if now < self._next_update[name]:
            return
        if self._in_terminal:
            self._next_update[name] = now + SECONDS_BETWEEN_BAR_UPDATES
            self._bars.update_run(name, row["epoch"], _epoch_metrics(row))
        else:
            self._next_update[name] = now + SECONDS_BETWEEN_LINES
            self._num_lines += 1
            say(f"  {name}: epoch {row['epoch']}  {_epoch_metrics(row)}")

    def run_ended(self, result: Result) -> None:
        if result.status != "interrupted":
            self._num_done += 1
        if result.status == "finished":
            self._print_ending(result.name, _final_metrics(result))
        else:
            self._print_ending(result.name, result.status, "red")

    def trial_ended(self, name: str, outcome: str) -> None:
        self._num_done += 1
        self._print_ending(name, outcome)

    def _print_ending(self, name: str, outcome: str, style: str = "") -> None:
        self._num_lines += 1
        self._bars.end_run(name, self._num_done)
        self._console.print(as_text(f"[{self._num_done}/{self._num_runs}] {name}: {outcome}", style))


def _epoch_metrics(row: dict[str, float]) -> str:
    if "val/loss" not in row:
        return f"refit  loss {row['train/loss']:.3f}"
    # The score comes after the loss, which stands in for it in a task without labels.
    score = [key for key in row if key.startswith("val/")][-1]
    parts = [f"loss {row['train/loss']:.3f}", f"{score.replace('/', ' ')} {number(row[score])}"]
    if "mad" in row:
        parts.append(f"MAD {row['mad']:.2f}")
    return "  ".join(parts)


def _final_metrics(result: Result) -> str:
    metrics = result.metrics
    test_score = f"test/{result.main_metric}"
    parts = []
    if test_score in metrics:
        parts.append(f"test {result.main_metric} {number(metrics[test_score])}")
        if result.scoring.history is not None:
            parts.append(f"{result.scoring.history} history")
    if "mad" in metrics:
        parts.append(f"MAD {number(metrics['mad'])}")
    parts.append(f"best epoch {metrics['best_epoch']} of {metrics['epochs_run']}")
    parts.append(f"{metrics['train_seconds']:.1f} s")
    if result.diagnosis is not None:
        parts.append(result.diagnosis.verdict)
    if result.refit is not None:
        parts.append(f"refitted on all {result.refit.items:,} items in {result.refit.seconds:.1f} s")
    return ", ".join(parts)
