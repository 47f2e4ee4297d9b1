"""`gnnrun [FILE.yaml] [key=value ...]`"""

from typing import TYPE_CHECKING

from gnnrun.cli import exit_status
from gnnrun.cli.command_line import ONLY_WITH_CFG, CommandLine, read_command_line
from gnnrun.cli.config.files.primary import SUFFIXES
from gnnrun.cli.config.inspection import ask_hydra, is_for_hydra
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.console import aside
from gnnrun.cli.startup import one_command
from gnnrun.errors import InputError
from gnnrun.tracking.feeding.process import mirror_process

if TYPE_CHECKING:
    from gnnrun.runs.reporter import Reporter
    from gnnrun.store.job import Job
    from gnnrun.sweeps.results import Results

DESCRIPTION = "Train and evaluate."
NAMING_A_FILE = ("-cn", "-cp", "--config-name", "--config-path")


def command(arguments: list[str]) -> int:
    if is_for_hydra(arguments):
        names = [argument.partition("=")[0] for argument in arguments]
        if any(name in NAMING_A_FILE or name.endswith(SUFFIXES) for name in names):
            raise InputError("Hydra's --info knows only the built-in primary config. Use --cfg job or --cfg all.")
        return ask_hydra(arguments)
    line = read_command_line("", DESCRIPTION, arguments)
    preview = line.preview()
    if preview is not None:
        print(preview, end="")
        return exit_status.DONE
    results = _train(line, quiet=False, from_python=False)
    from gnnrun.cli.results import status_of

    return status_of(results)


def train_from_python(arguments: list[str], quiet: bool) -> "Results":
    """What `gnnrun.run` does. Where the command would set an exit status, it raises."""
    with one_command():
        results = _train(read_command_line("", DESCRIPTION, arguments), quiet, from_python=True)
    if results.interrupted:
        raise KeyboardInterrupt
    return results


def _train(line: CommandLine, quiet: bool, from_python: bool) -> "Results":
    if line.flags.cfg or line.flags.package or line.flags.resolve:
        raise InputError(ONLY_WITH_CFG)
    has_callbacks = bool(line.session.hydra.get("callbacks"))  # They must find MLflow whole when they are called.
    with line.applied(), mirror_process(note=None if quiet else aside, is_wanted=not has_callbacks):
        jobs = plan_jobs(line.overrides, line.configs)
        from gnnrun.cli.progress import ConsoleReporter
        from gnnrun.cli.results import show_results
        from gnnrun.runs.reporter import Reporter

        if quiet:
            return _start(jobs, line, Reporter(), from_python)
        with ConsoleReporter() as reporter:
            results = _start(jobs, line, reporter, from_python)
        show_results(results, reporter.warnings_in_view())
        return results


def _start(jobs: list["Job"], line: CommandLine, reporter: "Reporter", from_python: bool) -> "Results":
    from gnnrun.store.user_code.trust import foreign_targets
    from gnnrun.sweeps.sweep import start_sweep

    hooks = line.make_hooks()
    # A callback may gather what it sees of each run, and a class may exist or have its data only in the caller.
    stays_here = hooks is not None or (from_python and any(foreign_targets(job.config) for job in jobs))
    launcher = (line.launch.without_auto() if stays_here else line.launch).make_launcher()
    return start_sweep(jobs, line.text, line.configs.code, launcher, reporter, hooks, line.repeated)
