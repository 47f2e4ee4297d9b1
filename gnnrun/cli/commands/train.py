"""`gnnrun [key=value ...]`"""

import shlex
import sys
from typing import TYPE_CHECKING

import hydra

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.overrides import as_hydra
from gnnrun.cli.config.planning import plan_jobs, read_command_line
from gnnrun.cli.startup import one_command

if TYPE_CHECKING:
    from gnnrun.sweeps.sweep import Results

HYDRA_FLAGS = frozenset({"--cfg", "-c", "--info", "-i", "--hydra-help", "-sc", "--shell-completion"})


def command(arguments: list[str]) -> int:
    if HYDRA_FLAGS.intersection(argument.partition("=")[0] for argument in arguments):
        return _ask_hydra(arguments)
    results = _train(*read_command_line("", "Train and evaluate.", arguments), quiet=False)
    from gnnrun.cli.results import exit_status

    return exit_status(results.report, results.interrupted)


def train(overrides: list[str], config_dir: str | None, quiet: bool) -> "Results":
    with one_command():
        results = _train(overrides, [config_dir] if config_dir else [], quiet)
    if results.interrupted:
        raise KeyboardInterrupt
    return results


def _train(overrides: list[str], folders: list[str], quiet: bool) -> "Results":
    options, launch = split_launch_options(overrides)
    jobs = plan_jobs(options, Configs(folders))
    # Imported after planning, so that a typo is answered without waiting for torch.
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import show
    from gnnrun.runs.reporter import Reporter
    from gnnrun.sweeps.sweep import start

    line = shlex.join(["gnnrun", *(word for folder in folders for word in ("--config-dir", folder)), *overrides])
    launcher = launch.make_launcher()
    if quiet:
        return start(jobs, line, launcher, Reporter())
    with ConsoleReporter() as reporter:
        results = start(jobs, line, launcher, reporter)
    show(results.report, results.folder, reporter.warnings_in_view())
    return results


def _ask_hydra(arguments: list[str]) -> int:
    """Flags that inspect the config or set up completion. Hydra answers them without running anything."""
    overrides = [argument for argument in arguments if "=" in argument and not argument.startswith("-")]
    flags = [argument for argument in arguments if argument not in overrides]
    before, sys.argv = sys.argv, ["gnnrun", *map(as_hydra, overrides), *flags]
    try:
        hydra.main(config_path="pkg://gnnrun.conf", config_name="config", version_base="1.3")(_never_called)()
    except SystemExit as stop:
        return 2 if stop.code else 0
    finally:
        sys.argv = before
    return 0


def _never_called(config: object) -> None:
    raise AssertionError("Hydra's inspection flags run no job")
