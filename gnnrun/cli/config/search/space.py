"""Reading the command line of `gnnrun tune`: which options are searched, and in what space."""

from dataclasses import replace
from typing import TYPE_CHECKING

from hydra.core.override_parser.types import IntervalSweep

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import SEARCH_OPTIONS
from gnnrun.cli.config.grids import Grid
from gnnrun.cli.config.overrides import Argument, read_axis
from gnnrun.cli.config.planning import check_keys, require_valid_root_options
from gnnrun.errors import InputError, suggest
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.settings import affects_scores
from gnnrun.store.spelling import as_override

if TYPE_CHECKING:
    from gnnrun.cli.config.jobs import JobMaker
    from gnnrun.cli.config.marks import Marks
    from gnnrun.store.records import Choices, Interval, Space
    from gnnrun.sweeps.search.request import SearchRequest

DEFAULT_TRIALS = 20
DEFAULT_RERUNS = 5
ALWAYS_APART = ("dataset", "split.fold", "variant")
"""Several values of these part a search into cells, whether or not `each` names them."""
ONLY_APART = ("split_seed", "split", "task", "experiment", "task.metric")
"""Their values cannot compete, nor can those of the split's options."""


def plan_search(lines: list[str], configs: Configs, command: str, marks: "Marks | None" = None) -> "SearchRequest":
    """An axis means the same whether it is typed, or comes from the primary config, an experiment or a variant."""
    arguments = [Argument.read(line) for line in lines]
    trials = _count(arguments, "trials", DEFAULT_TRIALS, least=1)
    reruns = _count(arguments, "reruns", DEFAULT_RERUNS, least=2)
    named = _each(arguments)
    maker = check_keys([argument.line for argument in arguments if argument.key not in SEARCH_OPTIONS], configs, marks)
    from gnnrun.cli.config.search.following import base_jobs  # These bring in pydantic.
    from gnnrun.sweeps.search.request import SearchRequest

    notes = _drop_experiments_seeds(maker.grids, reruns)
    competing = _competing_axes(maker, (*named, *ALWAYS_APART))
    space = _space_of(competing, maker, configs)
    bases = base_jobs(maker, space)
    require_valid_root_options(bases)
    _require_known(named, bases, maker.grids)
    swept = dict.fromkeys(key for base in bases for key in base.swept)
    each = tuple(key for key in swept if key not in competing)
    if not space and len(each) == len(swept):
        raise InputError(
            "There is nothing to search. Give a space, such as hidden=16,64 or 'lr=tag(log,interval(1e-3,1e-1))'."
        )
    return SearchRequest(bases, space, each, trials, reruns, command, notes)


def _each(arguments: list[Argument]) -> list[str]:
    """The keys in `each=model,layers` or `each=[model,layers]`."""
    keys = []
    for argument in arguments:
        if argument.key == "each":
            keys += [key.strip() for key in argument.text.strip("[]").split(",")]
    if "" in keys:
        raise InputError("each needs the name of an option, as in each=model or each=model,layers.")
    return keys


def _require_known(named: list[str], jobs: list[Job], grids: list[Grid]) -> None:
    of_jobs = [key for job in jobs for key in (*job.typed, *job.swept)]
    given = list(dict.fromkeys([*of_jobs, *(key for grid in grids for key in grid)]))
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


def _drop_experiments_seeds(grids: list[Grid], reruns: int) -> tuple[str, ...]:
    """Keeps the first of them, and returns a note that says so."""
    notes = []
    for grid in grids:
        argument = grid.get("seed")
        if argument is None or argument.origin is None or argument.origin.counts_as_typed:
            continue
        first, *others = read_axis(argument)
        if others:
            grid["seed"] = replace(argument, text=as_override(first.value))
            notes.append(
                f"The experiment's seeds give way to the search: trials use seed {first.value}, and a winner is tested "
                f"on the next {reruns}. reruns=N changes that number."
            )
    return tuple(dict.fromkeys(notes))


def _competing_axes(maker: "JobMaker", apart: tuple[str, ...]) -> dict[str, list[Argument]]:
    """For each key whose values compete, its axis in each grid that has one."""
    if len({grid["experiment"].text for grid in maker.grids if "experiment" in grid}) > 1 and "experiment" not in apart:
        raise _only_apart("experiment")
    competing: dict[str, list[Argument]] = {}
    for grid in maker.grids:
        for key, unquoted in grid.items():
            argument = maker.quote(unquoted)
            if argument.parse().is_sweep_override():
                _require_room_for_several(argument, is_apart=key in apart)
                if key not in apart:
                    competing.setdefault(key, []).append(argument)
    return competing


def _space_of(competing: dict[str, list[Argument]], maker: "JobMaker", configs: Configs) -> "Space":
    """The axes that a trial can set by itself. Of the others, such as `model`, each value is composed as a base job."""
    space: Space = {}
    for key, axes in competing.items():
        is_shared = len(axes) == len(maker.grids) and len({axis.text for axis in axes}) == 1
        is_final = not (configs.is_group(key) or maker.is_path(key) or "${" in axes[0].text)
        if is_shared and is_final:
            space[key] = _axis(axes[0])
            continue
        for axis in axes:
            if axis.parse().is_interval_sweep():
                raise axis.refusal(
                    f"{axis.line} is a range, which must be the same for every variant and experiment. Type it, so "
                    "that it holds for all, or list the values."
                )
    return space


def _require_room_for_several(argument: Argument, is_apart: bool) -> None:
    key = argument.key
    if key == "seed":
        raise argument.refusal(
            "seed cannot be searched. Give it one value: reruns=N tests the winner on N fresh seeds."
        )
    if not affects_scores(key):
        raise argument.refusal(
            f"{key} cannot be searched: it does not change the model that is scored. Give it one value."
        )
    if is_apart and argument.parse().is_interval_sweep():
        raise argument.refusal(f"{argument.line} is a range, and each value of {key} gets a search. List the values.")
    if not is_apart and (key in ONLY_APART or key.startswith("split.")):
        raise _only_apart(key)


def _only_apart(key: str) -> InputError:
    return InputError(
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
