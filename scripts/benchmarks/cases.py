"""A case is one thing to time. It gives rows, and the rows make the table."""

import math
import statistics
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Settings(NamedTuple):
    is_busy: bool
    """Whether to count processor time on one thread, and not the time on the clock."""
    environment: dict[str, str]
    """As the user's shell has it, before gnnrun has set anything."""

    def clock(self) -> float:
        return time.process_time() if self.is_busy else time.perf_counter()


class Figures(NamedTuple):
    ours: float
    theirs: float | None = None
    against: str = ""
    unit: str = "s"
    detail: str = ""
    """Tells the rows of one case apart."""


class Row(NamedTuple):
    work: str
    against: str
    theirs: float | None
    ours: float
    unit: str
    ratio: float | None

    def as_markdown(self) -> str:
        ratio = "" if self.ratio is None else f"{self.ratio:.1f}×"
        cells = [self.work, self.against, self._amount(self.theirs), self._amount(self.ours), ratio]
        return f"| {' | '.join(cells)} |"

    def _amount(self, value: float | None) -> str:
        if value is None:
            return ""
        decimals = 2 if value < 10 else 1 if value < 100 else 0
        return f"{value:,.{decimals}f} {self.unit}"


class Case(NamedTuple):
    name: str
    measure: Callable[[], Iterable[Figures]]
    is_target: bool = False
    """Whether gnnrun has a stated goal for it."""

    def rows(self) -> Iterable[Row]:
        for found in self.measure():
            work = f"{self.name}, {found.detail}" if found.detail else self.name
            ratio = None if found.theirs is None else found.theirs / found.ours
            yield Row(work, found.against, found.theirs, found.ours, found.unit, ratio)


def median_rows(rows: Iterable[Row]) -> list[Row]:
    """Of each row's repeats, the one with the median ratio, so that its two sides were measured together."""
    repeats: dict[tuple[str, str], list[Row]] = {}
    for row in rows:
        repeats.setdefault((row.work, row.against), []).append(row)
    return [_median_of(found) for found in repeats.values()]


def table(rows: list[Row]) -> str:
    worst_first = sorted(rows, key=lambda row: math.inf if row.ratio is None else row.ratio)
    header = ["| Work | Against | Theirs | gnnrun | Ratio |", "|---|---|---|---|---|"]
    return "\n".join([*header, *(row.as_markdown() for row in worst_first)])


def _median_of(repeats: list[Row]) -> Row:
    by_figure = {row.ours if row.ratio is None else row.ratio: row for row in repeats}
    return by_figure[statistics.median_low(row.ours if row.ratio is None else row.ratio for row in repeats)]
