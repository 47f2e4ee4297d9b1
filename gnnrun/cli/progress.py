"""Live progress in a terminal, and plain lines anywhere else."""

import time
from typing import TYPE_CHECKING, Any

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Column

from gnnrun.cli.console import console, say, text, warn
from gnnrun.errors import counted
from gnnrun.reports.numbers import number
from gnnrun.runs.reporter import Reporter
from gnnrun.store.result import Result

if TYPE_CHECKING:
    from gnnrun.runs.assembly import Experiment

LINE_SECONDS, BAR_SECONDS = 10.0, 0.1
LINES_IN_VIEW = 6
"""A warning with no more lines of progress below it is still in view beside the final table."""


class ConsoleReporter(Reporter):
    """Says each thing once, however many jobs it holds for. Notes on the data wait until all jobs pass their checks."""

    def __init__(self) -> None:
        self.said: set[str] = set()
        self.waiting: list[tuple[Any, str]] = []
        self.total = self.done = 0
        self.lines = 0
        self.warned_at: dict[str, int] = {}
        self.due: dict[str, float] = {}
        self.bars: dict[str, TaskID] = {}
        self.progress = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=40)),
            BarColumn(bar_width=16),
            MofNCompleteColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.fields[metrics]}", markup=False),
            console=console(),
            transient=True,
            refresh_per_second=5,
        )
        self.live = self.progress.console.is_terminal

    def note(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            say(text, "dim")

    def warn(self, text: str) -> None:
        if text not in self.said:
            self.said.add(text)
            self.warned_at[text] = self.lines
            warn(text)

    def warnings_in_view(self) -> set[str]:
        return {text for text, line in self.warned_at.items() if self.lines - line <= LINES_IN_VIEW}

    def describe(self, experiment: "Experiment") -> None:
        headline = f"{experiment.config.dataset.choice}: {experiment.task.headline()}."
        self.waiting += [(self.note, note) for note in [headline, *experiment.notes]]
        self.waiting += [(self.warn, warning) for warning in experiment.warnings]

    def sweep_started(self, jobs: int, noun: str = "run") -> None:
        for tell, message in self.waiting:
            tell(message)
        self.total, self.done = jobs, 0
        for bar in self.progress.task_ids:
            self.progress.remove_task(bar)
        self.bars = {"": self.progress.add_task(counted(jobs, noun), total=jobs, metrics="")} if jobs > 1 else {}
        if self.live:
            self.progress.start()

    def run_started(self, name: str, epochs: int) -> None:
        self.due[name] = time.monotonic() + (0 if self.live else LINE_SECONDS)
        self.bars[name] = self.progress.add_task(text(name).plain, total=epochs, metrics="")

    def epoch(self, name: str, row: dict[str, float]) -> None:
        if (now := time.monotonic()) < self.due[name]:
            return
        self.due[name] = now + (BAR_SECONDS if self.live else LINE_SECONDS)
        score = [key for key in row if key.startswith("val/")][-1]
        metrics = f"loss {row['train/loss']:.3f}  {score.replace('/', ' ')} {number(row[score])}" + (
            f"  MAD {row['mad']:.2f}" if "mad" in row else ""
        )
        if self.live:
            self.progress.update(self.bars[name], completed=row["epoch"], metrics=metrics)
        else:
            self.lines += 1
            say(f"  {name}: epoch {row['epoch']}  {metrics}")

    def run_ended(self, result: Result) -> None:
        outcome: str = result.status
        metrics = result.metrics
        if outcome == "finished":
            name = result.main_metric
            scores = {f"test {name}": metrics.get(f"test/{name}"), "MAD": metrics.get("mad")}
            parts = [f"{label} {number(value)}" for label, value in scores.items() if value is not None]
            parts.append(
                f"best epoch {metrics['best_epoch']} of {metrics['epochs_run']}, {metrics['train_seconds']:.1f} s"
            )
            outcome = ", ".join(parts + ([result.diagnosis.verdict] if result.diagnosis else []))
        self._end(result.name, outcome, "" if result.status == "finished" else "red", result.status != "interrupted")

    def trial_ended(self, name: str, outcome: str) -> None:
        self._end(name, outcome, "", True)

    def _end(self, name: str, outcome: str, style: str, counts: bool) -> None:
        self.done += counts
        self.lines += 1
        if (bar := self.bars.pop(name, None)) is not None:
            self.progress.remove_task(bar)
        if "" in self.bars:
            self.progress.update(self.bars[""], completed=self.done)
        self.progress.console.print(text(f"[{self.done}/{self.total}] {name}: {outcome}", style))

    def __enter__(self) -> "ConsoleReporter":
        return self

    def __exit__(self, *error: object) -> None:
        if self.live:
            self.progress.stop()
