"""`gnnrun [key=value ...]`"""

from typing import TYPE_CHECKING

from gnnrun.cli.command_line import CommandLine, read_command_line
from gnnrun.cli.config.inspection import ask_hydra, is_for_hydra
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.startup import one_command
from gnnrun.tracking.destination import logging_to

if TYPE_CHECKING:
    from gnnrun.sweeps.results import Results


def command(arguments: list[str]) -> int:
    if is_for_hydra(arguments):
        return ask_hydra(arguments)
    results = _train(read_command_line("", "Train and evaluate.", arguments), quiet=False)
    from gnnrun.cli.results import status_of

    return status_of(results)


def train_from_python(overrides: list[str], config_dir: str | None, quiet: bool) -> "Results":
    """What `gnnrun.run` does. Where the command would set an exit status, it raises."""
    config_dirs = [config_dir] if config_dir else []
    with one_command():
        results = _train(CommandLine.of("", overrides, config_dirs), quiet)
    if results.interrupted:
        raise KeyboardInterrupt
    return results


def _train(line: CommandLine, quiet: bool) -> "Results":
    with logging_to(line.tracking_uri):
        return _plan_and_run(line, quiet)


def _plan_and_run(line: CommandLine, quiet: bool) -> "Results":
    configs = line.configs
    jobs = plan_jobs(line.overrides, configs)
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import show_results
    from gnnrun.runs.reporter import Reporter
    from gnnrun.sweeps.sweep import start_sweep

    launcher = line.launch.make_launcher()
    if quiet:
        return start_sweep(jobs, line.text, configs.code, launcher, Reporter())
    with ConsoleReporter() as reporter:
        results = start_sweep(jobs, line.text, configs.code, launcher, reporter)
    show_results(results, reporter.warnings_in_view())
    return results
