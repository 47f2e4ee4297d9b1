"""The table of the options that a search chose, with a row for each of its cells."""

from typing import TYPE_CHECKING

from gnnrun.reports.numbers import is_number, number
from gnnrun.reports.tables.table import Cell, Table
from gnnrun.store.spelling import as_typed

if TYPE_CHECKING:  # They bring in Optuna, which is slow to import.
    from gnnrun.reports.search import SearchSummary
    from gnnrun.store.trials.log import Trial


def chosen_table(search: "SearchSummary") -> Table:
    winners = [search.best(cell) for cell in search.cells]
    labels = {key: [_cell_of(cell.values.get(key, "")) for cell in search.cells] for key in search.record.each}
    others = {}
    for key in search.cells[0].axes:
        others[f"chosen {key}"] = [_cell_of(as_typed(best.point[key]) if best else "") for best in winners]
    for metric in dict.fromkeys(best.metric for best in winners if best is not None):
        others[metric] = [_score_of(best, metric) for best in winners]
    others["trials"] = [_cell_of(str(len(search.trials(cell)))) for cell in search.cells]
    others["failed"] = [_num_failed(search.trials(cell)) for cell in search.cells]
    return Table.of_columns(labels, others)


def _cell_of(text: str) -> Cell:
    return Cell(text, float(text)) if is_number(text) else Cell(text)


def _score_of(best: "Trial | None", metric: str) -> Cell:
    if best is None or best.score is None or best.metric != metric:
        return Cell()
    return Cell(number(best.score), best.score)


def _num_failed(trials: list["Trial"]) -> Cell:
    count = sum(trial.state == "fail" for trial in trials)
    return _cell_of(str(count)) if count else Cell()
