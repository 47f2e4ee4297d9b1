"""`gnnrun resume [RUN, SWEEP or SEARCH] [key=value ...]`"""

import contextlib
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli.arguments import Parser, split_output_dir
from gnnrun.cli.config.files.primary import SUFFIXES
from gnnrun.cli.config.launch import LaunchOptions, split_launch_options
from gnnrun.cli.config.session.typed import shown
from gnnrun.cli.console import aside, say, short
from gnnrun.errors import InputError, listing
from gnnrun.tracking.destination import logging_to, split_tracking_uri
from gnnrun.tracking.feeding.process import mirror_process

if TYPE_CHECKING:
    from gnnrun.store.finding import Folder
    from gnnrun.store.folders import RunFolder, SearchFolder, SweepFolder
    from gnnrun.sweeps.extending.request import Extension

DESCRIPTION = """Finish what was interrupted, failed or damaged, and log to MLflow what it missed. Options such as
'seed=range(8)' or model=gcn,gat extend a sweep, and only what it lacks is trained. Takes jobs=N too, and
trainer.processes=N to go on with another number of processes."""
PROCESSES = re.compile(r"trainer\.processes=([1-9]\d*)")


def command(arguments: list[str]) -> int:
    parser = Parser("resume", DESCRIPTION)
    parser.add_argument(
        "words",
        nargs="*",
        metavar="[RUN|SWEEP|SEARCH] key=value",
        help="default: the latest unfinished one in output_dir=FOLDER or, with options, the latest",
    )
    parser.add_config_dir()
    parser.add_trust()
    given = parser.parse_intermixed_args(arguments)
    words, tracking_uri = split_tracking_uri(given.words)
    words, launch = split_launch_options(words)
    words, output_dir = split_output_dir(words)
    name, config_file, lines = _sort_words(words)
    lines, processes = _split_processes(lines, launch)
    if not lines and (config_file or given.config_dir):
        raise InputError("Config files have no effect here, since a run keeps its options. Leave them out.")

    folder = _find(name, output_dir, to_extend=bool(lines))
    with logging_to(tracking_uri), mirror_process(note=aside):
        if not lines:
            return _finish(folder, given.trust, launch, processes)
        from gnnrun.cli.extension import TypedFiles
        from gnnrun.sweeps.extending.request import Extension

        files = TypedFiles(lines, given.config_dir, config_file, given.trust)
        folder = _extendable(folder)
        files.require_known_keys(folder)
        text = shlex.join(["gnnrun", "resume", *map(shown, arguments)])
        return _finish_runs(folder, given.trust, launch, processes, Extension(files, text, given.trust))


def _sort_words(words: list[str]) -> tuple[str | None, str | None, list[str]]:
    """The folder, the primary config and the options. A path may hold `=` too."""
    lines = [word for word in words if ("=" in word or word.startswith("~")) and not _is_there(word)]
    files = [word for word in words if word not in lines and word.endswith(SUFFIXES)]
    names = [word for word in words if word not in lines and word not in files]
    for kind, found in (("folder", names), ("config file", files)):
        if len(found) > 1:
            raise InputError(f"resume takes one {kind}: leave out {found[1]}.")
    return next(iter(names), None), next(iter(files), None), lines


def _split_processes(lines: list[str], launch: LaunchOptions) -> tuple[list[str], int | None]:
    """The other options, and how many processes are to finish each run. With None, it keeps its own number."""
    typed = [int(found[1]) for found in map(PROCESSES.fullmatch, lines) if found]
    others = [line for line in lines if not PROCESSES.fullmatch(line)]
    if launch.team_size == 1:
        return others, typed[-1] if typed else None
    if set(typed) - {launch.team_size}:
        raise InputError(f"trainer.processes={typed[-1]}, but each run is given {launch.team_size}. Leave it out.")
    return others, launch.team_size


def _is_there(word: str) -> bool:
    with contextlib.suppress(OSError):  # An option may be too long for a name.
        return word.startswith("~/") or Path(word).exists()
    return False


def _find(name: str | None, output_dir: Path, to_extend: bool) -> "Folder":
    from gnnrun.store.finding import latest, latest_unfinished, open_resumable

    if name is not None:
        return open_resumable(name, output_dir)
    folder = None if to_extend else latest_unfinished(output_dir)
    if folder is None:  # MLflow may still have missed something of the latest.
        folder = latest(output_dir, sweeps_first=False)
    say(f"Resuming {short(folder.path)}", "dim")
    return folder


def _extendable(folder: "Folder") -> "RunFolder | SweepFolder":
    """A search stands for the sweep of its winners."""
    from gnnrun.cli.results import resume_command
    from gnnrun.store.folders import SearchFolder

    if not isinstance(folder, SearchFolder):
        return folder
    sweep = folder.winner()
    if sweep is None:
        raise InputError(f"A search keeps its options. Finish it first, with: {resume_command(folder.path)}")
    return sweep


def _finish(folder: "Folder", trust: bool, launch: LaunchOptions, processes: int | None) -> int:
    from gnnrun.store.folders import SearchFolder

    if not isinstance(folder, SearchFolder):
        return _finish_runs(folder, trust, launch, processes)
    if processes is not None:
        _require_processes_of_search(folder, processes)
    from gnnrun.cli.commands.tune import finish_and_show
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.sweeps.search.search import reopen_search

    launcher = launch.for_search().make_launcher()
    return finish_and_show(reopen_search(folder, trust, launcher.workers), launcher, ConsoleReporter())


def _require_processes_of_search(folder: "SearchFolder", processes: int) -> None:
    """`processes` were typed, or were started by torchrun or Slurm."""
    stored = {base.job.config.num_processes for base in folder.record().bases}
    if stored != {processes}:
        raise InputError(
            f"A search keeps its options, and this one has trainer.processes={listing(sorted(stored))}. Resume it "
            f"with that many processes, and not with {processes}."
        )


def _finish_runs(
    folder: "RunFolder | SweepFolder",
    trust: bool,
    launch: LaunchOptions,
    processes: int | None,
    extension: "Extension | None" = None,
) -> int:
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import show_results, status_of
    from gnnrun.sweeps.extending.extend import extend
    from gnnrun.sweeps.resuming import resume

    launcher = launch.make_launcher()
    with ConsoleReporter() as reporter:
        if extension is not None:
            folder, trust = extend(folder, extension, launcher.workers, reporter)
        results = resume(folder, trust, launcher, reporter, processes)
    show_results(results, reporter.warnings_in_view())
    return status_of(results)
