"""Runs that start from the encoder of another run of the same sweep: `init_from=variant:NAME`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.runs.pretrained import require_same_encoder
from gnnrun.store.folders import Planned
from gnnrun.store.job import Job
from gnnrun.store.spelling import IN_SWEEP

Keys = tuple[str, ...]
Values = tuple[str, ...]
FirstRuns = dict[Keys, dict[Values, int]]
"""Positions in a plan, by the swept keys on which runs are matched and by their values of those keys."""


def with_sources(plan: list[Planned]) -> list[Planned]:
    """Turn each `init_from=variant:NAME` into the folder that that run will have."""
    finder = _SourceFinder([planned.job for planned in plan])
    linked = []
    for position, planned in enumerate(plan):
        init_from = planned.job.config.init_from
        if init_from is None or not init_from.startswith(IN_SWEEP):
            linked.append(planned)
            continue
        variant = init_from.removeprefix(IN_SWEEP)
        source = finder.find(variant, planned.job)
        if source is None or source >= position:
            raise InputError(
                f"init_from={init_from} needs the variant {variant} earlier in the same sweep. Add it to variant=."
            )
        require_same_encoder(plan[source].job.config, planned.job.config)
        linked.append(_starting_from(planned, plan[source]))
    return linked


def following_moves(plan: list[Planned]) -> list[Planned]:
    """Point each run to where its source is now, since the outputs folder may have moved."""
    by_name: dict[str | None, Planned] = {planned.run.path.name: planned for planned in plan}
    moved = []
    for planned in plan:
        source = by_name.get(_source_name(planned))
        moved.append(planned if source is None else _starting_from(planned, source))
    return moved


def waves(plan: list[Planned], indices: list[int]) -> Iterator[list[int]]:
    """The runs at `indices` in groups, so that each comes in a later group than the run that it starts from."""
    left = indices
    while left:
        names_left = {plan[index].run.path.name for index in left}
        ready = [index for index in left if _source_name(plan[index]) not in names_left]
        if not ready:  # Only an edited sweep.json has a circle. Its runs fail, each with its reason.
            yield left
            return
        yield ready
        left = [index for index in left if _source_name(plan[index]) in names_left]


class _SourceFinder:
    """Finds the first job of a variant that agrees with another job on every key that both sweep, such as the seed.

    It looks jobs up by their values, since comparing all pairs would take minutes in a large sweep.
    """

    def __init__(self, jobs: list[Job]) -> None:
        self._jobs = jobs
        self._indexes: dict[tuple[str, Keys], FirstRuns] = {}

    def find(self, variant: str, job: Job) -> int | None:
        keys = tuple(key for key in job.swept if key != "variant")
        if (variant, keys) not in self._indexes:
            self._indexes[variant, keys] = self._index(variant, keys)
        matches = []
        for shared_keys, positions in self._indexes[variant, keys].items():
            values = _values(job, shared_keys)
            if values in positions:
                matches.append(positions[values])
        return min(matches, default=None)

    def _index(self, variant: str, keys: Keys) -> FirstRuns:
        first_runs: FirstRuns = {}
        for position, job in enumerate(self._jobs):
            if job.config.variant == variant:
                shared_keys = tuple(key for key in keys if key in job.swept)
                positions = first_runs.setdefault(shared_keys, {})
                positions.setdefault(_values(job, shared_keys), position)
        return first_runs


def _values(job: Job, keys: Keys) -> Values:
    return tuple(job.swept[key] for key in keys)


def _source_name(planned: Planned) -> str | None:
    init_from = planned.job.config.init_from
    return None if init_from is None else Path(init_from).name


def _starting_from(planned: Planned, source: Planned) -> Planned:
    config = planned.job.config.with_values({"init_from": str(source.run.path)})
    return replace(planned, job=replace(planned.job, config=config))
