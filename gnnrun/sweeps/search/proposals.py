"""Which setting a trial tries: one of a few that are spread over the space, or later TPE's, and never one twice."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
from optuna.trial import FrozenTrial

from gnnrun.store.records import Choices, Interval
from gnnrun.store.trials.cells import Cell, Point

FEWEST_SPREAD = 2
MOST_SPREAD = 10
TPE_ATTEMPTS = 5
RANDOM_ATTEMPTS = 20


class Tried:
    """The settings that some trials have taken. Two that differ only in an option without effect are one."""

    def __init__(self, cell: Cell, trials: list[FrozenTrial]) -> None:
        self._values_by_keys: dict[tuple[str, ...], set[tuple[Any, ...]]] = defaultdict(set)
        axes = cell.axes
        for trial in trials:
            point = cell.rounded(trial.params)
            keys = tuple(key for key in axes if key not in trial.user_attrs.get("idle", ()))
            self._values_by_keys[keys].add(tuple(point.get(key) for key in keys))

    def __contains__(self, point: Point) -> bool:
        return any(tuple(point[key] for key in keys) in values for keys, values in self._values_by_keys.items())


def propose(cell: Cell, piece: int, budget: int, taken: list[FrozenTrial]) -> Point | None:
    """A setting that none of the `taken` trials has, or None if there is none left."""
    seed = cell.bases[0].config.seed
    own_seed = (seed + piece) % 2**32
    candidates = itertools.chain(
        _spread(cell, _num_spread(cell, budget), seed)[piece : piece + 1],
        _from_tpe(cell, taken, own_seed),
        _at_random(cell, own_seed),
        _grid(cell, budget),
    )
    tried = Tried(cell, taken)
    return next((point for point in candidates if point not in tried), None)


def num_untried(cell: Cell, budget: int, taken: list[FrozenTrial]) -> int:
    """How many settings are left, counted no further than `budget`."""
    tried = Tried(cell, taken)
    untried = (point for point in _grid(cell, budget) if point not in tried)
    return len(list(itertools.islice(untried, budget)))


def _num_spread(cell: Cell, budget: int) -> int:
    """How many trials come before TPE's: a quarter of a small budget, and one at least for each model that competes."""
    share = min(max(budget // 4, FEWEST_SPREAD), MOST_SPREAD)
    return max([share, *map(len, cell.files.values())])


def _spread(cell: Cell, count: int, seed: int) -> list[Point]:
    """A Latin hypercube: each axis is cut into `count` equal parts, and each part has one point at its middle."""
    rng = np.random.default_rng(seed)
    columns = {}
    for key, axis in cell.axes.items():
        shares = (rng.permutation(count) + 0.5) / count
        columns[key] = [_value_at(axis, share) for share in shares]
    return [{key: column[row] for key, column in columns.items()} for row in range(count)]


def _from_tpe(cell: Cell, taken: list[FrozenTrial], seed: int) -> Iterator[Point]:
    """It asks a copy of the study, so that the journal holds no proposal that was passed over."""
    # The constant liar steers away from running trials: those of other workers, and the proposals before this one.
    sampler = optuna.samplers.TPESampler(n_startup_trials=1, seed=seed, constant_liar=True)
    study = optuna.create_study(sampler=sampler, direction="maximize")
    study.add_trials(taken)
    for _ in range(TPE_ATTEMPTS):
        yield cell.rounded(study.ask(cell.distributions).params)


def _at_random(cell: Cell, seed: int) -> Iterator[Point]:
    rng = np.random.default_rng(seed)
    for _ in range(RANDOM_ATTEMPTS):
        yield {key: _value_at(axis, rng.random()) for key, axis in cell.axes.items()}


def _grid(cell: Cell, budget: int) -> Iterator[Point]:
    """Every setting of a small space. Of a large one, enough that the budget cannot use them up."""
    axes = cell.axes
    for values in itertools.product(*(_values_of(axis, budget) for axis in axes.values())):
        yield dict(zip(axes, values, strict=True))


def _values_of(axis: Choices | Interval, budget: int) -> list[Any]:
    if isinstance(axis, Choices):
        return axis.choices
    if axis.is_whole:
        return list(range(int(axis.low), int(axis.high) + 1)[:budget])
    # Neighbours may be rounded to one value, so there are more shares than values are needed.
    return list(dict.fromkeys(_value_at(axis, share) for share in np.linspace(0, 1, 2 * budget)))


def _value_at(axis: Choices | Interval, share: float) -> Any:
    """The value this far along the axis, from 0 to 1."""
    if isinstance(axis, Choices):
        return axis.choices[int(share * len(axis.choices))]
    high = axis.high + 1 if axis.is_whole else axis.high
    exact = axis.low * (high / axis.low) ** share if axis.log else axis.low + share * (high - axis.low)
    return axis.rounded(math.floor(exact) if axis.is_whole else exact)
