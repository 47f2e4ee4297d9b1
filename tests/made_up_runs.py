"""Sweeps whose scores a test dictates, so that every figure of a report can be worked out on paper."""

import shlex
from dataclasses import dataclass, field

import pandas as pd
from helpers import CONFIGS

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.store.files import write_csv
from gnnrun.store.result import Result, Score, SplitSizes
from gnnrun.sweeps.layout import lay_out


@dataclass
class Scores:
    """One setting's validation score, and its test score for each seed. A seed beyond them has failed."""

    val: float
    tests: list
    metric: str = "accuracy"
    more: dict = field(default_factory=dict)
    """Further metrics."""


def made_up_sweep(line, scores, warnings=(), redrawn=False):
    """Writes the sweep that `line` describes, and returns its folder.

    `scores` has an entry for each setting, under its swept values with spaces between them. With `redrawn`, each seed
    tests on other items, a quarter as many as it trains on.
    """
    jobs = plan_jobs(shlex.split(line), CONFIGS)
    folder, plan = lay_out([(job, job.config.dataset.choice) for job in jobs])
    folder.write_plan(plan, line, CONFIGS.code)
    for planned in plan:
        job = planned.job
        result = Result(
            status="running",
            name=job.name,
            id=planned.run.path.name,
            swept=job.swept,
            config=job.config,
            metrics={},
            versions={},
            data_fingerprint=planned.fingerprint,
            sweep=folder.path.name,
            setting=0,
            warnings=list(warnings),
            split=SplitSizes(train=40, val=10, test=10, test_digest=str(job.config.seed) if redrawn else "same"),
            plots=[],
            files={},
        )
        planned.run.path.mkdir(parents=True)
        _end(result, scores[" ".join(job.setting.values())], planned.run.path)
        planned.run.write_result(result)
    return folder.path


def _end(result, scores, path):
    seed = result.config.seed
    metric = scores.metric
    if seed >= len(scores.tests):
        result.status = "failed"
        result.error = "The loss is not finite."
        return
    result.status = "finished"
    result.score = Score(name=metric, lower_is_better=metric == "rmse", shown=[metric], references=[])
    progress = {"best_epoch": 1, "epochs_run": 2, "train_seconds": 1.0}
    result.metrics = {f"val/{metric}": scores.val, f"test/{metric}": scores.tests[seed], **progress, **scores.more}
    history = {"epoch": [1, 2], "train/loss": 1.0, f"val/{metric}": scores.val, "mad": 1.0}
    write_csv(path / "history.csv", pd.DataFrame(history))
