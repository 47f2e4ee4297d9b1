"""Reading the command line of `gnnrun tune`: which options are searched, and in what space."""

from dataclasses import replace
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import IntervalSweep

from gnnrun.cli.config.configs import ALL_GROUPS, Configs
from gnnrun.cli.config.overrides import Argument, read_axis
from gnnrun.cli.config.planning import check_keys, plan_jobs
from gnnrun.errors import InputError
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.spelling import as_typed

if TYPE_CHECKING:
    from gnnrun.store.records import Choices, Interval, Space
    from gnnrun.sweeps.search.search import SearchRequest

DEFAULT_TRIALS = 20
DEFAULT_RERUNS = 5
NOT_SEARCHED = (
    "seed",
    "split_seed",
    "split",
    "dataset",
    "task",
    "experiment",
    "variant",
    "task.metric",
    "output_dir",
    "data_dir",
    "device",
)


def plan_search(lines: list[str], configs: Configs, command: str) -> "SearchRequest":
    arguments = [Argument.read(line) for line in lines]
    trials = _count(arguments, "trials", DEFAULT_TRIALS, least=1)
    reruns = _count(arguments, "reruns", DEFAULT_RERUNS, least=2)
    options = [argument.line for argument in arguments if argument.key not in ("trials", "reruns")]
    fixed, space = _split_off_space(options, configs)
    bases = _bases(plan_jobs(fixed, configs))
    if not space and len(bases) < 2:
        raise InputError(
            "There is nothing to search. Give a space, such as hidden=16,64 or 'lr=tag(log,interval(1e-3,1e-1))'."
        )
    from gnnrun.sweeps.search.search import SearchRequest  # Brings in torch.

    return SearchRequest(bases, space, trials, reruns, command)


def _count(arguments: list[Argument], key: str, default: int, least: int) -> int:
    count = default
    for argument in arguments:
        if argument.key != key:
            continue
        if not (argument.text.isdecimal() and least <= int(argument.text) <= MOST_JOBS):
            raise InputError(f"{argument.line} must be a whole number from {least} to {MOST_JOBS:,}.")
        count = int(argument.text)
    return count


def _split_off_space(options: list[str], configs: Configs) -> tuple[list[str], "Space"]:
    """The options for the base jobs, and the space. Until a trial sets it, a searched option has its first value."""
    maker = check_keys(options, configs)
    fixed = []
    space: Space = {}
    for key, typed in maker.typed.items():
        argument = maker.quote(typed)
        is_searched = argument.parse().is_sweep_override()
        if is_searched and (key in NOT_SEARCHED or key.startswith("split.")):
            raise InputError(
                f"{key} cannot be searched: scores are comparable only on one data set, task and split. Give it one "
                "value."
            )
        if is_searched and key not in ALL_GROUPS:
            space[key] = _axis(argument)
            fixed.append(f"{argument.prefix}{key}={as_typed(space[key].extremes[0])}")
        else:
            fixed.append(argument.line)
    return fixed, space


def _axis(argument: Argument) -> "Choices | Interval":
    from gnnrun.store.records import Choices, Interval  # Brings in pydantic, for which a typo should not wait.

    sweep = argument.parse().value()
    if not isinstance(sweep, IntervalSweep):
        return Choices(choices=[assignment.value for assignment in read_axis(argument)])
    assert sweep.start is not None and sweep.end is not None  # Hydra's grammar asks for both.
    log = "log" in sweep.tags
    has_other_tags = not sweep.tags.issubset({"log"})
    if has_other_tags or not sweep.start < sweep.end or (log and sweep.start <= 0):
        raise InputError(
            f"{argument.line}: an interval runs from low to high, and its only tag is log, which needs low above 0."
        )
    return Interval(low=sweep.start, high=sweep.end, log=log)


def _bases(jobs: list[Job]) -> list[Job]:
    """A job for each combination of the typed config files.

    An experiment's own sweep gives way to the search: of each of its axes, only the first value stays.
    """
    first = jobs[0]
    typed_keys = [key for key in first.swept if key in first.typed]
    experiments_keys = [key for key in first.swept if key not in first.typed]
    bases = []
    for job in jobs:
        if all(job.swept.get(key) == first.swept[key] for key in experiments_keys):
            bases.append(replace(job, swept={key: job.swept[key] for key in typed_keys}))
    return bases
