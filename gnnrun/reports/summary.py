"""How some runs came out: one row for each setting, and the answer that the rows add up to."""

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd

from gnnrun.reports import sentences
from gnnrun.reports.comparing.equal_rows import explain_equal_rows
from gnnrun.reports.comparing.panels import Panel, make_panels
from gnnrun.reports.comparing.pivot import Pivot
from gnnrun.reports.comparing.ranking import compare_rows
from gnnrun.reports.comparing.same_question import sort_by_question
from gnnrun.reports.comparing.tuning import searches_behind
from gnnrun.reports.graph_or_not import does_the_graph_help
from gnnrun.reports.rows import Row, axes_of, make_rows, sort_rows
from gnnrun.reports.runs import FinishedRun, ReportedRun
from gnnrun.reports.tables.decisions import decisions_table
from gnnrun.reports.tables.pivot import pivot_frame, pivot_table
from gnnrun.reports.tables.settings import full_table, readable_table
from gnnrun.reports.tables.table import Table
from gnnrun.reports.top_lists import how_good_are_the_lists
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import Job
from gnnrun.store.result import Result

if TYPE_CHECKING:
    from gnnrun.reports.search import SearchSummary


class Summary:
    """Reads the folders once. The terminal, summary.csv, report.html and the sweep's plots are all made from it.

    Each job's `swept` values say which row its run belongs to. A run may be unfinished, damaged or not started.
    `against` has the options of the row that the others are compared with, if that is not to be the best one.
    """

    def __init__(
        self, jobs: list[tuple[Job, RunFolder]], against: Mapping[str, str] | None = None, allow_pivot: bool = True
    ) -> None:
        self.against = dict(against or {})
        self.runs = [ReportedRun.read(job, folder) for job, folder in jobs]
        self.finished = [run for run in self.runs if isinstance(run, FinishedRun)]
        questions = sort_by_question([run.result for run in self.finished])
        rows = make_rows(self.runs, self.finished, questions.numbers)
        self.axes = axes_of(rows)
        self.rows = compare_rows(sort_rows(rows, self.axes), self.against)
        self.panels = make_panels(self.rows, self.axes)
        self.pivot = Pivot.of(self.panels) if allow_pivot else None
        self._why_data_differs = questions.reasons

    @property
    def scored(self) -> list[Row]:
        """The rows that have a finished run."""
        return [row for row in self.rows if row.runs]

    @property
    def unfinished(self) -> list[ReportedRun]:
        return [run for run in self.runs if run.status != "finished"]

    @property
    def damaged(self) -> list[ReportedRun]:
        return [run for run in self.runs if run.damaged_files]

    @functools.cached_property
    def searches(self) -> list["SearchSummary"]:
        """Those whose winners are among the runs."""
        by_run = searches_behind({run.folder: run.result.sweep for run in self.runs if run.result is not None})
        return list(dict.fromkeys(by_run.values()))

    @property
    def table(self) -> pd.DataFrame:
        """The content of summary.csv."""
        return full_table(
            self.rows, self.axes, with_data=bool(self._why_data_differs), with_warnings=bool(self.warnings())
        )

    @property
    def pivot_frame(self) -> pd.DataFrame | None:
        """The content of pivot.csv, if there is a pivot."""
        return None if self.pivot is None else pivot_frame(self.pivot)

    def display(self) -> Table:
        """The table for people: the pivot if there is one, and else a row for each setting."""
        if self.pivot is not None:
            return pivot_table(self.pivot, self.against)
        return readable_table(self.rows, self.axes, self._highlights, self.against)

    def display_panel(self, panel: Panel) -> Table:
        return readable_table(panel.rows, panel.axes, self._highlights, self.against)

    def decisions(self) -> Table | None:
        """A second table, if any run has a threshold."""
        return decisions_table(self.scored, self.axes)

    def answer(self) -> list[str]:
        """What the table adds up to. A pivot shows by itself that data sets differ, and how the other settings did."""
        if self.pivot is None:
            by_panel = [sentences.answer(panel, self.against) for panel in self.panels]
        else:
            by_panel = [sentences.winner(panel) for panel in self.panels]
        of_rivals = [
            say(panel, is_one_of_several=len(self.panels) > 1)
            for say in (does_the_graph_help, how_good_are_the_lists)
            for panel in self.panels
        ]
        return self.what_is_kept_apart() + [sentence for sentence in by_panel + of_rivals if sentence]

    def what_is_kept_apart(self) -> list[str]:
        if self.pivot is not None and "data" not in self.axes:
            return []
        return sentences.what_is_kept_apart(self.scored, self._why_data_differs)

    def remarks(self) -> list[str]:
        """What might puzzle a reader of the table."""
        return [
            *sentences.repeats(len(self.finished), self.rows),
            *sentences.lost_to_correction(self.rows),
            *sentences.widened_by_splits(self.rows),
            *explain_equal_rows(self.panels),
        ]

    def advice(self) -> list[str]:
        return sentences.advice(self.scored)

    def mishaps(self) -> list[str]:
        """A sentence for each run that is damaged or did not finish."""
        unfinished = [run for run in self.unfinished if run.status != "damaged"]
        damage = [run.damage_sentence() for run in self.damaged]
        return damage + [f"{run.name}: {run.status}. {run.error}".strip() for run in unfinished]

    def warnings(self) -> list[str]:
        return sentences.warnings(self._results)

    def notes(self) -> list[str]:
        """What the runs noted about their data, each thing once."""
        return list(dict.fromkeys(note for result in self._results for note in result.notes))

    @property
    def _highlights(self) -> list[str]:
        return list(dict.fromkeys(key for result in self._results for key in result.highlights))

    @property
    def _results(self) -> list[Result]:
        return [run.result for run in self.runs if run.result is not None]
