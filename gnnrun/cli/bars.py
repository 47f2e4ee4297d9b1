"""The progress bars of a terminal: one for each run in training, one for the sweep, and one for a long phase."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, Task, TaskID, TextColumn, TimeRemainingColumn
from rich.table import Column
from rich.text import Text

from gnnrun.cli.console import as_text
from gnnrun.system.phases import Phase


class _CountColumn(MofNCompleteColumn):
    """Blank for work without steps."""

    def render(self, task: Task) -> Text:
        return Text() if task.total is None else super().render(task)


class Bars:
    """They are drawn only in a terminal, and vanish when they are stopped."""

    def __init__(self, console: Console) -> None:
        self._progress = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, max_width=40)),
            BarColumn(bar_width=16),
            _CountColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.fields[metrics]}", markup=False),
            console=console,
            transient=True,
            refresh_per_second=5,
        )
        self.is_drawn = console.is_terminal
        self._sweep: TaskID | None = None
        self._runs: dict[str, TaskID] = {}
        self._phases: dict[Phase, TaskID] = {}

    def start_sweep(self, title: str, num_runs: int) -> None:
        """Take away the bars of an earlier sweep. A single run needs no bar beside its own."""
        for bar in (self._sweep, *self._runs.values()):
            if bar is not None:
                self._progress.remove_task(bar)
        self._runs = {}
        self._sweep = self._add(title, num_runs) if num_runs > 1 else None
        if self.is_drawn:
            self._progress.start()

    def start_run(self, name: str, epochs: int) -> None:
        self._runs[name] = self._add(name, epochs)

    def start_refit(self, name: str, epochs: int) -> None:
        """The run's bar starts again."""
        self._progress.reset(self._runs[name], total=epochs, metrics="refit")

    def update_run(self, name: str, epoch: float, metrics: str) -> None:
        self._progress.update(self._runs[name], completed=epoch, metrics=metrics)

    def end_run(self, name: str, num_done: int) -> None:
        if name in self._runs:  # A run on a cluster never had a bar.
            self._progress.remove_task(self._runs.pop(name))
        if self._sweep is not None:
            self._progress.update(self._sweep, completed=num_done)

    def show_phase(self, phase: Phase | None) -> None:
        """In place of the last one. It is called by another thread than the other methods."""
        for ended in self._phases.keys() - {phase}:
            self._progress.remove_task(self._phases.pop(ended))
        if phase is None:
            return
        if phase not in self._phases:
            self._phases[phase] = self._add(phase.name, None)
            self._progress.start()
        total = phase.num_steps if (phase.num_steps or 0) > 1 else None
        self._progress.update(
            self._phases[phase], total=total, completed=phase.num_done, metrics=f"{phase.seconds:.0f} s"
        )

    def stop(self) -> None:
        if self.is_drawn:
            self._progress.stop()

    def _add(self, title: str, total: int | None) -> TaskID:
        return self._progress.add_task(as_text(title).plain, total=total, metrics="")
