"""The cells of a search, such as one model on one data set. Trials compete only inside their cell."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from gnnrun.store.job import Job
from gnnrun.store.records import Choices, Interval, SearchRecord, Space
from gnnrun.store.spelling import as_typed, spell

Point = dict[str, Any]
"""A value for each axis of a cell. A choice is spelled as it is typed, since Optuna stores no lists."""


@dataclass(frozen=True)
class Cell:
    number: int
    values: dict[str, str]
    """Its value of each key that parts the search. Empty if the search has one cell."""
    bases: list[Job]
    """A job for each combination of the config files that compete, as in `model=gcn,sage`."""
    space: Space

    @property
    def label(self) -> str:
        return spell(self.values)

    @property
    def files(self) -> dict[str, list[str]]:
        """The config files that compete, by their group."""
        groups = [key for key in self.bases[0].swept if key not in self.values]
        return {group: list(dict.fromkeys(base.swept[group] for base in self.bases)) for group in groups}

    @property
    def axes(self) -> Space:
        """All that its trials vary, with the values of a `Point`."""
        axes: Space = {group: Choices(choices=names) for group, names in self.files.items()}
        for key, axis in self.space.items():
            if isinstance(axis, Choices):
                axis = Choices(choices=[as_typed(choice) for choice in axis.choices])
            axes[key] = axis
        return axes

    @property
    def distributions(self) -> dict[str, BaseDistribution]:
        return {key: _distribution(axis) for key, axis in self.axes.items()}

    def rounded(self, params: dict[str, Any]) -> Point:
        """The point that Optuna's parameters stand for."""
        point = dict(params)
        for key, axis in self.space.items():
            if isinstance(axis, Interval) and key in params:
                point[key] = axis.rounded(params[key])
        return point

    def job(self, point: Point) -> Job:
        files = {group: point[group] for group in self.files}
        base = next(base for base in self.bases if base.swept == self.values | files)
        values = {key: _value(axis, point[key]) for key, axis in self.space.items()}
        chosen = {key: as_typed(value) for key, value in point.items()}
        return replace(base.with_values(values), swept=self.values | chosen)


def cells_of(record: SearchRecord) -> list[Cell]:
    return make_cells([base.job for base in record.bases], record.space, record.each)


def make_cells(bases: list[Job], space: Space, each: tuple[str, ...]) -> list[Cell]:
    grouped = defaultdict(list)
    for base in bases:
        values = tuple((key, value) for key, value in base.swept.items() if key in each)
        grouped[values].append(base)
    return [Cell(number, dict(values), jobs, space) for number, (values, jobs) in enumerate(grouped.items())]


def _distribution(axis: Choices | Interval) -> BaseDistribution:
    if isinstance(axis, Choices):
        return CategoricalDistribution(axis.choices)
    if axis.is_whole:
        return IntDistribution(int(axis.low), int(axis.high), log=axis.log)
    return FloatDistribution(axis.low, axis.high, log=axis.log)


def _value(axis: Choices | Interval, coordinate: Any) -> Any:
    if isinstance(axis, Interval):
        return coordinate
    return next(choice for choice in axis.choices if as_typed(choice) == coordinate)
