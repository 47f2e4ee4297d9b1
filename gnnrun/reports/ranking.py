"""Which row is best on validation, and how the others differ from it on the test part."""

import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from gnnrun.reports.intervals import Estimate, overlap, t_interval
from gnnrun.reports.rows import Row


def compare_rows(rows: list[Row]) -> list[Row]:
    """The rows with `is_best`, `rivals` and `difference`. Each meets only those of the same question and metric."""
    groups = defaultdict(list)
    for row in rows:
        if row.runs:
            groups[row.question, row.main_metric].append(row)

    compared = {}
    for group in groups.values():
        best = _best_on_validation(group)
        rivals = {row: replace(row, difference=_difference(row, best)) for row in group if row is not best}
        compared.update(rivals)
        compared[best] = replace(best, is_best=True, rivals=tuple(rivals.values()))
    return [compared.get(row, row) for row in rows]


def _best_on_validation(rows: list[Row]) -> Row:
    """By the metric that picked their epochs, unless they differ in it or it is a loss, which settings do not share."""
    score = rows[0].score
    share_a_metric = all(row.score.name == score.name for row in rows) and score.name != "loss"
    metric = score.name if share_a_metric else rows[0].main_metric

    def merit(row: Row) -> float:
        mean = row.mean(f"val/{metric}")
        if math.isnan(mean):
            return -math.inf
        return -mean if score.lower_is_better else mean

    return max(rows, key=merit)


def _difference(row: Row, best: Row) -> Estimate:
    """Paired by seed and fold, which takes the luck of a shared split out of the difference."""
    metric = f"test/{row.main_metric}"
    scores = row.by_repeat(metric)
    best_scores = best.by_repeat(metric)
    shared = [repeat for repeat in scores if repeat in best_scores]
    gaps = np.array([scores[repeat] - best_scores[repeat] for repeat in shared])
    row_overlap = overlap([row.resamples[repeat] for repeat in shared])
    best_overlap = overlap([best.resamples[repeat] for repeat in shared])
    return t_interval(gaps, max(row_overlap, best_overlap))
