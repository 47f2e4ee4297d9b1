"""The values of jobs, in a form in which they can be compared."""

import json
from typing import Any

from gnnrun.store.job import Job
from gnnrun.store.settings import training_options
from gnnrun.store.spelling import spell

ABSENT = "(absent)"


def comparable(value: Any) -> str:
    """Equal for 0 and 0.0, which mean the same."""
    is_whole_float = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return json.dumps(int(value) if is_whole_float else value, sort_keys=True)


def values_of(job: Job, keys: list[str]) -> dict[str, str]:
    """The job's `comparable` value of each key. That of a key of the user's own is in its overrides alone."""
    overrides = dict(line.lstrip("+").partition("=")[::2] for line in job.overrides)
    known = overrides | job.config.flatten()
    return {key: comparable(known[key]) if key in known else ABSENT for key in keys}


def identity(job: Job, axes: list[str]) -> str:
    """Equal for two jobs that train alike, unless the sweep parts them by one of its `axes`, such as `variant`."""
    on_axes = {key: value for key, value in job.config.flatten().items() if key in axes}
    options = training_options(job.config) | on_axes
    return spell({key: comparable(options[key]) for key in sorted(options)})
