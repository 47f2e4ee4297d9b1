"""`gnnrun tune [key=space ...] trials=N`"""

import shlex
from typing import TYPE_CHECKING

from gnnrun.cli import exit_status
from gnnrun.cli.command_line import read_command_line
from gnnrun.cli.config.search import DEFAULT_RERUNS, DEFAULT_TRIALS, plan_search
from gnnrun.cli.console import say, short

if TYPE_CHECKING:
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.sweeps.launchers.launcher import Launcher
    from gnnrun.sweeps.search.search import Search

DESCRIPTION = f"""Search for the options with the best validation score, then score the winner on fresh seeds. A space
is a list (hidden=16,64), interval(0,0.8), int(interval(1,8)) or tag(log,interval(1e-3,1e-1)). trials=N (default
{DEFAULT_TRIALS}) and reruns=N (default {DEFAULT_RERUNS}) say how many of each."""


def command(arguments: list[str]) -> int:
    line = read_command_line("tune", DESCRIPTION, arguments)
    configs = line.configs
    request = plan_search(line.overrides, configs, line.text)
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.sweeps.search.search import begin_search

    launcher = line.launch.make_launcher()
    reporter = ConsoleReporter()
    search = begin_search(request, configs.code, launcher.workers, reporter)
    return finish_and_show(search, launcher, reporter)


def finish_and_show(search: "Search", launcher: "Launcher", reporter: "ConsoleReporter") -> int:
    """Run what is left of a new or a reopened search, and return the exit status."""
    from gnnrun.cli.results import resume_command, show_results, status_of
    from gnnrun.sweeps.search.search import finish_search

    folder = search.trials.folder.path
    try:
        with reporter:
            results = finish_search(search, launcher, reporter)
    except KeyboardInterrupt:
        say(f"The search is not finished. Go on with: {resume_command(folder)}", "yellow")
        return exit_status.INTERRUPTED
    show_results(results, reporter.warnings_in_view())
    config_dirs = [*search.trials.bases[0].config.config_dirs, short(folder)]
    flags = " ".join(f"--config-dir {shlex.quote(path)}" for path in config_dirs)
    say(f"To run the winner again: gnnrun {flags} experiment=best")
    return status_of(results)
