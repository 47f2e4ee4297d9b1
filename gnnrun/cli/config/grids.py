"""Merging the command line with its experiment, and finding the config files that the result picks."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gnnrun.cli.config.configs import ALL_GROUPS, Composition, Configs
from gnnrun.cli.config.overrides import Argument, Assignment, Axis, by_key, read_axis
from gnnrun.errors import InputError, suggest
from gnnrun.store.job import MOST_JOBS
from gnnrun.store.spelling import as_typed

Grid = dict[str, Argument]
"""An argument for each key. Its jobs are all combinations of their values."""


class Selection(NamedTuple):
    """One combination of the config files and the classes that a grid picks."""

    composition: Composition
    assignments: Sequence[Assignment]


def make_grids(typed: Grid, configs: Configs) -> list[Grid]:
    """A grid for each variant of each experiment.

    Later sources win, key by key: the run of `init_from`, the experiment's axes, its variant, the command line.
    """
    inherited = by_key(_inherited(typed))
    grids = []
    for experiment in read_axis(typed.get("experiment", Argument.read("experiment=null")), configs.choices):
        composition = compose_files([experiment], configs)
        for variant in _variants(typed, composition):
            names = [f"experiment={as_typed(experiment.value)}"]
            variant_lines = []
            if variant is not None:
                names.append(f"variant={variant}")
                variant_lines = composition.variants[variant]
            # The names come first in the grid's order, and they replace a typed list of experiments or variants.
            grid = by_key(names)
            for source in (inherited, by_key(composition.sweep), by_key(variant_lines), typed, by_key(names)):
                grid.update(source)
            grids.append(grid)
    return grids


def selections(grid: Grid, configs: Configs) -> Iterator[Selection]:
    picking = [argument for key, argument in grid.items() if key in ALL_GROUPS or key.endswith("._target_")]
    axes = [read_axis(argument, configs.choices) for argument in picking]
    require_few_jobs([axes])
    for assignments in itertools.product(*axes):
        yield Selection(compose_files(assignments, configs), assignments)


def compose_files(assignments: Iterable[Assignment], configs: Configs) -> Composition:
    chosen = {item.key: as_typed(item.value) for item in assignments if item.key in ALL_GROUPS}
    if chosen.get("experiment") == "null":
        del chosen["experiment"]
    return configs.compose(chosen)


def require_few_jobs(axes_by_grid: Iterable[Iterable[Axis]]) -> None:
    num_jobs = sum(math.prod(len(axis) for axis in axes) for axes in axes_by_grid)
    if num_jobs > MOST_JOBS:
        raise InputError(f"This sweep has more than {MOST_JOBS:,} jobs, which is the limit. Sweep fewer values.")


def _variants(typed: Grid, composition: Composition) -> Sequence[str | None]:
    """Those that were asked for, or else all. An experiment without variants has one grid, whose variant is None."""
    known = list(composition.variants)
    if "variant" not in typed:
        return known if known else [None]
    asked = [str(assignment.value) for assignment in read_axis(typed["variant"])]
    for name in asked:
        if name not in known:
            raise InputError(f"The experiment has no variant {name}. {suggest(name, known)}")
    return asked


def _inherited(typed: Grid) -> list[str]:
    if "init_from" not in typed or "model" in typed:
        return []
    from gnnrun.cli.config.inheriting import encoder_options  # Brings in pydantic.

    return encoder_options(typed["init_from"])
