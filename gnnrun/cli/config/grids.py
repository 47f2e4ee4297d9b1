"""Merging the command line with the files' axes and variants, and finding the config files that the result picks."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import Composition
from gnnrun.cli.config.files.references import overlaps, secret_keys
from gnnrun.cli.config.files.sweeping import axis_of
from gnnrun.cli.config.overrides import Argument, Assignment, Axis, by_key, read_axis
from gnnrun.errors import InputError, suggest
from gnnrun.store.job import MOST_JOBS
from gnnrun.store.spelling import as_override, as_typed

Grid = dict[str, Argument]
"""An argument for each key. Its jobs are all combinations of their values."""


class Selection(NamedTuple):
    """One combination of the config files and the classes that a grid picks."""

    composition: Composition
    assignments: Sequence[Assignment]


def make_grids(typed: Grid, configs: Configs) -> list[Grid]:
    """A grid for each variant of each experiment.

    Later sources win, key by key: the run of `init_from`, the files' axes, the variant, the command line.
    """
    grids = []
    for names, composition in _experiments(typed, configs):
        inherited = by_key(_inherited(typed, composition, configs))
        for variant in _variants(typed, composition):
            naming = by_key(names if variant is None else [*names, f"variant={as_override(variant)}"])
            variant_lines = by_key([] if variant is None else composition.variants[variant])
            # The names come first in the grid's order, and they replace a typed list of experiments or variants.
            grid = naming | inherited | composition.axes | variant_lines | typed | naming
            grids.append(_with_secrets_hidden(grid, composition))
    return grids


def selections(grid: Grid, configs: Configs) -> Iterator[Selection]:
    picking = [argument for key, argument in grid.items() if configs.is_group(key) or key.endswith("._target_")]
    axes = [read_axis(argument, configs.choices) for argument in picking]
    require_few_jobs([axes])
    for assignments in itertools.product(*axes):
        yield Selection(compose_files(assignments, configs), assignments)


def compose_files(assignments: Iterable[Assignment], configs: Configs) -> Composition:
    return configs.compose(chosen_files(assignments, configs))


def chosen_files(assignments: Iterable[Assignment], configs: Configs) -> dict[str, str]:
    return {item.key: as_typed(item.value) for item in assignments if configs.is_group(item.key)}


def require_few_jobs(axes_by_grid: Iterable[Iterable[Axis]]) -> int:
    """Returns their number."""
    num_jobs = sum(math.prod(len(axis) for axis in axes) for axes in axes_by_grid)
    if num_jobs > MOST_JOBS:
        raise InputError(f"This sweep has more than {MOST_JOBS:,} jobs, which is the limit. Sweep fewer values.")
    return num_jobs


def _with_secrets_hidden(grid: Grid, composition: Composition) -> Grid:
    secrets = secret_keys(composition, grid.values())
    hidden = [key for key in grid if any(overlaps(key, secret) for secret in secrets)]
    return grid | {key: grid[key].hidden() for key in hidden}


def _experiments(typed: Grid, configs: Configs) -> Iterator[tuple[list[str], Composition]]:
    """The line that names each experiment, if any does, and what it and the other fixed choices compose to."""
    choosing = [argument for key, argument in typed.items() if key != "experiment" and configs.is_group(key)]
    axes = [read_axis(argument, configs.choices) for argument in choosing]
    fixed = [axis[0] for axis in axes if len(axis) == 1]
    asked = typed.get("experiment") or compose_files(fixed, configs).axes.get("experiment")
    if asked is None:
        yield [], compose_files(fixed, configs)
        return
    for experiment in read_axis(asked, configs.choices):
        yield [f"experiment={as_override(experiment.value)}"], compose_files([*fixed, experiment], configs)


def _variants(typed: Grid, composition: Composition) -> Sequence[str | None]:
    """Those that were asked for, or else all. Without variants there is one grid, whose variant is None."""
    known = list(composition.variants)
    argument = typed.get("variant") or composition.axes.get("variant")
    in_file = composition.origins.get("variant")
    if argument is None and in_file is not None and in_file.value is not None and (known or in_file.counts_as_typed):
        argument = axis_of(in_file)
    if argument is None:
        return known if known else [None]
    asked = [str(assignment.value) for assignment in read_axis(argument)]
    for name in asked:
        if name not in known:
            raise argument.refusal(f"The experiment has no variant {name}. {suggest(name, known)}")
    return asked


def _inherited(typed: Grid, composition: Composition, configs: Configs) -> list[str]:
    """Unless the user has chosen a model, it is that of the run in `init_from`."""
    in_files = {*composition.origins, *composition.axes} if configs.primary is not None else set()
    if "init_from" not in {*typed, *in_files} or "model" in {*typed, *in_files}:
        return []
    from gnnrun.cli.config.values.inheriting import encoder_options  # Brings in pydantic.

    options = encoder_options(composition.axes | typed, composition, configs)
    if "transform" in {*typed, *in_files}:  # Its options would not suit the user's choice.
        options = {key: value for key, value in options.items() if key.partition(".")[0] != "transform"}
    lines = []
    for key, value in options.items():
        if not composition.is_set_by_primary(key):
            plus = "++" if ".args." in key else ""  # No config file lists those.
            lines.append(f"{plus}{key}={as_override(value)}")
    return lines
