"""Finding the options that follow a searched option or the seed. `gnnrun.store.followers` says how they are kept."""

from dataclasses import replace
from typing import Any

from gnnrun.cli.config.files.references import is_own, root_of
from gnnrun.cli.config.jobs import JobMaker
from gnnrun.errors import InputError, listing
from gnnrun.store.followers import Followers, filled, is_label, keys_in, may_follow, placeholder
from gnnrun.store.job import Job
from gnnrun.store.records import Space

Options = dict[str, Any]
THE_PROBLEM = ("dataset", "split", "split_seed", "task")
"""They keep the search's seed: on other data or another split, the items that chose a winner could be tested on."""


def base_jobs(maker: JobMaker, space: Space) -> list[Job]:
    """The jobs that trials are made from. Until a trial sets it, a searched option has its first value."""
    first = {key: axis.extremes[0] for key, axis in space.items()}
    jobs = maker.pinning(first).jobs()
    with_placeholders = _with_placeholders(maker, first)
    _require_same_as_composed(with_placeholders, maker, first, "seed", 1)
    for key, axis in space.items():
        for value in axis.extremes[1:]:
            _require_same_as_composed(with_placeholders, maker, first, key, value)
    bases = [_with_followers(job, options, first) for job, options in zip(jobs, with_placeholders, strict=True)]
    for key in space:
        if not any(base.options_set_by(key) for base in bases):
            raise InputError(f"{key} cannot be searched: no option of these jobs reads it. Give it one value.")
    return bases


def _with_placeholders(maker: JobMaker, first: Options) -> list[Options]:
    """A class keeps its name, since its signature tells how the other values are read."""
    pinned = {key: value if key.endswith("._target_") else placeholder(key) for key, value in first.items()}
    try:
        seeds = [job.config.seed for job in maker.pinning(pinned).jobs()]
        jobs = maker.pinning(pinned | {"seed": placeholder("seed")}).jobs()
    except InputError as error:
        sources = list(dict.fromkeys(keys_in(error))) or [*first, "seed"]
        raise _cannot_follow("an option", sources) from error
    if keys_in(seeds):
        raise _must_not_follow("seed", keys_in(seeds)[0])
    return [job.config.flatten() for job in jobs]


def _require_same_as_composed(
    with_placeholders: list[Options], maker: JobMaker, first: Options, source: str, value: Any
) -> None:
    """A resolver such as `oc.select` may look at a value, and then makes something else of its placeholder."""
    values = first | {"seed": 0} | {source: value}
    for options, job in zip(with_placeholders, maker.pinning(values).jobs(), strict=True):
        composed = job.config.flatten()
        for key in options.keys() | composed.keys():
            template = options.get(key)
            may_be_spelled_otherwise = key in values or (is_label(key) and keys_in(template))
            if not may_be_spelled_otherwise and str(filled(template, values)) != str(composed.get(key)):
                raise _cannot_follow(key, keys_in(template) or [*first, "seed"])


def _with_followers(job: Job, options: Options, first: Options) -> Job:
    sources = first | {"seed": job.config.seed}
    templates = {}
    for key, template in options.items():
        if key in sources:
            continue
        searched = [source for source in keys_in(template) if source != "seed"]
        if searched and (not may_follow(key) or root_of(key) in ("split", "split_seed") or key == "task.metric"):
            raise _must_not_follow(key, searched[0])
        if not may_follow(key) or root_of(key) in THE_PROBLEM:
            template = filled(template, {"seed": job.config.seed})
        if may_follow(key) and keys_in(template):
            templates[key] = template
    if not templates and not any(map(is_own, first)):
        return job
    return replace(job, followers=Followers(templates, sources))


def _cannot_follow(key: str, sources: list[str]) -> InputError:
    return InputError(
        f"In a search, {key} cannot be looked up or worked out from a value that changes ({listing(sources)}). An "
        "interpolation can only take such a value as it is, as ${lr} does. Name the searched option in each=, or set "
        "the values in variants."
    )


def _must_not_follow(key: str, source: str) -> InputError:
    return InputError(f"{key} follows {source}, and must be the same in all trials. Set it, or add each={source}.")
