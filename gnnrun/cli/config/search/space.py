"""Reading the command line of `gnnrun tune`: which options are searched, and in what space."""

from dataclasses import replace
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import IntervalSweep

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.overrides import Argument, read_axis
from gnnrun.cli.config.planning import check_keys, plan_jobs
from gnnrun.errors import InputError, suggest
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.settings import affects_scores
from gnnrun.store.spelling import as_override

if TYPE_CHECKING:
    from gnnrun.store.records import Choices, Interval, Space
    from gnnrun.sweeps.search.request import SearchRequest

DEFAULT_TRIALS = 20
DEFAULT_RERUNS = 5
OWN_KEYS = ("trials", "reruns", "each")
ALWAYS_APART = ("dataset", "split.fold")
"""Several values of these part a search into cells, whether or not `each` names them."""
ONLY_APART = ("split_seed", "split", "task", "experiment", "variant", "task.metric")
"""Their values cannot compete, nor can those of the split's options."""


def plan_search(lines: list[str], configs: Configs, command: str) -> "SearchRequest":
    arguments = [Argument.read(line) for line in lines]
    trials = _count(arguments, "trials", DEFAULT_TRIALS, least=1)
    reruns = _count(arguments, "reruns", DEFAULT_RERUNS, least=2)
    named = _each(arguments)
    options = [argument.line for argument in arguments if argument.key not in OWN_KEYS]
    fixed, space = _split_off_space(options, named, configs)
    jobs = plan_jobs(fixed, configs)
    _require_known(named, jobs)
    bases = _bases(jobs, named)
    swept = dict.fromkeys(key for base in bases for key in base.swept)
    each = tuple(key for key in swept if key in (*named, *ALWAYS_APART))
    if not space and len(each) == len(swept):
        raise InputError(
            "There is nothing to search. Give a space, such as hidden=16,64 or 'lr=tag(log,interval(1e-3,1e-1))'."
        )
    from gnnrun.sweeps.search.request import SearchRequest  # Brings in torch.

    return SearchRequest(bases, space, each, trials, reruns, command)


def _each(arguments: list[Argument]) -> list[str]:
    """The keys in `each=model,layers` or `each=[model,layers]`."""
    keys = []
    for argument in arguments:
        if argument.key == "each":
            keys += [key.strip() for key in argument.text.strip("[]").split(",")]
    if "" in keys:
        raise InputError("each needs the name of an option, as in each=model or each=model,layers.")
    return keys


def _require_known(named: list[str], jobs: list[Job]) -> None:
    given = list(dict.fromkeys(key for job in jobs for key in (*job.typed, *job.swept)))
    for key in named:
        if key not in given:
            raise InputError(f"each={key} has no effect, since {key} is given no values. {suggest(key, given)}")


def _count(arguments: list[Argument], key: str, default: int, least: int) -> int:
    count = default
    for argument in arguments:
        if argument.key != key:
            continue
        if not (argument.text.isdecimal() and least <= int(argument.text) <= MOST_JOBS):
            raise InputError(f"{argument.line} must be a whole number from {least} to {MOST_JOBS:,}.")
        count = int(argument.text)
    return count


def _split_off_space(options: list[str], named: list[str], configs: Configs) -> tuple[list[str], "Space"]:
    """The options for the base jobs, and the space. Until a trial sets it, a searched option has its first value."""
    maker = check_keys(options, configs)
    fixed = []
    space: Space = {}
    for key, typed in maker.typed.items():
        argument = maker.quote(typed)
        is_apart = key in (*named, *ALWAYS_APART)
        has_several = argument.parse().is_sweep_override()
        if has_several:
            _require_room_for_several(argument, is_apart)
        if has_several and not is_apart and not configs.is_group(key):
            space[key] = _axis(argument)
            fixed.append(f"{argument.prefix}{key}={as_override(space[key].extremes[0])}")
        else:
            fixed.append(argument.line)
    return fixed, space


def _require_room_for_several(argument: Argument, is_apart: bool) -> None:
    key = argument.key
    if key == "seed":
        raise InputError("seed cannot be searched. Give it one value: reruns=N tests the winner on N fresh seeds.")
    if not affects_scores(key):
        raise InputError(f"{key} cannot be searched: it does not change the model that is scored. Give it one value.")
    if is_apart and argument.parse().is_interval_sweep():
        raise InputError(f"{argument.line} is a range, and each value of {key} gets a search. List the values.")
    if not is_apart and (key in ONLY_APART or key.startswith("split.")):
        raise InputError(
            f"{key} cannot be searched: scores are comparable only on one data set, task and split. Give it one "
            f"value, or add each={key} for a search with each."
        )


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


def _bases(jobs: list[Job], named: list[str]) -> list[Job]:
    """A job for each combination of the typed config files, and of the values that part the search.

    An experiment's own sweep gives way to the search: of an axis that `each` does not name, only the first value stays.
    """
    first_values: dict[str, str] = {}
    bases = []
    for job in jobs:
        kept = {key: value for key, value in job.swept.items() if key in (*job.typed, *named)}
        others = {key: value for key, value in job.swept.items() if key not in kept}
        if all(first_values.setdefault(key, value) == value for key, value in others.items()):
            bases.append(replace(job, swept=kept))
    return bases
