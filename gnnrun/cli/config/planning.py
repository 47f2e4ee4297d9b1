"""From a command line to its jobs."""

import itertools
import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import Override, ValueType

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.overrides import PATHS, Parser, absolute, parse
from gnnrun.errors import InputError, suggest
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.spelling import as_typed

if TYPE_CHECKING:
    from gnnrun.store.config import Config

Axes = dict[str, list[Override]]


def read_command_line(command: str, description: str, arguments: list[str]) -> tuple[list[str], list[str]]:
    """The overrides, and the user's config folders."""
    parser = Parser(command, description)
    parser.add_argument("overrides", nargs="*", metavar="key=value")
    parser.add_argument("-m", "--multirun", action="store_true", help="not needed: several values make a sweep")
    parser.add_argument("-cd", "--config-dir", action="append", default=[], help="a folder of your own config files")
    given = parser.parse_intermixed_args(arguments)
    folders, overrides = given.config_dir, []
    for argument in given.overrides:
        if argument.startswith("hydra.searchpath="):
            folders += [str(entry).removeprefix("file://") for entry in parse(argument).value()]  # type: ignore[union-attr]
        elif argument.upper() != "HYDRA.MODE=MULTIRUN":
            overrides.append(argument)
    return overrides, folders


def plan_jobs(arguments: list[str], configs: Configs) -> list[Job]:
    """Later sources win, key by key: the experiment's axes, then its variant, then the command line."""
    typed = axes_of(arguments, configs)
    if len(typed.get("output_dir", [])) > 1:
        raise InputError("output_dir cannot be swept: it holds for the whole sweep.")
    grids: list[Axes] = []
    for experiment in typed.get("experiment", [parse("experiment=null")]):
        params, variants = configs.experiment_sweep([experiment])
        asked = [str(override.value()) for override in typed.get("variant", [])]
        for name in asked:
            if name not in variants:
                raise InputError(f"The experiment has no variant {name}. {suggest(name, list(variants))}")
        for name in asked or variants or [""]:
            chosen: Axes = {"experiment": [experiment]} | ({"variant": [parse(f"variant={name}")]} if name else {})
            grids.append(
                chosen
                | axes_of(_inherited(typed), configs)
                | axes_of(params, configs)
                | axes_of(variants.get(name, []), configs)
                | typed
                | chosen
            )
    if sum(math.prod(map(len, grid.values())) for grid in grids) > MOST_JOBS:
        raise InputError(f"This sweep has more than {MOST_JOBS:,} jobs, which is the limit. Sweep fewer values.")
    swept = {key for grid in grids for key, values in grid.items() if len(values) > 1}
    swept |= {
        key for key in ("experiment", "variant") if len({grid[key][0].input_line for grid in grids if key in grid}) > 1
    }
    jobs: list[Job] = []
    problems: list[str] = []
    for grid in grids:
        for overrides in itertools.product(*grid.values()):
            try:
                values = {
                    override.key_or_group: _shown(override, grid)
                    for override in overrides
                    if override.key_or_group in swept
                }
                config = _with_inherited_features(configs.compose(list(overrides)), typed)
                jobs.append(Job(config, values, tuple(typed)))
            except InputError as error:
                problems += error.args
    if problems:
        raise InputError(*problems)
    return jobs


def _inherited(typed: Axes) -> list[str]:
    """`init_from=RUN` brings that run's encoder options along."""
    if not (sources := typed.get("init_from")):
        return []
    from gnnrun.store.folders import RunFolder  # Brings in pandas, which planning does not need otherwise.

    if "model" in typed or not (run := RunFolder(Path(absolute(sources[0].value())))).exists:
        return []
    return [f"{key}={as_typed(value)}" for key, value in run.result().config.architecture().items()]


def _with_inherited_features(config: "Config", typed: Axes) -> "Config":
    """The encoder of `init_from=RUN` must get its atoms' features as it learned them."""
    if not config.init_from or "atom_features" not in config.dataset.options or "dataset.atom_features" in typed:
        return config
    from gnnrun.store.folders import RunFolder  # Brings in pandas, which planning does not need otherwise.

    run = RunFolder(Path(config.init_from))
    inherited = run.result().config.dataset.options.get("atom_features") if run.exists else None
    return config.with_values({"dataset.atom_features": inherited}) if inherited else config


def axes_of(arguments: list[str], configs: Configs) -> Axes:
    axes: Axes = {}
    for argument in arguments:
        override = parse(argument, configs.loader)
        key = override.key_or_group
        if key in axes:
            raise InputError(f"{key} is given twice. To sweep it, write {key}=a,b.")
        if override.is_interval_sweep():
            raise InputError(
                f"{argument} is a range to search. Use `gnnrun tune`, or list the values, as in {key}=0.01,0.1."
            )
        axes[key] = _each_value(override) if override.is_sweep_override() else [override]
        values = [as_typed(single.value()) for single in axes[key]]
        if not values or len(set(values)) < len(values):
            raise InputError(f"{argument} {'repeats a value' if values else 'gives no values'}.")
    return axes


def _each_value(override: Override) -> list[Override]:
    values = list(itertools.islice(override.sweep_iterator(), MOST_JOBS + 1))
    return [
        replace(override, value_type=ValueType.ELEMENT, _value=value, input_line=f"{override.key_or_group}={value}")
        for value in values
    ]


def _shown(override: Override, grid: Axes) -> str:
    """A swept file is known by its name, where that tells it from the others."""
    key, value = override.key_or_group, as_typed(override.value())
    if key in PATHS and len({Path(str(other.value())).name for other in grid[key]}) == len(grid[key]):
        return Path(value).name
    return value
