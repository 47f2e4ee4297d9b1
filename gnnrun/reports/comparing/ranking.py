"""Which row is best on validation, and how the rows differ from the reference on the test part."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from gnnrun.errors import InputError, listing, suggest
from gnnrun.reports.intervals import holm, overlap, paired_test
from gnnrun.reports.numbers import is_number
from gnnrun.reports.rows import Row, axes_of
from gnnrun.store.spelling import spell

MERIT_DIGITS = 12
"""Means that are equal on paper can differ in their last bits, with the order of the sum."""


def compare_rows(rows: list[Row], against: Mapping[str, str]) -> list[Row]:
    """The rows with what a comparison finds. Each meets only those of the same question and metric.

    `against` has options that pick the reference. If it is empty, that is the best row on validation.
    """
    _require_known(against, rows)
    contests = defaultdict(list)
    for row in rows:
        if row.runs:
            contests[row.question, row.main_metric].append(row)

    compared: dict[Row, Row] = {}
    for contest in contests.values():
        compared.update(zip(contest, _compare_contest(contest, against), strict=True))
    if against and all(math.isnan(row.difference.mean) for row in compared.values()):
        raise InputError(
            f"Nothing can be compared against {spell(against)}: it has no finished run with the data, seed and fold "
            "of another setting. Name another, or leave out --against."
        )
    return [compared.get(row, row) for row in rows]


def validation_merits(rows: list[Row]) -> dict[Row, float]:
    """The mean validation score of comparable rows, signed so that more is better.

    It is the metric that picked their epochs, unless they differ in it or it is a loss, which settings do not share.
    """
    score = rows[0].score
    share_a_metric = all(row.score.name == score.name for row in rows) and score.name != "loss"
    metric = score.name if share_a_metric else rows[0].main_metric
    return {row: merit(row.mean(f"val/{metric}"), score.lower_is_better) for row in rows}


def merit(score: float, lower_is_better: bool) -> float:
    """A score signed so that more is better. An undefined one is the worst."""
    if math.isnan(score):
        return -math.inf
    rounded = float(f"{score:.{MERIT_DIGITS}g}")
    return -rounded if lower_is_better else rounded


def best_first(rows: list[Row]) -> list[Row]:
    """Comparable rows by their validation scores. Those that tie keep their order."""
    merits = validation_merits(rows)
    return sorted(rows, key=lambda row: -merits[row])


def _compare_contest(rows: list[Row], against: Mapping[str, str]) -> list[Row]:
    best = best_first(rows)[0]
    reference = _named_row(rows, against) if against else best
    compared = []
    for row in rows:
        marked = replace(row, is_best=row is best, is_reference=row is reference)
        compared.append(marked if reference is None or row is reference else _beside(marked, reference))
    adjusted = holm([row.p_value for row in compared])
    return [replace(row, p_holm=p_holm) for row, p_holm in zip(compared, adjusted, strict=True)]


def _beside(row: Row, reference: Row) -> Row:
    """Paired by seed and fold, which takes the luck of a shared split out of the difference."""
    metric = f"test/{row.main_metric}"
    scores = row.by_repeat(metric)
    reference_scores = reference.by_repeat(metric)
    shared = [repeat for repeat in scores if repeat in reference_scores]
    gaps = np.array([scores[repeat] - reference_scores[repeat] for repeat in shared])
    row_overlap = overlap([row.resamples[repeat] for repeat in shared])
    reference_overlap = overlap([reference.resamples[repeat] for repeat in shared])
    difference, p_value = paired_test(gaps, max(row_overlap, reference_overlap))
    return replace(row, difference=difference, p_value=p_value)


def _named_row(rows: list[Row], against: Mapping[str, str]) -> Row | None:
    """None if that setting has no finished run among these."""
    named = [row for row in rows if is_named(row.setting, against)]
    if len(named) > 1:
        first, second, *_ = named
        key = next(key for key in axes_of(named) if first.setting.get(key) != second.setting.get(key))
        value = first.setting.get(key, second.setting.get(key))
        raise InputError(
            f"--against {spell(against)} fits {len(named)} settings. Pick one, as by adding --against {key}={value}."
        )
    return named[0] if named else None


def is_named(setting: Mapping[str, str], against: Mapping[str, str]) -> bool:
    return all(key in setting and _same_value(setting[key], value) for key, value in against.items())


def _same_value(first: str, second: str) -> bool:
    """`1e-2` is `0.01`."""
    if is_number(first) and is_number(second):
        return float(first) == float(second)
    return first == second


def _require_known(against: Mapping[str, str], rows: list[Row]) -> None:
    axes = axes_of(rows)
    for key, value in against.items():
        if not axes:
            raise InputError("These runs are all of one setting, so there is nothing to compare. Leave out --against.")
        if key not in axes:
            raise InputError(f"--against {key}={value}: the rows do not differ in {key}. Name one by {listing(axes)}.")
        values = list(dict.fromkeys(row.setting[key] for row in rows if key in row.setting))
        if not any(_same_value(known, value) for known in values):
            raise InputError(f"--against {key}={value}: no row has that value. {suggest(value, values)}")
