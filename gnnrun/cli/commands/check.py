"""`gnnrun check [key=value ...]`"""

from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.planning import plan_jobs, read_command_line
from gnnrun.cli.console import print_pairs, say, short, warn
from gnnrun.errors import counted
from gnnrun.runs.reporter import Reporter

if TYPE_CHECKING:
    from gnnrun.runs.assembly import Experiment


class Describer(Reporter):
    """Describes each distinct combination of data, graph, split and task."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.warnings = 0

    def describe(self, experiment: "Experiment") -> None:
        sections = {group: experiment.config.section(group) for group in ("dataset", "graph", "split", "task")}
        if str(sections) in self.seen:
            return
        self.seen.add(str(sections))
        say(" ".join(f"{group}={section.choice}" for group, section in sections.items()), "bold cyan")
        for note in experiment.notes:
            say(note, "dim")
        print_pairs(experiment.task.describe())
        if drawing := experiment.task.drawing():
            from gnnrun.reports.plots.graphs import save_graph
            from gnnrun.store.folders import new_stamp, slug

            name = "-".join(sections[group].choice for group in ("dataset", "graph"))
            folder = Path(experiment.config.output_dir, "checks", f"{new_stamp()}-{slug(name)}")
            folder.mkdir(parents=True)
            save_graph(folder, f"graph={sections['graph'].choice}", drawing)
            say(f"Drawing: {short(folder / 'graph.png')}", "dim")
        for warning in experiment.warnings:
            self.warnings += 1
            warn(warning)


def command(arguments: list[str]) -> int:
    overrides, folders = read_command_line("check", "Describe the data and its problems, without training.", arguments)
    options, launch = split_launch_options(overrides)
    jobs = plan_jobs(options, Configs(folders))
    from gnnrun.runs.assembly import Assembler
    from gnnrun.runs.memory import Budget
    from gnnrun.sweeps.checks import check_jobs

    budget, describer = Budget(), Describer()
    checked = check_jobs(jobs, Assembler(), describer)
    budget.require_side_by_side([item.need for item in checked], launch.workers)
    problems = counted(describer.warnings, "warning") if describer.warnings else "No problems found"
    say(f"{problems}. {counted(len(checked), 'run')} would start.", "bold")
    return 0
