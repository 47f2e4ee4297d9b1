"""Which jobs a sweep lacks, and the stored job that each is to be made from."""

import itertools
import json
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from gnnrun.errors import InputError
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.spelling import spell
from gnnrun.sweeps.extending.request import PICKS_FILES, Axes, Change, is_placing

ABSENT = "(absent)"


def wanted(templates: list[Job], axes: Axes, keys: list[str]) -> Iterator[tuple[Job, tuple[Change, ...]]]:
    """As in Hydra, the typed axes replace the sweep's own, and are combined with those that it keeps.

    Yields each combination that no template has, with the template that is most like it. `keys` are the axes that
    tell jobs apart.
    """
    families = defaultdict(list)
    for job in templates:
        families[spell({key: value for key, value in job.swept.items() if key not in keys})].append(job)
    require_few_jobs(len(families) * math.prod(map(len, axes.values())))

    # A template with the same config files is the nearest, whatever its other values.
    by_weight = sorted(keys, key=lambda key: (key not in PICKS_FILES, key == "seed"))
    for family in families.values():
        by_values = {tuple(values_of(job, by_weight).values()): job for job in family}
        by_setting = {values[:-1] if "seed" in keys else values: job for values, job in reversed(by_values.items())}
        for changes in itertools.product(*axes.values()):
            asked = {change.key: comparable(change.value) for change in changes}
            values = tuple(asked[key] for key in by_weight)
            if values not in by_values:
                nearest = max(reversed(by_setting), key=lambda known: _agreement(known, values))
                yield by_setting[nearest], changes


def values_of(job: Job, keys: list[str]) -> dict[str, str]:
    """The job's `comparable` value of each key. That of a config group of the user's own is in its overrides alone."""
    overrides = dict(line.lstrip("+").partition("=")[::2] for line in job.overrides)
    known = overrides | job.config.flatten()
    return {key: comparable(known[key]) if key in known else ABSENT for key in keys}


def comparable(value: Any) -> str:
    """Equal for 0 and 0.0, which mean the same."""
    is_whole_float = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return json.dumps(int(value) if is_whole_float else value, sort_keys=True)


def identity(job: Job, keys: list[str]) -> str:
    """Equal for two jobs that train the same model on the same data. A key among `keys` counts, whatever it is."""
    options = job.config.flatten()
    return spell({key: comparable(options[key]) for key in sorted(options) if key in keys or not is_placing(key)})


def require_few_jobs(count: int) -> None:
    if count > MOST_JOBS:
        raise InputError(f"The sweep would have more than {MOST_JOBS:,} jobs, which is the limit. Add fewer values.")


def _agreement(known: tuple[str, ...], values: tuple[str, ...]) -> list[bool]:
    return [ours == theirs for ours, theirs in zip(known, values, strict=False)]
