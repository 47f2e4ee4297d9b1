"""`task=graph` on windows of a recording."""

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, edit, refusal, result_of, text_table
from scipy import signal, stats

from gnnrun.graphs.batching import window_statistics


@pytest.mark.parametrize("graph", ["similarity", "learned"])
def test_activities_are_learned_and_a_new_recording_is_aligned_by_name(gnnrun, graph):
    done = gnnrun(f"{sample_files.series()} graph={graph} graph.k=1 epochs=10 task.reference=forest")
    assert min(done.metrics["test/accuracy"], done.metrics["forest/accuracy"]) > 0.8
    assert {"graph.png", "confusion.png"} < {path.name for path in done.run.iterdir()}
    assert set(text_table(done.run / "graph.csv")["target"]) == {"arm", "hip", "leg"}
    table = text_table("series.csv").drop(columns="activity").assign(extra="1.5")
    table[table.columns[::-1]].to_csv("new.csv", index=False)
    gnnrun(f"predict {done.run} dataset.path=new.csv --out new-predictions.csv")
    both = pd.read_csv(done.run / "predictions.csv").merge(pd.read_csv("new-predictions.csv"), on="id")
    assert len(both) > 300
    assert np.allclose(both["p_sit_x"], both["p_sit_y"], atol=1e-5)
    table.drop(columns="hip_y").to_csv("new.csv", index=False)
    assert "some columns of: hip" in gnnrun(f"predict {done.run} dataset.path=new.csv --out other.csv", status=2).err


def four_subjects():
    line = sample_files.series()
    edit("series.csv", lambda table: table.assign(subject=table.index * 4 // len(table)))
    return f"{line} split=subject"


def test_each_subject_is_tested_on_in_turn_from_window_statistics(gnnrun, without_plots):
    options = "task.window_features=statistics model=sage pooling=sensors hidden=16 lr=0.02 epochs=6"
    runs = gnnrun(f"{four_subjects()} split.fold=all {options} task.reference=none").runs
    held_out = set()
    for run in runs:
        table = text_table(run / "predictions.csv")
        subjects = table["id"].str.partition("@")[0].groupby(table["split"]).unique()
        held_out.add((*subjects["test"], *subjects["val"]))
    assert held_out == {("0", "1"), ("1", "2"), ("2", "3"), ("3", "0")}
    assert np.mean([result_of(run)["metrics"]["test/accuracy"] for run in runs]) > 0.7
    gnnrun(f"predict {runs[0]} dataset.path=series.csv --out new.csv")
    saved = pd.read_csv(runs[0] / "predictions.csv")
    assert np.allclose(pd.read_csv("new.csv")["p_sit"], saved["p_sit"], atol=1e-5)


def test_subjects_that_are_named_for_validation_are_no_folds():
    line = four_subjects()
    split = assemble(f"{line} split.val=[1] split.fold=1").task.split
    assert (split.num_folds, split.notes) == (3, ("Subjects held out in fold 1: 1 for validation; 2 for testing.",))
    assert "4 folds" in refusal(f"{line} split.fold=4")
    assert "Leave one out" in refusal(f"{line} split.fold=all split.test=[1]")


def test_window_statistics_are_those_of_scipy():
    x = np.random.default_rng(0).exponential(size=63)
    frequency, power = signal.periodogram(x, scaling="spectrum")
    bands = np.histogram(frequency, [0, 1 / 32, 1 / 16, 1 / 8, 1 / 4, 1 / 2], weights=power / 2)[0]
    extremes = [x.max() - x.mean(), x.min() - x.mean()]
    shape = [np.abs(np.diff(x)).mean(), stats.skew(x), stats.kurtosis(x, fisher=False)]
    found = window_statistics.statistics_of(torch.from_numpy(x).view(1, 1, -1, 1))
    assert found.ravel().tolist() == pytest.approx([x.mean(), x.std(), *extremes, *shape, *bands], rel=1e-5)
    assert window_statistics.statistics_of(torch.full((1, 1, 1, 1), 0.1)).ravel()[1:].tolist() == [0] * 11


def test_a_statistic_is_ranked_among_the_quantiles():
    quantiles = torch.tensor([[[0.0, 2, 2, 2, 10]]])
    values = torch.tensor([-5.0, 1, 2, 4, 99]).view(-1, 1, 1)
    shares = window_statistics.ranked(values, quantiles).ravel() / 12**0.5 + 0.5
    assert shares.tolist() == pytest.approx([0, 0.5 / 4, 2 / 4, 3.25 / 4, 1], abs=1e-6)


def test_statistics_are_ranked_among_the_training_subjects_alone():
    def quantiles():
        return assemble(f"{line} task.window_features=statistics model=sage").task.data.quantiles

    line = four_subjects()
    before = quantiles()
    edit("series.csv", lambda table: table.assign(arm_x=table["arm_x"].mask(table["subject"] > "1", "77")))
    assert torch.equal(quantiles(), before)
