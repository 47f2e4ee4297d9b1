"""Resolving interpolations such as `${seed}`, `${oc.env:NAME}`, `${now:%H}` and `${hydra:job.num}`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
from hydra.core.utils import setup_globals
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gnnrun.errors import InputError
from gnnrun.store.spelling import escaped

HYDRA_RESOLVER = re.compile(r"(?<!\\)\$\{hydra:")
ADVICE = {
    "hydra.runtime.output_dir": "A run's folder is named only when it starts. Use ${output_dir}.",
    "hydra.sweep.subdir": "A run's folder is named only when it starts. Use ${hydra:job.num}.",
    "Missing mandatory value": "Give it one value on the command line.",
}


@dataclass(frozen=True)
class Place:
    """A job's place in its command, of which `${hydra:...}` tells."""

    number: int | None = None
    """None where the command as a whole is meant."""
    num_jobs: int = 1
    overrides: Sequence[str] = ()


class Resolver:
    """Make one for each command, so that `${now:...}` is the same in all its jobs."""

    def __init__(self) -> None:
        self._cache: dict[str, Any] = {}

    def resolve(self, values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
        """The final value of each of these keys, which may have dots. `values` has Hydra's own under `hydra`."""
        found = {key: _select(values, key) for key in keys}
        open_keys = [key for key, value in found.items() if "${" in str(value) or "???" in str(value)]
        if not open_keys:  # OmegaConf takes milliseconds over a config, and a sweep may have thousands.
            return found
        setup_globals()  # Registers Hydra's resolvers.
        try:
            config = OmegaConf.create(_pointing_at_hydra(dict(values)))
            OmegaConf.set_cache(config, self._cache or OmegaConf.get_cache(config))
            for key in open_keys:
                value = OmegaConf.select(config, key, throw_on_missing=True)
                is_container = OmegaConf.is_config(value)
                found[key] = (
                    OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if is_container else value
                )
        except OmegaConfBaseException as error:
            raise Unresolved(error) from error
        self._cache = OmegaConf.get_cache(config)
        return found


class Unresolved(InputError):
    def __init__(self, error: OmegaConfBaseException) -> None:
        self.key = str(error.full_key)
        reason = str(error).partition("\n")[0]
        advice = next((advice for sign, advice in ADVICE.items() if sign in reason), "")
        super().__init__(f"{self.key}: {reason.rstrip('.')}. {advice}".strip())


def hydra_values(
    settings: Mapping[str, Any], choices: Mapping[str, Any], config_file: Path | None, place: Place
) -> dict[str, Any]:
    """Hydra's part of a config, as far as it has a meaning here. `settings` is what the user has set of it."""
    name = "config" if config_file is None else config_file.stem
    job = {"name": "gnnrun", "config_name": escaped(name), "chdir": False, **settings.get("job", {})}
    job["override_dirname"] = escaped(_override_dirname(place.overrides, job.get("config", {})))
    if place.number is not None:
        job |= {"num": place.number, "id": str(place.number)}
    return {
        "run": {"dir": "${output_dir}"},
        "sweep": {"dir": "${output_dir}"},
        "output_subdir": ".hydra",
        **settings,
        "mode": "MULTIRUN" if place.num_jobs > 1 else "RUN",
        "job": job,
        "overrides": {"task": escaped(list(place.overrides))},
        "runtime": {"version": hydra.__version__, "cwd": escaped(str(Path.cwd())), "choices": dict(choices)},
    }


def _override_dirname(overrides: Sequence[str], job_config: Mapping[str, Any]) -> str:
    options = job_config.get("override_dirname", {})
    excluded = options.get("exclude_keys", [])
    if not isinstance(excluded, list):
        raise InputError("hydra.job.config.override_dirname.exclude_keys must be a list of keys.")
    lines = [line for line in overrides if line.partition("=")[0].lstrip("+~") not in excluded]
    lines = sorted(line for line in lines if "override_dirname" not in line)  # A name is no part of itself.
    return str(options.get("item_sep", ",")).join(lines).replace("=", str(options.get("kv_sep", "=")))


def _select(values: Any, key: str) -> Any:
    for name in key.split("."):
        values = values[name]
    return values


def _pointing_at_hydra(value: Any) -> Any:
    """Hydra's own resolver reads a global, which may be the caller's. `${hydra.job.num}` means the same."""
    if isinstance(value, dict):
        return {key: _pointing_at_hydra(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_pointing_at_hydra(item) for item in value]
    return HYDRA_RESOLVER.sub("${hydra.", value) if isinstance(value, str) else value
