"""The options that say where jobs run: `jobs=N`, `hydra/launcher=NAME` and `hydra.launcher.KEY=VALUE`.

They are spelled as Hydra's users know them. They change no result, so they are no part of a run's config.
"""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gnnrun.cli.config.overrides import Argument
from gnnrun.errors import InputError, suggest
from gnnrun.system.extras import require_extra

if TYPE_CHECKING:
    from gnnrun.sweeps.launchers.launcher import Launcher
    from gnnrun.sweeps.launchers.slurm_options import SlurmOptions

MOST_WORKERS = 256
LAUNCHER = "hydra/launcher"
SETTING = "hydra.launcher."


@dataclass(frozen=True)
class LaunchOptions:
    workers: int = 1
    """How many jobs run on this machine at a time."""
    slurm: "SlurmOptions | None" = None

    def make_launcher(self) -> "Launcher":
        """Launchers import torch, so this waits until the rest of the command line has been checked."""
        if self.slurm is not None:
            require_extra("submitit", "slurm")
            from gnnrun.sweeps.launchers.slurm import Slurm

            return Slurm(self.slurm)
        if self.workers > 1:
            from gnnrun.sweeps.launchers.local import LocalWorkers

            return LocalWorkers(self.workers)
        from gnnrun.sweeps.launchers.launcher import Serial

        return Serial()


def split_launch_options(arguments: list[str]) -> tuple[list[str], LaunchOptions]:
    """The other arguments, and what those about launching ask for."""
    others = []
    typed = {}
    for argument in arguments:
        key, equals, text = argument.lstrip("+").partition("=")
        if equals and (key in ("jobs", LAUNCHER) or key.startswith(SETTING)):
            typed[key] = text
        else:
            others.append(argument)
    return others, _launch_options(typed)


def _launch_options(typed: dict[str, str]) -> LaunchOptions:
    name = typed.get(LAUNCHER, "basic")
    jobs = _number_of_jobs(typed["jobs"]) if "jobs" in typed else None
    settings = {key: text for key, text in typed.items() if key.startswith(SETTING)}
    if name == "submitit_slurm":
        return LaunchOptions(slurm=_slurm_options(settings, jobs))
    if name not in ("basic", "joblib") or settings:
        raise InputError(
            "Run on this machine with jobs=N, or on a cluster with hydra/launcher=submitit_slurm and "
            "hydra.launcher.KEY=VALUE."
        )
    if jobs is not None:
        return LaunchOptions(workers=jobs)
    if name == "joblib":
        return LaunchOptions(workers=os.cpu_count() or 1)
    return LaunchOptions()


def _number_of_jobs(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_WORKERS):
        raise InputError(f"jobs={text} must be a whole number from 1 to {MOST_WORKERS}.")
    return int(text)


def _slurm_options(settings: dict[str, str], jobs: int | None) -> "SlurmOptions":
    from pydantic import ValidationError

    from gnnrun.sweeps.launchers.slurm_options import SlurmOptions

    values = _nested_values(settings)
    if jobs is not None:
        values.setdefault("array_parallelism", jobs)
    known = list(SlurmOptions.model_fields)
    for key in values:
        if key not in known:
            raise _refusal(f"There is no {SETTING}{key}. {suggest(key, known)}")
    try:
        return SlurmOptions(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        raise _refusal(f"{SETTING}{problem['loc'][0]}: {problem['msg']}.") from error


def _nested_values(settings: dict[str, str]) -> dict[str, Any]:
    """Reads the values as Hydra does, with its lists, mappings, dotted keys and `${oc.env:NAME}`."""
    config = OmegaConf.create()
    try:
        for key, text in settings.items():
            override = Argument.read(f"{key}={text}").parse()
            if override.is_sweep_override():
                raise _refusal(f"{key} takes one value. Put text with commas in quotes, as in \"{key}='{text}'\".")
            OmegaConf.update(config, key.removeprefix(SETTING), override.value())
        values: Any = OmegaConf.to_container(config, resolve=True)
    except OmegaConfBaseException as error:
        raise _refusal(str(error).splitlines()[0]) from error
    return values


def _refusal(reason: str) -> InputError:
    return InputError(f"The launcher refuses an option: {reason}")
