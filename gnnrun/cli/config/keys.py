"""Refusing keys that are no options. It takes the config files alone, so a typo is answered without loading torch."""

import functools
from collections.abc import Iterable
from typing import Any

import yaml
from omegaconf import OmegaConf

from gnnrun.cli.config.configs import ALL_GROUPS, BUILT_IN, PRIMARY, Composition
from gnnrun.cli.config.labels import TAG
from gnnrun.cli.config.overrides import Argument
from gnnrun.errors import suggest
from gnnrun.store.spelling import GROUPS, flatten

ONLY_IN_FILES = ("variants", "model_task")


def key_problems(arguments: Iterable[Argument], composition: Composition) -> list[str]:
    """A sentence for each key, of the arguments or in the files, that is no option."""
    plain: Any = OmegaConf.to_container(composition.values)
    options = [key for key in flatten(plain) if "_target_" not in key and not key.startswith(ONLY_IN_FILES)]
    problems = []
    for argument in arguments:
        if argument.key.startswith(("hydra.", "hydra/")):
            problems.append(f"{argument.key} has no effect: gnnrun places its own output. Use output_dir=FOLDER.")
        elif argument.key == "mlflow.tags" or argument.key.startswith(TAG):
            continue
        elif argument.key not in (*options, *ALL_GROUPS) and not _is_left_to_the_class(argument):
            problems.append(_not_an_option(argument.key, options, composition))
    for key in plain:
        if key not in (*_root_keys(), *GROUPS):
            problems.append(f"A config file sets {key}, which is not an option. {suggest(key, _root_keys())}")
    return problems


def _is_left_to_the_class(argument: Argument) -> bool:
    """`+model.KEY` may add what the file lacks, and `model._target_` names another class. Its signature judges them."""
    group, _, name = argument.key.partition(".")
    return group in GROUPS and name != "" and (argument.adds or name == "_target_")


def _not_an_option(key: str, options: list[str], composition: Composition) -> str:
    group, _, name = key.partition(".")
    if group in GROUPS and name:
        problem = f"{key} is not an option with {group}={composition.choices[group]}."
        candidates = [option for option in options if option.startswith(f"{group}.")]
    else:
        problem = f"{key} is not an option."
        candidates = [*options, *ALL_GROUPS]
    for option in options:
        if _last_name(option) == _last_name(key):  # The right name in the wrong group, as with `patience`.
            return f"{problem} Did you mean {option}?"
    if group in GROUPS and name and not _is_built_in(group, composition):
        return f"{problem} If its class takes it, add it to the config file, or write +{key}=..."
    return f"{problem} {suggest(key, candidates)}"


def _is_built_in(group: str, composition: Composition) -> bool:
    """The files of gnnrun's own classes list every option. A user's may leave some to the class's defaults."""
    target = OmegaConf.select(composition.values, f"{group}._target_", throw_on_resolution_failure=False)
    return str(target).startswith("gnnrun.")


def _last_name(key: str) -> str:
    return key.rpartition(".")[2]


@functools.cache
def _root_keys() -> list[str]:
    primary = yaml.safe_load((BUILT_IN / f"{PRIMARY}.yaml").read_bytes())
    return [key for key in primary if key != "defaults"]
