"""Hydra's flags that show something and run nothing."""

import sys
from typing import Any

import hydra

from gnnrun.cli import exit_status
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.catalogue import PACKAGE, PRIMARY
from gnnrun.cli.config.files.merging import VARIABLES
from gnnrun.cli.config.files.order import VERSION_BASE
from gnnrun.cli.config.files.references import own_keys_read
from gnnrun.cli.config.launch import LaunchOptions
from gnnrun.cli.config.overrides import HIDDEN, Argument
from gnnrun.cli.config.planning import check_keys
from gnnrun.cli.config.search.space import plan_search
from gnnrun.cli.config.session.options import Session
from gnnrun.cli.config.session.typed import MAY_BE_SECRET, split_session
from gnnrun.cli.config.setting import has
from gnnrun.cli.console import CONTROL_CHARACTER
from gnnrun.errors import InputError, counted
from gnnrun.store.job import Job
from gnnrun.store.spelling import GROUPS, escaped, spell
from gnnrun.tracking.stores.uri import TrackingUri

FLAGS = ("--info", "-i", "--hydra-help", "-sc", "--shell-completion")
"""Hydra answers these itself."""


def describe(
    part: str, package: str | None, overrides: list[str], configs: Configs, session: Session, is_a_search: bool
) -> str:
    """What `--cfg job`, `hydra` or `all` prints: the first job in full, and in comments how the others differ.

    It imports no class, since torch is slow to load, and to look at somebody's config must not run their code.
    """
    from gnnrun.cli.config.marks import KnownMarks  # These bring in pydantic, which training should not wait for.
    from gnnrun.store.config import dump_yaml

    if is_a_search:
        from gnnrun.cli.config.search.preview import summary_of  # Brings in Optuna.

        request = plan_search(overrides, configs, "", KnownMarks())
        jobs, comments = request.bases, summary_of(request)
    else:
        jobs = check_keys(overrides, configs, KnownMarks()).jobs()
        comments = _list_of_jobs(jobs)
    shown: Any = {}
    if part != "job":
        shown["hydra"] = _hydras_part(session, jobs[0])
    if part != "hydra":
        shown |= _jobs_part(session, jobs[0], is_a_search)
    header = "".join(f"# {CONTROL_CHARACTER.sub(' ', line)}\n" for line in comments)
    if package not in (None, "_global_"):
        keys = tuple(str(package).split("."))
        if not has(shown, keys):
            raise InputError(f"--package {package} is not in the config.")
        header = f"# @package {package}\n{header}"
        for key in keys:
            shown = shown[key]
    return header + dump_yaml(escaped(shown)).removesuffix("...\n")


def _jobs_part(session: Session, job: Job, is_a_search: bool) -> dict[str, Any]:
    plain = job.config.to_plain()
    plain["mlflow"]["tracking_uri"] = None if session.tracking_uri is None else TrackingUri(session.tracking_uri).shown
    plain["jobs"] = (session.launch.for_search() if is_a_search else session.launch).jobs
    return plain


def _hydras_part(session: Session, job: Job) -> dict[str, Any]:
    part = session.hydra | {"launcher": _launcher(session.launch), "overrides": {"task": list(job.overrides)}}
    part["run"] = {"dir": job.config.output_dir}
    part["sweep"] = dict(part["run"])
    for name, value in session.variables.items():
        reads_own_key = own_keys_read([session.settings[f"{VARIABLES}.{name}"].text])
        part["job"]["env_set"][name] = HIDDEN if reads_own_key or MAY_BE_SECRET.search(f"{name}={value}") else value
    return part


def _launcher(launch: LaunchOptions) -> dict[str, Any]:
    if launch.slurm is not None:
        return {"_choice_": "submitit_slurm", **launch.slurm.model_dump()}
    return {"_choice_": "joblib", "n_jobs": launch.workers} if launch.needs_workers else {"_choice_": "basic"}


def _list_of_jobs(jobs: list[Job]) -> list[str]:
    if len(jobs) == 1:
        return []
    first = jobs[0].config.flatten()
    lines = [f"{counted(len(jobs), 'job')}. The first is shown in full. In brackets is what else differs from it."]
    for number, job in enumerate(jobs, start=1):
        values = job.config.flatten()
        differing = {key: value for key, value in values.items() if key not in first or first[key] != value}
        others = {key: value for key, value in differing.items() if key not in job.swept and not _is_a_target(key)}
        lines.append(f"{number}: {spell(job.swept)}" + (f" ({spell(others)})" if others else ""))
    return lines


def _is_a_target(key: str) -> bool:
    return key in (f"{group}._target_" for group in GROUPS)


def is_for_hydra(arguments: list[str]) -> bool:
    return any(argument.partition("=")[0] in FLAGS for argument in arguments)


def ask_hydra(arguments: list[str]) -> int:
    """Returns the exit status."""
    from gnnrun.cli.config.marks import KnownMarks

    lines = [argument for argument in arguments if "=" in argument and not argument.startswith("-")]
    flags = [argument for argument in arguments if argument not in lines]
    overrides, _ = split_session(lines)  # gnnrun reads those itself, so Hydra would not know them.
    quoted = [KnownMarks().quote(Argument.read(line), []).for_hydra() for line in overrides]
    own_arguments = sys.argv
    sys.argv = ["gnnrun", *quoted, *flags]
    try:
        hydra.main(config_path=f"pkg://{PACKAGE}", config_name=PRIMARY, version_base=VERSION_BASE)(_never_called)()
    except SystemExit as stop:
        return exit_status.BAD_INPUT if stop.code else exit_status.DONE
    finally:
        sys.argv = own_arguments
    return exit_status.DONE


def _never_called(config: object) -> None:
    raise AssertionError("Hydra's inspection flags run no job")
