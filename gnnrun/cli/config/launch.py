"""The options that say where jobs run: `jobs=N` or `auto`, `hydra/launcher=NAME` and `hydra.launcher.KEY=VALUE`.

They are spelled as Hydra's users know them. They change no result, so they are no part of a run's config.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from gnnrun.cli.config.files.merging import LAUNCHER
from gnnrun.cli.config.overrides import Argument
from gnnrun.cli.config.resolving import Resolver
from gnnrun.cli.config.setting import Setting, put, settings_of
from gnnrun.errors import InputError, suggest
from gnnrun.processes.outside import outside_team
from gnnrun.store.spelling import as_typed
from gnnrun.system.cores import usable_cores
from gnnrun.system.extras import require_extra

if TYPE_CHECKING:
    from gnnrun.sweeps.launchers.launcher import Launcher
    from gnnrun.sweeps.launchers.slurm.options import SlurmOptions

MOST_WORKERS = 256
AUTO = "auto"
SETTING = "hydra.launcher."
PLUGINS = {"SlurmLauncher": "submitit_slurm", "JoblibLauncher": "joblib", "BasicLauncher": "basic"}
"""The launcher that each of Hydra's classes stands for, where a file names one in `_target_`."""
CHOICES = (
    "Run on this machine with jobs=N, or on a cluster with hydra/launcher=submitit_slurm and hydra.launcher.KEY=VALUE."
)


@dataclass(frozen=True)
class LaunchOptions:
    workers: int = 1
    """How many jobs run on this machine at a time."""
    slurm: "SlurmOptions | None" = None
    is_auto: bool = False
    """Whether workers may join the command's own process, as far as they fit and repay their start."""
    is_default: bool = False
    """Whether the user has said nothing about launching."""

    @property
    def jobs(self) -> int | str:
        """As the option is spelled."""
        return AUTO if self.is_auto else self.workers

    @property
    def needs_workers(self) -> bool:
        return self.workers > 1 or self.slurm is not None

    @property
    def team_size(self) -> int:
        """How many processes somebody else starts for each run."""
        if self.slurm is not None:
            return self.slurm.nodes * self.slurm.tasks_per_node
        team = outside_team()
        return 1 if team is None else team.size

    def without_auto(self) -> "LaunchOptions":
        """For work that may go another way in another process. Only a number or a launcher sends it there."""
        return replace(self, is_auto=False)

    def for_search(self) -> "LaunchOptions":
        """Trials that run side by side make a search depend on their timing, so the user must ask for that."""
        return self.without_auto() if self.is_default else self

    def make_launcher(self) -> "Launcher":
        """Launchers import torch, so this waits until the rest of the command line has been checked."""
        team = outside_team()
        if team is not None and self.needs_workers:
            raise InputError(
                f"{team.place.starter} has started {team.size} processes, which share one run at a time. Leave out "
                f"jobs and {LAUNCHER}."
            )
        if self.slurm is not None:
            require_extra("submitit", "slurm")
            from gnnrun.sweeps.launchers.slurm.submitting import Slurm

            return Slurm(self.slurm)
        if self.workers > 1:
            from gnnrun.sweeps.launchers.local import LocalWorkers

            return LocalWorkers(self.workers)
        if self.is_auto:
            from gnnrun.sweeps.launchers.auto import Auto

            return Auto()
        from gnnrun.sweeps.launchers.launcher import Serial

        return Serial()


def split_launch_options(arguments: list[str]) -> tuple[list[str], LaunchOptions]:
    """The other arguments, and what those about launching ask for. It is for a command without config files."""
    others = []
    typed = {}
    for argument in arguments:
        key, equals, _ = argument.lstrip("+").partition("=")
        if equals and (key in ("jobs", LAUNCHER) or key.startswith(SETTING)):
            settings = settings_of(tuple(key.split(".")), Argument.read(argument).only_value())
            typed.update({setting.key: setting for setting in settings})
        else:
            others.append(argument)
    nested: dict[str, Any] = {}
    for setting in typed.values():
        put(nested, setting.keys, setting.value)
    values = Resolver().resolve(nested, typed)
    return others, launch_options({key: replace(setting, value=values[key]) for key, setting in typed.items()})


def launch_options(session: Mapping[str, Setting]) -> LaunchOptions:
    """From settings whose values are final."""
    settings = {key.removeprefix(SETTING): setting for key, setting in session.items() if key.startswith(SETTING)}
    names_a_launcher = LAUNCHER in session or "_target_" in settings
    name = _launcher_name(session.get(LAUNCHER), settings.pop("_target_", None))
    asked = session.get("jobs")
    asks_for_auto = asked is not None and asked.value == AUTO
    jobs = None if asked is None or asks_for_auto else _number_of_jobs(asked)
    if name == "submitit_slurm":
        return LaunchOptions(workers=0, slurm=_slurm_options(settings, jobs, session.get("hydra.job.name")))
    if name == "joblib":
        n_jobs = settings.pop("n_jobs", None)
        all_cores = n_jobs is None or n_jobs.value == -1
        jobs = jobs or (usable_cores() if n_jobs is None or all_cores else _number_of_jobs(n_jobs))
    for setting in settings.values():
        raise setting.refusal(f"{setting.key} has no effect with {LAUNCHER}={name}. {CHOICES}")
    if jobs is not None:
        return LaunchOptions(workers=jobs)
    is_default = asked is None and not names_a_launcher
    return LaunchOptions(is_auto=asks_for_auto or is_default, is_default=is_default)


def _launcher_name(chosen: Setting | None, target: Setting | None) -> str:
    setting = chosen or target
    if setting is None:
        return "basic"
    name = str(setting.value)
    name = PLUGINS.get(name.rpartition(".")[2], name)
    if name not in PLUGINS.values():
        raise setting.refusal(f"There is no launcher {name}. {CHOICES}")
    return name


def _number_of_jobs(setting: Setting) -> int:
    text = as_typed(setting.value)  # A variable gives text.
    if not (text.isdecimal() and 1 <= int(text) <= MOST_WORKERS):
        other = f", or {AUTO}" if setting.key == "jobs" else ""
        raise setting.refusal(f"{setting.key}={text} must be a whole number from 1 to {MOST_WORKERS}{other}.")
    return int(text)


def _slurm_options(settings: dict[str, Setting], jobs: int | None, job_name: Setting | None) -> "SlurmOptions":
    from pydantic import ValidationError

    from gnnrun.sweeps.launchers.slurm.options import SlurmOptions

    values: dict[str, Any] = {}
    if jobs is not None:
        values["array_parallelism"] = jobs
    if job_name is not None:
        values["name"] = job_name.value
    by_option = {setting.keys[2]: setting for setting in settings.values()}
    known = list(SlurmOptions.model_fields)
    for option, setting in by_option.items():
        if option not in known:
            raise _refusal(setting, f"There is no {SETTING}{option}. {suggest(option, known)}")
    for key, setting in settings.items():
        is_a_folder = key == "submitit_folder" and setting.value is not None
        put(values, setting.keys[2:], setting.place(setting.value) if is_a_folder else setting.value)
    try:
        return SlurmOptions(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        option = problem["loc"][0]
        raise _refusal(by_option.get(option), f"{SETTING}{option}: {problem['msg']}.") from error


def _refusal(setting: Setting | None, reason: str) -> InputError:
    problem = f"The launcher refuses an option: {reason}"
    return InputError(problem) if setting is None else setting.refusal(problem)
