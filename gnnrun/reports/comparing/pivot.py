"""Settings down and data sets across, with what can be said of a setting over all of them."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.comparing.ranking import merit
from gnnrun.reports.rows import Row


@dataclass(frozen=True, eq=False)
class Line:
    """One setting, and its row in each panel that has one."""

    setting: dict[str, str]
    cells: dict[Panel, Row]

    def has_score(self, panel: Panel) -> bool:
        return panel in self.cells and not math.isnan(self.cells[panel].mean(f"test/{panel.metric}"))

    @property
    def parameters(self) -> list[float]:
        """Their number on each data set. Runs of format 1 did not count them."""
        counts = [row.mean("parameters") for row in self.cells.values()]
        return [count for count in counts if not math.isnan(count)]


@dataclass(frozen=True)
class Pivot:
    axes: list[str]
    lines: list[Line]
    panels: list[Panel]

    @classmethod
    def of(cls, panels: list[Panel]) -> "Pivot | None":
        """None unless there are several settings and several data sets, and most pairs of them were tried."""
        axes = panels[0].axes
        lines = _lines(panels, Panel.setting)
        if axes == ["variant"] and not _is_a_grid(lines, panels) and all(map(_has_each_model_once, panels)):
            # Each variant names a model and a data set, as in the recipe of a search.
            axes = ["model"]
            lines = _lines(panels, lambda _, row: {"model": row.config.model.choice})
        return cls(axes, lines, panels) if _is_a_grid(lines, panels) else None

    @functools.cached_property
    def ranked_lines(self) -> list[Line]:
        """A setting that has no score at all would otherwise leave no data set to rank on."""
        return [line for line in self.lines if any(line.has_score(panel) for panel in self.panels)]

    @functools.cached_property
    def ranked_panels(self) -> list[Panel]:
        """Those where every setting has a score. Means over different data sets could not be compared."""
        if len(self.ranked_lines) < 2:
            return []
        return [panel for panel in self.panels if all(line.has_score(panel) for line in self.ranked_lines)]

    def average_ranks(self) -> list[float]:
        """For each line: the place of its mean test score, averaged over `ranked_panels`. Ties share their places."""
        merits = {
            panel.name: [_test_merit(line.cells[panel]) for line in self.ranked_lines] for panel in self.ranked_panels
        }
        places = pd.DataFrame(merits).rank(ascending=False, method="average")
        return self._by_line(places.mean(axis="columns"))

    def train_seconds(self) -> list[float]:
        """For each line: the mean time of one run, averaged over `ranked_panels`."""
        seconds = {
            panel.name: [line.cells[panel].mean("train_seconds") for line in self.ranked_lines]
            for panel in self.ranked_panels
        }
        return self._by_line(pd.DataFrame(seconds).mean(axis="columns"))

    def _by_line(self, of_ranked_lines: pd.Series) -> list[float]:
        known = dict(zip(self.ranked_lines, of_ranked_lines, strict=False))
        return [known.get(line, math.nan) for line in self.lines]


def _lines(panels: list[Panel], setting_in: Callable[[Panel, Row], dict[str, str]]) -> list[Line]:
    lines: dict[frozenset[tuple[str, str]], Line] = {}
    for panel in panels:
        for row in panel.rows:
            setting = setting_in(panel, row)
            lines.setdefault(frozenset(setting.items()), Line(setting, {})).cells[panel] = row
    return list(lines.values())


def _is_a_grid(lines: list[Line], panels: list[Panel]) -> bool:
    num_cells = sum(len(line.cells) for line in lines)
    return len(lines) > 1 and len(panels) > 1 and num_cells > len(lines) * len(panels) / 2


def _has_each_model_once(panel: Panel) -> bool:
    return len({row.config.model.choice for row in panel.rows}) == len(panel.rows)


def _test_merit(row: Row) -> float:
    return merit(row.mean(f"test/{row.main_metric}"), row.score.lower_is_better)
