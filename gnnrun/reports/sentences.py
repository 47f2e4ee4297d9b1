"""What a summary says in words."""

import math
from collections import defaultdict

from gnnrun.errors import counted, listing
from gnnrun.reports.numbers import spread
from gnnrun.reports.rows import Row
from gnnrun.store.result import Result

MOST_NAMED_SETTINGS = 4


def answer(rows: list[Row], reasons: list[str]) -> list[str]:
    """Which setting won, and how clearly. The rows have finished runs, and `reasons` say why their data differs."""
    sentences = []
    if reasons:
        sentences.append(f"Runs on different data are neither compared nor averaged: {'; '.join(reasons)}.")

    questions = {row.question for row in rows}
    contests = {(row.question, row.main_metric) for row in rows}
    if len(contests) > len(questions):
        metrics = dict.fromkeys(row.main_metric for row in rows)
        sentences.append(f"Rows with different metrics are not compared: {listing(metrics)}.")

    for row in rows:
        if row.rivals:
            metric = f"test/{row.main_metric}"
            score = spread(row.mean(metric), row.sd(metric))
            winner = f"Best on validation: {row.label}, with test {row.main_metric} {score}."
            sentences.append(f"{winner} {_how_rivals_did(row.rivals)}")
    return sentences


def advice(rows: list[Row]) -> list[str]:
    """The diagnosis of one typical run, for each setting that is mostly not healthy."""
    sentences = []
    for row in rows:
        verdicts = row.verdicts()
        if not verdicts:
            continue
        commonest, _ = verdicts[0]
        if commonest != "healthy":
            typical = next(diagnosis for diagnosis in row.diagnoses() if diagnosis.verdict == commonest)
            sentences.append(f"{row.label}: {typical.sentence()}")
    return sentences


def warnings(results: list[Result]) -> list[str]:
    """Each warning once, with the runs that it holds for unless those are all that got as far as their data."""
    with_data = [result for result in results if result.score is not None]
    names_by_warning = defaultdict(list)
    for result in with_data:
        for warning in dict.fromkeys(result.warnings):
            names_by_warning[warning].append(result.name)

    sentences = []
    for warning, names in names_by_warning.items():
        if len(names) == len(with_data):
            sentences.append(warning)
        else:
            sentences.append(f"{warning} (In {counted(len(names), 'run')}: {listing(names, 3)}.)")
    return sentences


def _how_rivals_did(rivals: tuple[Row, ...]) -> str:
    if any(math.isnan(row.difference.low) for row in rivals):
        return "One run a setting cannot tell a difference from noise: add 'seed=range(5)'."
    labels_by_outcome = defaultdict(list)
    for row in rivals:
        labels_by_outcome[_outcome(row)].append(row.label)

    sentences = []
    for outcome, labels in labels_by_outcome.items():
        named = "; ".join(labels) if len(labels) <= MOST_NAMED_SETTINGS else counted(len(labels), "setting")
        sentences.append(f"{outcome}: {named}.")
    return " ".join(sentences)


def _outcome(rival: Row) -> str:
    if rival.difference.low <= 0 <= rival.difference.high:
        return "No clear difference on these runs"
    is_lower = rival.difference.high < 0
    return "Better on test" if is_lower == rival.score.lower_is_better else "Worse on test"
