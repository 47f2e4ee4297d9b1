"""How some runs came out: one row for each setting, and the answer that the rows add up to."""

import pandas as pd

from gnnrun.reports import sentences, tables
from gnnrun.reports.ranking import compare_rows
from gnnrun.reports.rows import Row, axes_of, make_rows, sort_rows
from gnnrun.reports.runs import FinishedRun, ReportedRun
from gnnrun.reports.same_question import sort_by_question
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import Job
from gnnrun.store.result import Result


class Summary:
    """Reads the folders once. The terminal, summary.csv, report.html and the sweep's plots are all made from it.

    Each job's `swept` values say which row its run belongs to. A run may be unfinished, damaged or not started.
    """

    def __init__(self, jobs: list[tuple[Job, RunFolder]]) -> None:
        self.runs = [ReportedRun.read(job, folder) for job, folder in jobs]
        self.finished = [run for run in self.runs if isinstance(run, FinishedRun)]
        questions = sort_by_question([run.result for run in self.finished])
        rows = make_rows(self.runs, self.finished, questions.numbers)
        self.axes = axes_of(rows)
        self.rows = compare_rows(sort_rows(rows, self.axes))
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

    @property
    def table(self) -> pd.DataFrame:
        """The content of summary.csv."""
        return tables.full_table(
            self.rows, self.axes, with_data=bool(self._why_data_differs), with_warnings=bool(self.warnings())
        )

    def display(self) -> tuple[list[str], list[list[str]]]:
        """The table for people: its headings, and the cells of each of `rows`."""
        highlights = dict.fromkeys(key for result in self._results for key in result.highlights)
        return tables.readable_table(self.rows, self.axes, list(highlights))

    def answer(self) -> list[str]:
        return sentences.answer(self.scored, self._why_data_differs)

    def advice(self) -> list[str]:
        return sentences.advice(self.scored)

    def warnings(self) -> list[str]:
        return sentences.warnings(self._results)

    def notes(self) -> list[str]:
        """What the runs noted about their data, each thing once."""
        return list(dict.fromkeys(note for result in self._results for note in result.notes))

    @property
    def _results(self) -> list[Result]:
        return [run.result for run in self.runs if run.result is not None]
