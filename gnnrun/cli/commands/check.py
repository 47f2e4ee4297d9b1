"""`gnnrun check [FILE.yaml] [key=value ...]`"""

from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli import exit_status
from gnnrun.cli.command_line import CommandLine, read_command_line
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.config.search.space import plan_search
from gnnrun.cli.console import print_pairs, say, short, warn
from gnnrun.cli.phases import showing_phases
from gnnrun.errors import counted
from gnnrun.runs.reporter import Reporter

if TYPE_CHECKING:
    from gnnrun.runs.experiment import Experiment
    from gnnrun.store.config import Config

DESCRIBED_GROUPS = ("dataset", "graph", "transform", "split", "task")


def command(arguments: list[str]) -> int:
    line = read_command_line("check", "Describe the data and its problems, without training.", arguments)
    with line.applied(), showing_phases():
        return _check_search(line) if line.is_a_search else _check(line)


def _check(line: CommandLine) -> int:
    configs = line.configs
    jobs = plan_jobs(line.overrides, configs)
    from gnnrun.runs.assembly import Assembler
    from gnnrun.runs.memory import Budget
    from gnnrun.sweeps.checks import changes_since, check_jobs
    from gnnrun.tracking.filing import file_jobs

    line.make_hooks()  # Refuses a callback that cannot be made.
    budget = Budget()
    describer = Describer()
    assembler = Assembler(code=configs.code, trains_here=line.launch.workers > 0)
    checked = check_jobs(file_jobs(jobs, describer.warn), assembler, describer)
    for warning in changes_since(line.repeated, checked, configs.code):
        describer.warn(warning)
    budget.require_side_by_side([item.need for item in checked], line.launch.workers)
    say(f"{describer.verdict}. {counted(len(checked), 'run')} would start.", "bold")
    return exit_status.DONE


def _check_search(line: CommandLine) -> int:
    request = plan_search(line.overrides, line.configs, line.text)
    from gnnrun.runs.assembly import Assembler
    from gnnrun.store.trials.cells import cells_of
    from gnnrun.sweeps.search.checking import checked_record

    describer = Describer()
    assembler = Assembler(code=line.configs.code, trains_here=line.launch.workers > 0)
    record = checked_record(request, assembler, line.launch.workers, describer)
    num_cells = len(cells_of(record))
    trials, runs = counted(num_cells * record.trials, "trial"), counted(num_cells * record.reruns, "run")
    say(f"{describer.verdict}. `gnnrun tune` would start up to {trials}, and then {runs}.", "bold")
    return exit_status.DONE


class Describer(Reporter):
    """Describes each distinct combination of data, graph, split and task."""

    def __init__(self) -> None:
        self.num_warnings = 0
        self._described: set[str] = set()

    @property
    def verdict(self) -> str:
        return counted(self.num_warnings, "warning") if self.num_warnings else "No problems found"

    def note(self, text: str) -> None:
        say(text, "dim")

    def describe(self, experiment: "Experiment") -> None:
        sections = {group: experiment.config.section(group) for group in DESCRIBED_GROUPS}
        if str(sections) in self._described:
            return
        self._described.add(str(sections))
        say(" ".join(f"{group}={section.choice}" for group, section in sections.items()), "bold cyan")
        for note in experiment.notes:
            say(note, "dim")
        outline = experiment.record.outline
        print_pairs(({} if outline is None else outline.facts()) | experiment.task.describe())
        _list_columns(experiment)
        _draw(experiment)
        for warning in experiment.warnings:
            self.warn(warning)

    def warn(self, text: str) -> None:
        self.num_warnings += 1
        warn(text)


def _list_columns(experiment: "Experiment") -> None:
    """What each column of the user's tables became."""
    from gnnrun.graphs.feature_facts import describe_columns

    columns = describe_columns(experiment.task.predictor.preprocessor.state)
    if columns:
        say("The columns became:", "bold")
        print_pairs(columns)


def _draw(experiment: "Experiment") -> None:
    """Save a drawing of the schema, or of the graph if the task has one."""
    outline = experiment.record.outline
    drawing = experiment.drawing()
    if outline is not None:
        from gnnrun.reports.plots.schema import draw_schema  # matplotlib is slow to import.

        path = _new_folder(experiment.config) / "schema.png"
        draw_schema(path, outline)
    elif drawing:
        from gnnrun.runs.saving import save_drawing

        path = _new_folder(experiment.config) / "graph.png"
        save_drawing(drawing, experiment.config, path.parent)
    else:
        return
    say(f"Drawing: {short(path)}", "dim")


def _new_folder(config: "Config") -> Path:
    from gnnrun.store.folders import new_stamp, slug

    name = slug(f"{config.dataset.choice}-{config.graph.choice}")
    folder = Path(config.output_dir, "checks", f"{new_stamp()}-{name}")
    folder.mkdir(parents=True)
    return folder
