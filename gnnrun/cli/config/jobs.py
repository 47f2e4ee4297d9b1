"""Spelling grids out as jobs."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from gnnrun.cli.config.composing import compose_config, draft_config
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.grids import Grid, Selection, compose_files, require_few_jobs
from gnnrun.cli.config.inheriting import with_atom_features
from gnnrun.cli.config.marks import Marks
from gnnrun.cli.config.overrides import Argument, Assignment, Axis, read_axis
from gnnrun.errors import InputError
from gnnrun.store.job import Job
from gnnrun.store.spelling import as_override, as_typed

Axes = dict[str, Axis]
NAMING = ("experiment", "variant")
"""The keys that name a grid."""


class JobMaker:
    """Makes the jobs of grids whose keys have been checked. `selected` has the files and classes that they pick."""

    def __init__(self, typed: Grid, grids: list[Grid], selected: list[Selection], configs: Configs) -> None:
        self.typed = typed
        self._grids = grids
        self._configs = configs
        self._marks = Marks(lambda: configs.code)
        self._drafts = [draft_config(selection.composition, selection.assignments) for selection in selected]

    def quote(self, argument: Argument) -> Argument:
        """The argument with quotes around its value, if the option is a path or a name."""
        return self._marks.quote(argument, self._drafts)

    def jobs(self) -> list[Job]:
        axes_by_grid = [self._read_axes(grid) for grid in self._grids]
        require_few_jobs(axes.values() for axes in axes_by_grid)
        swept_keys = _swept_keys(axes_by_grid)
        if "output_dir" in swept_keys:
            raise InputError("output_dir cannot be swept: it holds for the whole sweep.")
        jobs = []
        problems: list[str] = []
        for axes in axes_by_grid:
            for assignments in itertools.product(*axes.values()):
                try:
                    jobs.append(self._job(assignments, axes, swept_keys))
                except InputError as error:
                    problems.extend(error.args)
        if problems:
            raise InputError(*problems)
        return jobs

    def _read_axes(self, grid: Grid) -> Axes:
        return {key: read_axis(self.quote(argument), self._configs.choices) for key, argument in grid.items()}

    def _job(self, assignments: Sequence[Assignment], axes: Axes, swept_keys: set[str]) -> Job:
        config = compose_config(compose_files(assignments, self._configs), assignments)
        paths = self._marks.absolute_paths(config.flatten(), config)
        config = config.with_values(paths)
        if "dataset.atom_features" not in self.typed:
            config = with_atom_features(config)
        swept = {}
        for assignment in assignments:
            key = assignment.key
            if key in swept_keys:
                swept[key] = _short_path(assignment, axes[key]) if key in paths else as_typed(assignment.value)
        return Job(config, swept, tuple(self.typed), self._overrides(assignments, axes))

    def _overrides(self, assignments: Sequence[Assignment], axes: Axes) -> tuple[str, ...]:
        """What was typed, and this job's value of each axis. The name of a variant stands for its lines."""
        lines = []
        for assignment in assignments:
            key = assignment.key
            typed = self.typed.get(key)
            if typed is not None and len(axes[key]) == 1 and key not in NAMING:
                lines.append(typed.line)
            elif typed is not None or len(axes[key]) > 1 or (key in NAMING and assignment.value is not None):
                prefix = "" if typed is None else typed.prefix
                lines.append(f"{prefix}{key}={as_override(assignment.value)}")
        return tuple(lines)


def _swept_keys(axes_by_grid: list[Axes]) -> set[str]:
    """The keys that tell jobs apart. What a variant sets is not among them, since the variant's name stands for it."""
    swept: set[str] = set()
    for axes in axes_by_grid:
        swept.update(key for key, axis in axes.items() if len(axis) > 1)
    for key in NAMING:
        names = {axes[key][0].value for axes in axes_by_grid if key in axes}
        if len(names) > 1:
            swept.add(key)
    return swept


def _short_path(assignment: Assignment, axis: Axis) -> str:
    """A swept file is known by its name, where that tells it from the others."""
    path = as_typed(assignment.value)
    names = {Path(as_typed(other.value)).name for other in axis}
    return Path(path).name if len(names) == len(axis) else path
