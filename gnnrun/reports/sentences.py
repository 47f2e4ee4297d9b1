"""What a summary says in words."""

from collections import defaultdict
from collections.abc import Mapping

from gnnrun.errors import counted, listing
from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.comparing.ranking import validation_merits
from gnnrun.reports.intervals import LEVEL, overlap
from gnnrun.reports.numbers import spread
from gnnrun.reports.rows import Row
from gnnrun.store.result import Result
from gnnrun.store.spelling import spell

MOST_NAMED_SETTINGS = 4
OUTCOMES = {
    "better": "Better on test",
    "no clear difference": "No clear difference on these runs",
    "worse": "Worse on test",
    "untested": "Too few shared seeds or folds to tell",
}


def what_is_kept_apart(rows: list[Row], reasons: list[str]) -> list[str]:
    """The rows have finished runs, and `reasons` say why their data differs."""
    sentences = []
    if reasons:
        sentences.append(f"Runs on different data are neither compared nor averaged: {'; '.join(reasons)}.")

    questions = {row.question for row in rows}
    contests = {(row.question, row.main_metric) for row in rows}
    if len(contests) > len(questions):
        metrics = dict.fromkeys(row.main_metric for row in rows)
        sentences.append(f"Rows with different metrics are not compared: {listing(metrics)}.")
    return sentences


def winner(panel: Panel) -> str:
    """Which setting won. Empty if there was no other."""
    best = panel.best
    if best is None or len(panel.scored) < 2:
        return ""
    sentence = f"Best on validation: {best.label}, with {_test_score(best)}."
    merits = validation_merits(panel.scored)
    tied = [panel.label(row) for row in panel.scored if row is not best and merits[row] == merits[best]]
    if tied:
        sentence += f" It is the first of a tie with {_named(tied)}."
    return sentence


def answer(panel: Panel, against: Mapping[str, str]) -> str:
    """Which setting won, and how clearly the others differ from the reference. Empty if there was no other."""
    sentence = winner(panel)
    if not sentence:
        return ""
    if panel.reference is None:
        return f"{sentence} The reference, {spell(against)}, has no finished run here."
    if against:
        sentence += f" The reference is {panel.label(panel.reference)}, with {_test_score(panel.reference)}."
    return f"{sentence} {_how_rivals_did(panel)}"


def repeats(num_finished: int, rows: list[Row]) -> list[str]:
    num_left_out = num_finished - sum(len(row.runs) for row in rows)
    if not num_left_out:
        return []
    return [f"Left out {counted(num_left_out, 'run')} with the setting, data, seed and fold of an earlier one."]


def lost_to_correction(rows: list[Row]) -> list[str]:
    num_lost = sum(row.p_value < LEVEL <= row.p_holm for row in rows)
    if not num_lost:
        return []
    return [f"{counted(num_lost, 'difference')} would be clear alone, but not among this many. More seeds may tell."]


def widened_by_splits(rows: list[Row]) -> list[str]:
    """With few training labels, the correction for shared data can hide even a large difference, whatever the seeds."""
    for row in rows:
        has_folds = any(fold is not None for _, fold in row.runs)
        if row.outcome == "no clear difference" and not has_folds and overlap(list(row.resamples.values())) > 1:
            return [
                "Each seed draws its own split, with fewer items to train on than to test on, which makes the "
                "intervals wide. To compare on one split, add split_seed=0."
            ]
    return []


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


def _test_score(row: Row) -> str:
    metric = f"test/{row.main_metric}"
    return f"test {row.main_metric} {spread(row.mean(metric), row.sd(metric))}"


def _how_rivals_did(panel: Panel) -> str:
    if all(len(row.runs) == 1 for row in panel.scored):
        return "One run a setting cannot tell a difference from noise: add 'seed=range(5)'."
    labels_by_outcome = defaultdict(list)
    for row in panel.rivals:
        labels_by_outcome[row.outcome].append(panel.label(row))
    return " ".join(f"{OUTCOMES[outcome]}: {_named(labels)}." for outcome, labels in labels_by_outcome.items())


def _named(labels: list[str]) -> str:
    return "; ".join(labels) if len(labels) <= MOST_NAMED_SETTINGS else counted(len(labels), "setting")
