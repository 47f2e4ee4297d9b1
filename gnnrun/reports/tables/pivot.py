"""The pivot as two tables: pivot.csv for programs, and one with marks and a legend for people."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from gnnrun.errors import counted
from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.comparing.pivot import Line, Pivot
from gnnrun.reports.intervals import overlap
from gnnrun.reports.numbers import count_text
from gnnrun.reports.rows import Row
from gnnrun.reports.tables.cells import label_cell, number_cell, runs_text, seconds_cell, spread_cell
from gnnrun.reports.tables.table import Cell, Table
from gnnrun.store.result import BOOSTING, BOOSTING_NEIGHBOURS
from gnnrun.store.spelling import spell

BEST = "*"
REFERENCE = "§"
MARKS = {"no clear difference": "≈", "better": "+", "worse": "", "untested": "?"}
NOT_RUN = "–"


def pivot_frame(pivot: Pivot) -> pd.DataFrame:
    """A line for each setting. A data set's columns start with its name, as in `texas/accuracy_sd`."""
    records = []
    for line, rank, seconds in zip(pivot.lines, pivot.average_ranks(), pivot.train_seconds(), strict=True):
        record: dict[str, Any] = {axis: line.setting.get(axis, "") for axis in pivot.axes}
        for panel in pivot.panels:
            row = line.cells.get(panel, Row({}, panel.rows[0].config))
            record |= {f"{panel.name}/{key}": value for key, value in _figures(row, panel).items()}
        records.append(record | {"average_rank": rank, "train_seconds": seconds})
    return pd.DataFrame(records)


def pivot_table(pivot: Pivot, against: Mapping[str, str]) -> Table:
    labels = {axis: [label_cell(line.setting, axis) for line in pivot.lines] for axis in pivot.axes}
    over_all = {
        "avg rank": [number_cell(rank, ".2f") for rank in pivot.average_ranks()],
        "parameters": [_parameters_cell(line) for line in pivot.lines],
        "train time": [seconds_cell(seconds) for seconds in pivot.train_seconds()],
    }
    # The data sets' columns are put in afterwards, since a user may call a data set anything.
    table = Table.of_columns(labels, over_all)
    start = table.num_labels
    table.headings[start:start] = [_heading(panel, pivot) for panel in pivot.panels]
    is_any_tested = any(row.outcome != "untested" for row in _scored(pivot))
    for line, cells in zip(pivot.lines, table.rows, strict=True):
        cells[start:start] = [_score_cell(line, panel, bool(against), is_any_tested) for panel in pivot.panels]

    marks = {mark for cells in table.rows for cell in cells for mark in cell.marks}
    legend = [
        _about_cells(pivot) + _about_histories(pivot),
        _about_marks(marks, against, is_any_tested),
        _about_tests(pivot),
        _about_averages(pivot),
    ]
    return replace(table, footer=_baseline_rows(table, pivot), legend=legend)


def _figures(row: Row, panel: Panel) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    if panel.metric:
        figures[panel.metric] = row.mean(f"test/{panel.metric}")
        figures[f"{panel.metric}_sd"] = row.sd(f"test/{panel.metric}")
    outcome = "reference" if row.is_reference else row.outcome
    return figures | {
        "runs": len(row.runs),
        "best_on_validation": row.is_best,
        "outcome": outcome if row.runs else "",
        "p_holm": row.p_holm,
        "parameters": row.mean("parameters"),
        "train_seconds": row.mean("train_seconds"),
    }


def _scored(pivot: Pivot) -> list[Row]:
    return [row for panel in pivot.panels for row in panel.scored]


def _metrics(pivot: Pivot) -> dict[str, bool]:
    """Whether lower is better, for each metric."""
    return {row.main_metric: row.score.lower_is_better for row in _scored(pivot)}


def _about_histories(pivot: Pivot) -> str:
    names_by_history: dict[str, list[str]] = {}
    for panel in pivot.panels:
        history = panel.scored[0].score.history if panel.scored else None
        if history is not None:
            names_by_history.setdefault(history, []).append(panel.name)
    return "".join(f" The history is {history} for: {', '.join(names)}." for history, names in names_by_history.items())


def _heading(panel: Panel, pivot: Pivot) -> str:
    metrics = _metrics(pivot)
    if len(metrics) == 1 or not panel.metric:
        return panel.name
    arrow = "↓" if metrics[panel.metric] else "↑"
    name = panel.name.removesuffix(f" {panel.metric}")
    return f"{name} ({panel.metric} {arrow})"


