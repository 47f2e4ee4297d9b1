"""`gnnrun tune [key=space ...] trials=N`"""

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import IntervalSweep

from gnnrun.cli.config.configs import ALL_GROUPS, Configs
from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.overrides import parse
from gnnrun.cli.config.planning import axes_of, plan_jobs, read_command_line
from gnnrun.cli.console import say, short
from gnnrun.errors import InputError
from gnnrun.store.job import MOST_JOBS
from gnnrun.store.spelling import as_typed

if TYPE_CHECKING:
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.runs.assembly import Assembler
    from gnnrun.store.records import Choices, Interval
    from gnnrun.sweeps.launchers.launcher import Launcher
    from gnnrun.sweeps.trials import Search

DESCRIPTION = """Search for the options with the best validation score, then score the winner on fresh seeds. A space is
a list (hidden=16,64), interval(0,0.8), int(interval(1,8)) or tag(log,interval(1e-3,1e-1)). trials=N (default 20) and
reruns=N (default 5) say how many of each."""
NOT_SEARCHED = (
    "seed",
    "split_seed",
    "split",
    "dataset",
    "task",
    "experiment",
    "variant",
    "task.metric",
    "output_dir",
    "data_dir",
    "device",
)


def command(arguments: list[str]) -> int:
    overrides, folders = read_command_line("tune", DESCRIPTION, arguments)
    overrides, launch = split_launch_options(overrides)
    configs, counts, fixed, space = Configs(folders), {"trials": 20, "reruns": 5}, [], {}
    for argument in overrides:
        override = parse(argument, configs.loader)
        key, value = override.key_or_group, argument.partition("=")[2]
        if key in counts:
            if not (value.isdecimal() and 1 + (key == "reruns") <= int(value) <= MOST_JOBS):
                raise InputError(f"{argument} must be a whole number from {1 + (key == 'reruns')} to {MOST_JOBS:,}.")
            counts[key] = int(value)
        elif override.is_sweep_override() and (key in NOT_SEARCHED or key.startswith("split.")):
            raise InputError(
                f"{key} cannot be searched: scores are comparable only on one data set, task and split. Give it one "
                "value."
            )
        elif override.is_sweep_override() and key not in ALL_GROUPS:
            space[key] = _axis(argument, configs)
            fixed.append(f"{argument.partition('=')[0]}={as_typed(space[key].extremes[0])}")
        else:
            fixed.append(argument)
    # An experiment's own sweep gives way to the search, and its first value of each axis stays.
    jobs = plan_jobs(fixed, configs)
    typed = [key for key in jobs[0].swept if key in jobs[0].typed]
    bases = [
        replace(job, swept={key: job.swept[key] for key in typed})
        for job in jobs
        if all(job.swept.get(key) == value for key, value in jobs[0].swept.items() if key not in typed)
    ]
    if not space and len(bases) < 2:
        raise InputError(
            "There is nothing to search. Give a space, such as hidden=16,64 or 'lr=tag(log,interval(1e-3,1e-1))'."
        )
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.sweeps.search import begin_search

    launcher, reporter = launch.make_launcher(), ConsoleReporter()
    line = shlex.join(["gnnrun", "tune", *arguments])
    search, assembler = begin_search(bases, space, counts["trials"], counts["reruns"], line, launcher.workers, reporter)
    return finish(search, assembler, True, launcher, reporter)


def finish(
    search: "Search", assembler: "Assembler", trust: bool, launcher: "Launcher", reporter: "ConsoleReporter"
) -> int:
    from gnnrun.cli.results import exit_status, show
    from gnnrun.sweeps.search import finish_search

    folder = shlex.quote(short(search.folder.path))
    try:
        with reporter:
            results = finish_search(search, assembler, trust, launcher, reporter)
    except KeyboardInterrupt:
        say(f"The search is not finished. Go on with: gnnrun resume {folder}", "yellow")
        return 130
    show(results.report, results.folder, reporter.warnings_in_view())
    own = "".join(f" --config-dir {shlex.quote(path)}" for path in search.bases[0].config.config_dirs)
    say(f"To run the winner again: gnnrun{own} --config-dir {folder} experiment=best")
    return exit_status(results.report, results.interrupted)


def _axis(argument: str, configs: Configs) -> "Choices | Interval":
    from gnnrun.store.records import Choices, Interval  # Brings in pydantic, which is slow to import.

    sweep = parse(argument, configs.loader).value()
    if not isinstance(sweep, IntervalSweep):
        (values,) = axes_of([argument], configs).values()
        return Choices(choices=[value.value() for value in values])
    log, low, high = "log" in sweep.tags, sweep.start, sweep.end
    if sweep.tags - {"log"} or low is None or high is None or not low < high or (log and low <= 0):
        raise InputError(
            f"{argument}: an interval runs from low to high, and its only tag is log, which needs low above 0."
        )
    return Interval(low=low, high=high, log=log)
