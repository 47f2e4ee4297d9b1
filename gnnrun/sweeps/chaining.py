"""Runs that start from another run of the same sweep."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.runs.pretrained import require_same_encoder
from gnnrun.store.folders import Planned
from gnnrun.store.spelling import IN_SWEEP

Keys = tuple[str, ...]


def with_sources(plan: list[Planned]) -> list[Planned]:
    """Turns each `init_from=variant:NAME` into the folder that that run will have."""

    @functools.cache
    def positions(variant: str, keys: Keys) -> dict[Keys, dict[Keys, int]]:
        """The variant's first run, by which of `keys` it sweeps and by its values of those."""
        found: dict[Keys, dict[Keys, int]] = {}
        for position, source in enumerate(plan):
            if source.job.config.variant == variant:
                shared = tuple(key for key in keys if key in source.job.swept and key != "variant")
                found.setdefault(shared, {}).setdefault(_values(source, shared), position)
        return found

    linked = list(plan)
    for position, item in enumerate(plan):
        named = item.job.config.init_from or ""
        if not named.startswith(IN_SWEEP):
            continue
        variant = named.removeprefix(IN_SWEEP)
        candidates = positions(variant, tuple(item.job.swept)).items()
        source = min((runs.get(_values(item, keys), position) for keys, runs in candidates), default=position)
        if source >= position:
            raise InputError(
                f"init_from={named} needs the variant {variant} earlier in the same sweep. Add it to variant=."
            )
        require_same_encoder(plan[source].job.config, item.job.config)
        linked[position] = _starting_from(item, plan[source])
    return linked


def following_moves(plan: list[Planned]) -> list[Planned]:
    """The outputs folder may have moved since the sweep began."""
    by_name = {item.run.path.name: item for item in plan}
    sources = (by_name.get(_source_name(item)) for item in plan)
    return [_starting_from(item, source) if source else item for item, source in zip(plan, sources, strict=True)]


def waves(plan: list[Planned], left: list[int]) -> Iterator[list[int]]:
    """`left` in groups, so that no run starts beside the one that it starts from."""
    while left:
        waiting = {plan[index].run.path.name for index in left}
        wave = [index for index in left if _source_name(plan[index]) not in waiting] or left
        yield wave
        left = sorted(set(left) - set(wave))


def _values(item: Planned, keys: Keys) -> Keys:
    return tuple(item.job.swept[key] for key in keys)


def _source_name(item: Planned) -> str:
    return Path(item.job.config.init_from or "").name


def _starting_from(item: Planned, source: Planned) -> Planned:
    return replace(item, job=replace(item.job, config=item.job.config.with_values({"init_from": str(source.run.path)})))
