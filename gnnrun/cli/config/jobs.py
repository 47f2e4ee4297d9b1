"""Spelling grids out as jobs."""

import copy
import itertools
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gnnrun.cli.config.clicks import NO_RATINGS, composed_for_clicks, lacks_ratings
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import Composition
from gnnrun.cli.config.grids import Grid, Selection, compose_files, require_few_jobs
from gnnrun.cli.config.in_time import Timing, composed_in_time, may_have_times, timing_of
from gnnrun.cli.config.keys import key_problems
from gnnrun.cli.config.marks import KnownMarks, Marks, absolute_path
from gnnrun.cli.config.overrides import Argument, Assignment, Axis, read_axis
from gnnrun.cli.config.resolving import Place
from gnnrun.cli.config.values.composing import Values
from gnnrun.cli.config.values.inheriting import source_of, with_atom_features
from gnnrun.errors import InputError
from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.settings import NAMING
from gnnrun.store.spelling import IN_MLFLOW, as_override, as_typed, escaped

Axes = dict[str, Axis]
PAIR = re.compile(r"([\w.]+)=(.+?)(?= [\w.]+=|$)")


class JobMaker:
    """Makes the jobs of grids whose keys have been checked. `selected` has the files and classes that they pick."""

    def __init__(
        self, typed: Grid, grids: list[Grid], selected: list[Selection], configs: Configs, marks: Marks | None
    ) -> None:
        self.grids = grids
        self._typed = typed
        self._pinned: dict[str, Any] = {}
        self._configs = configs
        self._timings: dict[str, Timing] = {}
        self._lacks_ratings: dict[str, bool] = {}
        self._drafts = [Values(*selection, Place(), configs).draft() for selection in selected]
        are_known = all(draft.names_only_built_in_classes for draft in self._drafts)
        self._marks = marks or (KnownMarks() if are_known else Marks(lambda: configs.code))

    def quote(self, argument: Argument) -> Argument:
        """The argument with quotes around its value, if the option is a path or a name."""
        return self._marks.quote(argument, self._drafts)

    def is_path(self, key: str) -> bool:
        return self._marks.is_path(key, self._drafts)

    def pinning(self, values: dict[str, Any]) -> "JobMaker":
        """A copy in whose jobs these keys have these final values, as if they had been typed."""
        maker = copy.copy(self)
        maker._pinned = values
        return maker

    def jobs(self) -> list[Job]:
        axes_by_grid = [self._read_axes(grid) for grid in self.grids]
        num_jobs = require_few_jobs(axes.values() for axes in axes_by_grid)
        swept_keys = _swept_keys(axes_by_grid)
        _require_sweepable(swept_keys)
        jobs: list[Job] = []
        problems: list[str] = []
        for grid, axes in zip(self.grids, axes_by_grid, strict=True):
            for assignments in itertools.product(*axes.values()):
                place = Place(len(jobs), num_jobs, self._overrides(assignments, axes, grid))
                try:
                    jobs.append(self._job(assignments, place, grid, axes, swept_keys))
                except InputError as error:
                    problems.extend(error.args)
        if problems:
            raise InputError(*problems)
        if len({job.config.output_dir for job in jobs}) > 1:
            raise InputError(
                "output_dir differs between jobs, and holds for the whole sweep. Each run has a folder in it."
            )
        return jobs

    def _read_axes(self, grid: Grid) -> Axes:
        axes = {}
        for key in grid | self._pinned:
            if key in self._pinned:
                axes[key] = [Assignment(key, escaped(self._pinned[key]), adds=key in grid and grid[key].adds)]
            else:
                axes[key] = read_axis(self.quote(grid[key]), self._configs.choices)
        return axes

    def _job(
        self, assignments: Sequence[Assignment], place: Place, grid: Grid, axes: Axes, swept_keys: set[str]
    ) -> Job:
        composition = compose_files(assignments, self._configs)
        _require_mode(composition, place.num_jobs)
        if may_have_times(composition):
            composition, found = self._as_the_data_needs(composition, assignments, place, grid)
            values, config, paths = self._config(composition, assignments, place)
            config = config.with_values(found)
        else:
            values, config, paths = self._config(composition, assignments, place)

        typed = self._typed_keys(values)
        if "dataset.atom_features" not in typed:
            config = with_atom_features(config)
        if self._configs.primary is not None and "mlflow.run_name" not in typed:
            config = self._configs.primary.without_stale_name(config)
        swept: dict[str, str] = {}
        for assignment in assignments:
            key = assignment.key
            if key in swept_keys:
                swept |= _labels(assignment, axes[key], is_path=key in paths)
        return Job(config, swept, typed, tuple(place.overrides))

    def _config(
        self, composition: Composition, assignments: Sequence[Assignment], place: Place
    ) -> tuple[Values, Config, dict[str, Any]]:
        """Also the values that it was made of, and those of its options that are paths."""
        values = self._values(composition, assignments, place)
        config = values.config()
        if isinstance(config.init_from, str) and config.init_from.startswith(IN_MLFLOW):
            config = config.with_values({"init_from": source_of(values, self._configs)})
        paths = self._marks.absolute_paths(config.flatten(), config, values.origins)
        return values, config.with_values(paths), paths

    def _values(self, composition: Composition, assignments: Sequence[Assignment], place: Place) -> Values:
        as_text = self._marks.texts_in_files(composition, self._drafts)
        return Values(composition, [*as_text, *assignments], place, self._configs)

    def _as_the_data_needs(
        self, composition: Composition, assignments: Sequence[Assignment], place: Place, grid: Grid
    ) -> tuple[Composition, dict[str, Any]]:
        """The composition for data with or without times and ratings, and the options that say what was found."""
        values = self._values(composition, assignments, place)
        values.settle_folders()
        options = values.value_of("dataset")
        of_dataset = {f"dataset.{name}": value for name, value in options.items()}
        for key, path in self._marks.absolute_paths(of_dataset, values.draft(), values.origins).items():
            options[key.removeprefix("dataset.")] = path
        question = json.dumps([composition.choices["task"], options], sort_keys=True)
        if question not in self._timings:
            self._refuse_bad_root_options(values)
            self._timings[question] = timing_of(composition.choices["task"], options)
            self._lacks_ratings[question] = lacks_ratings(options)
        timing = self._timings[question]
        found = dict(timing.found)
        if self._lacks_ratings[question]:
            composition = composed_for_clicks(composition, assignments, self._configs)
            found["rating"] = NO_RATINGS
        if timing.has_times:
            composition = composed_in_time(composition, assignments, self._configs)
        problems = key_problems(grid.values(), composition, self._configs)
        if problems:
            raise InputError(*problems, *timing.explanation(options))
        return composition, {f"dataset.{option}": column for option, column in found.items()}

    def _refuse_bad_root_options(self, values: Values) -> None:
        """Before any file is read, which takes slow imports."""
        from gnnrun.runs.options.root_options import problems_with_built_in_classes

        try:
            config = values.config()
        except InputError:  # It may have options of the task's other form.
            return
        problems = problems_with_built_in_classes(config)
        if problems:
            raise InputError(*problems)

    def _typed_keys(self, values: Values) -> tuple[str, ...]:
        in_primary = [key for key, origin in values.origins.items() if origin is not None and origin.counts_as_typed]
        return tuple(dict.fromkeys([*self._typed, *in_primary]))

    def _overrides(self, assignments: Sequence[Assignment], axes: Axes, grid: Grid) -> list[str]:
        """What was typed, and this job's value of each axis. The name of a variant stands for its lines."""
        lines = []
        for assignment in assignments:
            key = assignment.key
            if key in NAMING or key in self._pinned or len(axes[key]) > 1:
                lines.append(f"{'+' if assignment.adds else ''}{key}={as_override(self._as_if_typed(assignment))}")
            elif key in self._typed:
                lines.append(grid[key].line)
        return lines

    def _as_if_typed(self, assignment: Assignment) -> object:
        """A relative path means another file on the command line than in a config file."""
        value = assignment.value
        is_a_path = isinstance(value, str) and self.is_path(assignment.key)
        if is_a_path and assignment.origin is not None and "${" not in value:
            return escaped(absolute_path(value, assignment.origin))
        return value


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


