"""Which combinations of values a sweep lacks, and the stored job that each is to be made from."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator

from gnnrun.errors import InputError
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.spelling import spell
from gnnrun.sweeps.extending.request import PICKS_FILES, Axes, Change
from gnnrun.sweeps.extending.values import comparable, values_of

Point = tuple[str, ...]
"""A `comparable` value for each typed axis."""


def missing_combinations(templates: list[Job], typed: Axes, axes: list[str]) -> Iterator[tuple[Job, list[Change]]]:
    """Each combination of the `typed` values that the sweep lacks, with the template that is nearest to it.

    As in Hydra, the typed `axes` replace the sweep's own, and are combined with those that it keeps.
    """
    groups = _group_by_kept_axes(templates, axes)
    num_combinations = math.prod(len(changes) for changes in typed.values())
    require_few_jobs(len(groups) * num_combinations)

    axes = sorted(axes, key=_rank)
    for group in groups:
        present = {_point_of(job, axes) for job in group}
        candidates = _one_for_each_setting(group, axes)
        for changes in itertools.product(*typed.values()):
            asked = {change.key: change.value for change in changes}
            point = tuple(comparable(asked[key]) for key in axes)
            if point not in present:
                yield _nearest(candidates, point), list(changes)


def require_few_jobs(count: int) -> None:
    if count > MOST_JOBS:
        raise InputError(f"The sweep would have more than {MOST_JOBS:,} jobs, which is the limit. Add fewer values.")


def _group_by_kept_axes(jobs: list[Job], typed_axes: list[str]) -> list[list[Job]]:
    groups = defaultdict(list)
    for job in jobs:
        kept = {key: value for key, value in job.swept.items() if key not in typed_axes}
        groups[spell(kept)].append(job)
    return list(groups.values())


def _rank(axis: str) -> int:
    """Sharing the config files makes a template nearest, whatever its other values. Sharing the seed counts least."""
    if axis in PICKS_FILES:
        return 0
    return 2 if axis == "seed" else 1


def _point_of(job: Job, axes: list[str]) -> Point:
    return tuple(values_of(job, axes).values())


def _one_for_each_setting(jobs: list[Job], axes: list[str]) -> dict[Point, Job]:
    """The first seed stands for the others, so that many seeds do not slow the search for the nearest."""
    without_seed = [axis for axis in axes if axis != "seed"]
    firsts: dict[Point, Job] = {}
    for job in jobs:
        firsts.setdefault(_point_of(job, without_seed), job)
    return firsts


def _nearest(candidates: dict[Point, Job], point: Point) -> Job:
    """Agreeing on an earlier axis outweighs all later ones. Of equally near jobs, the first wins."""

    def agreement(candidate: Point) -> list[bool]:
        return [ours == theirs for ours, theirs in zip(candidate, point, strict=False)]

    return candidates[max(candidates, key=agreement)]