def _score_cell(line: Line, panel: Panel, has_named_reference: bool, is_any_tested: bool) -> Cell:
    row = line.cells.get(panel)
    if row is None:
        return Cell(NOT_RUN)
    if not row.runs:
        return Cell(f"({runs_text(row)})")
    cell = spread_cell(row, f"test/{panel.metric}")
    text = cell.text or "undefined"
    if row.num_unfinished:
        text += f" ({runs_text(row)})"

    marks = BEST if row.is_best else ""
    if row.is_reference:
        marks += REFERENCE if has_named_reference else ""
    elif is_any_tested:
        marks += MARKS[row.outcome]
    return replace(cell, text=text, marks=marks, is_best=BEST in marks)


def _parameters_cell(line: Line) -> Cell:
    if not line.parameters:
        return Cell()
    ends = dict.fromkeys([count_text(min(line.parameters)), count_text(max(line.parameters))])
    return Cell("–".join(ends), max(line.parameters))


def _baseline_rows(table: Table, pivot: Pivot) -> list[list[Cell]]:
    rows = []
    for name in ("baseline", BOOSTING, BOOSTING_NEIGHBOURS):
        scores = [panel.best.mean(f"{name}/{panel.metric}") if panel.best else math.nan for panel in pivot.panels]
        if not all(math.isnan(score) for score in scores):
            cells = [Cell(name.replace("_", " ")), *[Cell()] * (table.num_labels - 1), *map(number_cell, scores)]
            rows.append(cells + [Cell()] * (len(table.headings) - len(cells)))
    return rows


def _about_cells(pivot: Pivot) -> str:
    metrics = _metrics(pivot)
    what = "Test scores (↑ higher is better, ↓ lower is)"
    if len(metrics) == 1:
        ((metric, lower_is_better),) = metrics.items()
        what = f"Test {metric} (lower is better)" if lower_is_better else f"Test {metric}"

    counts = sorted({len(row.runs) for row in _scored(pivot)}) or [0]
    if counts == [1]:
        sentence = f"{what} of one run each."
    else:
        span = str(counts[0]) if len(counts) == 1 else f"{counts[0]} to {counts[-1]}"
        sentence = f"{what}, mean ± sd over {span} runs."
    if any(row.num_unfinished for panel in pivot.panels for row in panel.rows):
        sentence += " Brackets count the finished runs where some failed or stopped."
    if any(len(line.cells) < len(pivot.panels) for line in pivot.lines):
        sentence += f" {NOT_RUN} was not run."
    if any("without_repeats" in row.score.references for row in _scored(pivot)):
        sentence += " The scores include repeats of training items. summary.csv also has them without."
    return sentence


def _about_marks(marks: set[str], against: Mapping[str, str], is_any_tested: bool) -> str:
    sentences = [f"{BEST} is the best on validation."]
    if against:
        sentences.append(f"{REFERENCE} is the reference, {spell(against)}.")
    if not is_any_tested:
        return " ".join(sentences)

    reference = "the reference" if against else "it"
    sentences.append(f"{MARKS['no clear difference']} cannot be told from {reference} on these runs.")
    if MARKS["better"] in marks:
        sentences.append(f"{MARKS['better']} is better than {reference} on test.")
    if MARKS["untested"] in marks:
        sentences.append(f"{MARKS['untested']} shares too few seeds or folds with {reference} to be tested.")
    sentences.append("Any other is worse on test.")
    return " ".join(sentences)


def _about_tests(pivot: Pivot) -> str:
    tested = [panel for panel in pivot.panels if any(row.outcome != "untested" for row in panel.scored)]
    if not tested:
        return "No difference was tested, which takes two shared seeds or folds."
    on_one_split = [panel.name for panel in tested if not any(map(_has_several_splits, panel.scored))]
    sentence = "Paired t-tests at 5%, corrected in each column (Holm)"
    if not on_one_split:
        return f"{sentence} and for overlapping splits (Nadeau and Bengio)."
    if len(on_one_split) == len(tested):
        return f"{sentence}. Each data set has one fixed split, and the tests speak of that split alone."
    return (
        f"{sentence} and for overlapping splits (Nadeau and Bengio). Where the split is fixed "
        f"({', '.join(on_one_split)}), they speak of that split alone."
    )


def _has_several_splits(row: Row) -> bool:
    return overlap(list(row.resamples.values())) > 0


def _about_averages(pivot: Pivot) -> str:
    ranked = counted(len(pivot.ranked_panels), "data set")
    if not pivot.ranked_panels:
        return "There is no average rank, since no data set has a score for every setting."
    if len(pivot.ranked_panels) < len(pivot.panels):
        ranked += " where every setting has a score"
    return f"The rank, by mean test score, and the time to train one run are averaged over the {ranked}."
