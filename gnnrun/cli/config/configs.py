"""Composing one config with Hydra, and putting its errors in plain words."""

import copy
import os
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException
from hydra.types import RunMode
from hydra.version import setbase
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from gnnrun.cli.config.overrides import PATHS, absolute, parse
from gnnrun.errors import InputError, suggest
from gnnrun.store.spelling import GROUPS, IN_SWEEP, flatten

if TYPE_CHECKING:
    from gnnrun.store.config import Config

ALL_GROUPS = (*GROUPS, "experiment")
BUILT_IN = Path(str(resources.files("gnnrun.conf") / "config.yaml")).parent


class Configs:
    """The built-in config files and those in the user's folders."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = [Path(absolute(folder)) for folder in folders]
        setbase("1.3")
        search_path = create_config_search_path("pkg://gnnrun.conf")
        for folder in self.folders:
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder.")
            search_path.prepend("command-line", f"file://{folder}", SearchPathQuery(provider="schema"))
        self.loader = ConfigLoaderImpl(search_path)
        self.root_keys = [key for key in yaml.safe_load((BUILT_IN / "config.yaml").read_bytes()) if key != "defaults"]
        self._composed: dict[tuple[str, ...], tuple[DictConfig, DictConfig]] = {}

    def choices(self, group: str) -> dict[str, Path]:
        files = [path for folder in [*self.folders, BUILT_IN] for path in folder.glob(f"{group}/**/*.yaml")]
        roots = [folder / group for folder in [*self.folders, BUILT_IN]]
        names = (next(path.relative_to(root) for root in roots if path.is_relative_to(root)) for path in files)
        return dict(
            sorted({name.with_suffix("").as_posix(): path for name, path in zip(names, files, strict=True)}.items())
        )

    def compose(self, overrides: list[Override]) -> "Config":
        """Composing takes Hydra a tenth of a second, so jobs that differ only in values share it."""
        base, hydra = self._base(overrides)
        config, values = copy.deepcopy(base), [override for override in overrides if not _picks_file(override)]
        for override in values:
            self._set(config, override, hydra.runtime.choices)
        try:
            plain: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
        except OmegaConfBaseException as error:
            raise InputError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
        for key in plain:
            if key not in (*self.root_keys, *GROUPS):
                raise InputError(f"A config file sets {key}, which is not an option. {suggest(key, self.root_keys)}")
        for group in GROUPS:
            plain[group] = {"_choice_": hydra.runtime.choices[group]} | plain[group]
        plain["data_dir"] = plain["data_dir"] or os.environ.get("GNNRUN_DATA") or _cache_folder()
        if not plain["output_dir"]:
            raise InputError("output_dir needs a folder.")
        for key in PATHS:
            group, _, name = key.rpartition(".")
            section = plain[group] if group else plain
            if section.get(name) is not None and not str(section[name]).startswith(IN_SWEEP):
                section[name] = absolute(section[name])
        if plain.pop("jobs") != 1:
            raise InputError("jobs belongs on the command line, not in a config file.")
        del plain["variants"], plain["model_task"]
        plain |= {"experiment": hydra.runtime.choices["experiment"], "config_dirs": list(map(str, self.folders))}
        from gnnrun.store.config import Config  # Brings in pydantic, for which a mistyped option should not wait.

        return Config.from_plain(plain)

    def experiment_sweep(self, overrides: list[Override]) -> tuple[list[str], dict[str, list[str]]]:
        """The axes and the named variants that the experiment file asks for."""
        base, hydra = self._base(overrides)
        params: Any = OmegaConf.to_container(hydra.sweeper, resolve=False)
        variants: Any = OmegaConf.to_container(base.variants)
        return [f"{key}={value}" for key, value in (params.get("params") or {}).items()], variants

    def _base(self, overrides: list[Override]) -> tuple[DictConfig, DictConfig]:
        picked = {
            override.key_or_group: override.get_value_element_as_str()
            for override in overrides
            if _picks_file(override)
        }
        if picked.get("experiment") == "null":
            del picked["experiment"]
        key = tuple(f"{group}={name}" for group, name in sorted(picked.items()))
        if key not in self._composed:
            for group, name in picked.items():
                self._require_choice(group, name)
            try:
                config = self.loader.load_configuration("config", list(key), RunMode.RUN, from_shell=False)
            except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
                raise InputError(
                    f"A config file is wrong: {' '.join(str(error).split('Config search path')[0].split())}"
                ) from error
            with open_dict(config):
                hydra = config.pop("hydra")
            # A model's file is read before the task's, so it cannot pick the task in Hydra's own way.
            if config.model_task and "task" not in picked and hydra.runtime.choices.task != config.model_task:
                return self._base([*overrides, parse(f"task={config.model_task}")])
            self._composed[key] = config, hydra
        return self._composed[key]

    def _require_choice(self, group: str, name: str) -> None:
        for folder in self.folders:
            if (folder / group / f"{name}.yaml").exists() and (BUILT_IN / group / f"{name}.yaml").exists():
                raise InputError(
                    f"{folder / group / name}.yaml has the name of a built-in file, which would win. Rename it."
                )
            if (folder / group / f"{name}.yml").exists():
                raise InputError(f"{folder / group / name}.yml is not read. Rename it to end in .yaml.")
        if name not in self.choices(group):
            raise InputError(f"There is no {group} called {name}. {suggest(name, list(self.choices(group)))}")

    def _set(self, config: DictConfig, override: Override, choices: DictConfig) -> None:
        key = override.key_or_group
        group, _, name = key.partition(".")
        section: Any = OmegaConf.to_container(config)
        known = [
            key for key in flatten(section) if "_target_" not in key and not key.startswith(("variants", "model_task"))
        ]
        if group == "hydra" or key.startswith("hydra/"):
            raise InputError(f"{key} has no effect: gnnrun places its own output. Use output_dir=FOLDER.")
        addable = group in GROUPS and name and (override.is_add() or override.is_force_add() or name == "_target_")
        if key not in known and not addable:
            same_name = [option for option in known if option.rpartition(".")[2] == key.rpartition(".")[2]]
            near = (
                [option for option in known if option.startswith(f"{group}.")]
                if name and group in GROUPS
                else [*known, *ALL_GROUPS]
            )
            owner = f" with {group}={choices[group]}" if name and group in GROUPS else ""
            raise InputError(
                f"{key} is not an option{owner}. {suggest(same_name[0] if same_name else key, same_name or near)}"
            )
        with open_dict(config):
            try:
                if override.is_delete() and name:
                    del config[group][name]
                else:
                    OmegaConf.update(config, key, None if override.is_delete() else override.value(), merge=False)
            except OmegaConfBaseException as error:
                raise InputError(f"{override.input_line}: {str(error).splitlines()[0]}") from error


def _picks_file(override: Override) -> bool:
    return override.key_or_group in ALL_GROUPS


def _cache_folder() -> str:
    return str(Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gnnrun")
