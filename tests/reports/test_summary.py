"""Summaries of results that were written by hand, so that every figure can be worked out on paper."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import CONFIGS, TINY

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.reports.summary import Summary
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result, Score

T_QUANTILE = 4.303
"""Of 97.5%, with two degrees of freedom."""


def summary_of(scores, metric="accuracy", lower_is_better=False):
    """`scores` gives each number of layers a validation score, and a test score for each of up to three seeds."""
    layers = ",".join(map(str, scores))
    jobs = []
    for job in plan_jobs([*TINY.split(), f"layers={layers}", "seed=0,1,2"], CONFIGS):
        folder = RunFolder(Path(job.name))
        jobs.append((job, folder))
        val, tests = scores[job.config.layers]
        if job.config.seed >= len(tests):
            continue
        progress = {"best_epoch": 1, "epochs_run": 1, "train_seconds": 0.1}
        result = Result(
            status="finished",
            name=job.name,
            id="run",
            swept=job.swept,
            config=job.config,
            metrics={f"val/{metric}": val, f"test/{metric}": tests[job.config.seed], **progress},
            versions={},
            data_fingerprint="same",
            sweep="sweep",
            setting=0,
            score=Score(name=metric, lower_is_better=lower_is_better, shown=[metric], references=[]),
            plots=[],
            files={},
        )
        folder.path.mkdir()
        folder.write_result(result)
    return Summary(jobs)


def test_the_best_row_is_chosen_on_validation_and_the_others_are_paired_with_it():
    summary = summary_of({16: (0.5, [0.31, 0.42, 0.53]), 2: (0.9, [0.6, 0.7, 0.8]), 4: (0.8, [0.7, 0.8, 0.7])})
    assert [row.label for row in summary.rows] == ["layers=2", "layers=4", "layers=16"]
    assert [row.is_best for row in summary.rows] == [True, False, False]
    # The gaps of layers=16 are -0.29, -0.28 and -0.27, whose sd is 0.01.
    half_width = T_QUANTILE * 0.01 / 3**0.5
    assert summary.rows[2].difference == pytest.approx((-0.28, -0.28 - half_width, -0.28 + half_width), abs=1e-5)
    assert summary.answer() == [
        "Best on validation: layers=2, with test accuracy 0.700 ± 0.100. "
        "No clear difference on these runs: layers=4. Worse on test: layers=16."
    ]


def test_a_lower_error_is_better():
    scores = {1: (1.0, [2.0, 3.0, 4.0]), 2: (2.0, [1.0, 2.01, 3.02]), 3: (3.0, [3.0, 4.01, 5.02])}
    (sentence,) = summary_of(scores, "rmse", lower_is_better=True).answer()
    assert sentence.startswith("Best on validation: layers=1,")
    assert sentence.endswith("Better on test: layers=2. Worse on test: layers=3.")


def test_runs_that_have_not_started_are_counted():
    summary = summary_of({1: (0.9, [0.6, 0.7, 0.8]), 2: (0.5, [0.5]), 3: (0.0, [])})
    table = summary.display()
    assert (table.headings, table.texts()) == (
        ["layers", "runs", "test accuracy", "val", "vs best [95%]"],
        [
            ["1", "3", "0.700 ± 0.100", "0.900", "best"],
            ["2", "1 of 3", "0.500", "0.500", "-0.100"],
            ["3", "0 of 3", "", "", ""],
        ],
    )
    assert summary.table["unfinished"].tolist() == [0, 2, 3]
    assert summary.runs[-1].to_plain() == {
        "status": "not started",
        "name": "gcn layers=3 seed=2",
        "folder": Path("gcn layers=3 seed=2"),
    }


def test_reports_and_tracking_import_nothing_that_trains():
    script = """
import importlib, pkgutil, sys
import gnnrun.reports, gnnrun.tracking
for package in (gnnrun.reports, gnnrun.tracking):
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        if not module.name.startswith("gnnrun.tracking.export."):  # Only exporting and serving load these.
            importlib.import_module(module.name)
print(*sys.modules)
"""
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    unwanted = ["torch", "mlflow", "gnnrun.runs", "gnnrun.tasks", "gnnrun.graphs", "gnnrun.models"]
    assert [name for name in unwanted if name in imported] == []