def _require_sweepable(keys: set[str]) -> None:
    if "output_dir" in keys:
        raise InputError("output_dir cannot be swept: it holds for the whole sweep.")
    for key in keys:
        if key.startswith("mlflow."):
            raise InputError(f"{key} cannot be swept: the runs would be the same. It may name an option, as ${{seed}}.")


def _require_mode(composition: Composition, num_jobs: int) -> None:
    mode = composition.session.get("hydra.mode")
    if mode is not None and str(mode.value).upper() == "RUN" and num_jobs > 1:
        raise mode.refusal(f"hydra.mode=RUN asks for one run, and the axes make {num_jobs:,}. Leave it out.")


def _labels(assignment: Assignment, axis: Axis, is_path: bool) -> dict[str, str]:
    """What tables show for a swept value. A variant called `model=gcn dataset=cora` stands for those two."""
    text = _short_path(assignment, axis) if is_path else as_typed(assignment.value)
    if assignment.key == "variant" and PAIR.fullmatch(text.partition(" ")[0]):
        return dict(PAIR.findall(text))
    return {assignment.key: text}


def _short_path(assignment: Assignment, axis: Axis) -> str:
    """A swept file is known by its name, where that tells it from the others."""
    path = as_typed(assignment.value)
    names = {Path(as_typed(other.value)).name for other in axis}
    return Path(path).name if len(names) == len(axis) else path
