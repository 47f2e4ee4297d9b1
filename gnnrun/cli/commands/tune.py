"""`gnnrun tune [key=space ...] trials=N`"""

import shlex
from typing import TYPE_CHECKING

from gnnrun.cli import exit_status
from gnnrun.cli.command_line import read_command_line
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.search.space import DEFAULT_RERUNS, DEFAULT_TRIALS, plan_search
from gnnrun.cli.console import aside, fail, say, short
from gnnrun.cli.phases import showing_phases
from gnnrun.store.spelling import GROUPS
from gnnrun.tracking.feeding.process import mirror_process

if TYPE_CHECKING:
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.sweeps.launchers.launcher import Launcher
    from gnnrun.sweeps.search.search import Search

DESCRIPTION = f"""Search for the options with the best validation score, then score the winner on fresh seeds. A space
is a list (hidden=16,64), interval(0,0.8), int(interval(1,8)) or tag(log,interval(1e-3,1e-1)). trials=N (default
{DEFAULT_TRIALS}) and reruns=N (default {DEFAULT_RERUNS}) say how many of each. Every data set and variant gets a
search of its own, and with each=model every model does."""


def command(arguments: list[str]) -> int:
    line = read_command_line("tune", DESCRIPTION, arguments)
    preview = line.preview()
    if preview is not None:
        print(preview, end="")
        return exit_status.DONE
    with line.applied(), mirror_process(note=aside):
        request = plan_search(line.overrides, line.configs, line.text)
        from gnnrun.cli.progress import ConsoleReporter
        from gnnrun.sweeps.search.search import begin_search

        launcher = line.launch.for_search().make_launcher()
        reporter = ConsoleReporter()
        with showing_phases():
            search = begin_search(request, line.configs.code, launcher.workers, reporter)
        return finish_and_show(search, launcher, reporter)


def finish_and_show(search: "Search", launcher: "Launcher", reporter: "ConsoleReporter") -> int:
    """Run what is left of a new or a reopened search, and return the exit status."""
    from gnnrun.cli.results import resume_command, show_results, status_of
    from gnnrun.sweeps.search.search import finish_search

    log = search.log
    folder = log.folder.path
    try:
        with reporter:
            results = finish_search(search, launcher, reporter)
    except KeyboardInterrupt:
        say(f"The search is not finished. Go on with: {resume_command(folder)}", "yellow")
        return exit_status.INTERRUPTED
    show_results(results, reporter.warnings_in_view())
    config_dirs = [*_own_folders(search), short(folder)]
    flags = " ".join(f"--config-dir {shlex.quote(path)}" for path in config_dirs)
    winners = "winner" if len(log.cells) == 1 else "winners"
    say(f"To run the {winners} again: gnnrun {flags} experiment=best")

    failed = [cell.label for cell in log.cells if log.best(cell) is None]
    if failed and not results.interrupted:
        fail([f"No trial of {label} succeeded. See {short(folder / 'trials.csv')}." for label in failed])
        return exit_status.FAILED
    return status_of(results)


def _own_folders(search: "Search") -> list[str]:
    """The user's config folders, if the recipe may name a file or a class in them."""
    from gnnrun.store.user_code.trust import own_conv

    built_in = {group: Configs([]).choices(group) for group in GROUPS}
    configs = [base.config for base in search.log.record.bases]
    sections = [(group, config.section(group)) for config in configs for group in GROUPS]
    is_self_contained = all(section.is_built_in and section.choice in built_in[group] for group, section in sections)
    searches_classes = any(key.endswith(("._target_", "model.conv")) for key in search.log.record.space)
    has_own_conv = any(own_conv(config) for config in configs)
    return [] if is_self_contained and not searches_classes and not has_own_conv else configs[0].config_dirs
