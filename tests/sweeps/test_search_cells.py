"""`gnnrun tune ... each=KEY`: a search for each cell, which trains no setting twice, and what it leaves behind."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
import pytest
from helpers import CONFIGS, TINY, mlflow_runs, result_of
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.progress import ConsoleReporter
from gnnrun.reports.plots.search import importances
from gnnrun.store.records import Choices, Interval
from gnnrun.store.trials.cells import make_cells
from gnnrun.store.trials.log import Trial
from gnnrun.sweeps.search.proposals import propose
from gnnrun.tracking.mirror import Tracker

pytestmark = pytest.mark.usefixtures("without_plots")
SEARCH = f"tune {TINY} epochs=5 reruns=2"
BASES = plan_jobs(["model=gcn,sage,mlp"], CONFIGS)


@pytest.fixture
def without_search_plots(monkeypatch):
    monkeypatch.setattr("gnnrun.reports.plots.search._by_data", lambda search: {})


def the_search():
    (folder,) = Path("outputs/searches").iterdir()
    return folder


def the_trials():
    return pd.read_csv(the_search() / "trials.csv")


def outcomes(runs):
    return [((run / "history.csv").read_text(), result_of(run)["metrics"]["test/accuracy"]) for run in runs]


def search_runs(experiment="gnnrun"):
    """The search's own MLflow run, and those of its trials."""
    connection = Tracker(Path("outputs").resolve(), print).connect(experiment)
    runs = connection.client.search_runs([connection.experiment_id], f"tags.`gnnrun.search` = '{the_search().name}'")
    (parent,) = [run for run in runs if "mlflow.parentRunId" not in run.data.tags]
    return parent, [run for run in runs if run.data.tags.get("mlflow.parentRunId") == parent.info.run_id]


def test_each_model_on_each_data_set_gets_the_budget_and_its_own_winner(gnnrun):
    done = gnnrun(
        "tune model=gcn,mlp dataset=sbm,ba_shapes 'lr=tag(log,interval(1e-3,1e-1))' hidden=4,8 each=model trials=3 "
        "reruns=2 epochs=5 mlflow.experiment=paper mlflow.tags.team=graphs"
    )
    trials = the_trials()
    assert trials.groupby(["model", "dataset"]).size().tolist() == [3, 3, 3, 3]
    best = trials.loc[trials.groupby(["model", "dataset"])["score"].idxmax()].set_index(["model", "dataset"])
    assert len(done.runs) == 8
    for run in done.runs:
        result = result_of(run)
        assert list(result["swept"]) == ["model", "dataset", "seed"]
        chosen = best.loc[result["swept"]["model"], result["swept"]["dataset"]]
        assert (result["config"]["lr"], result["config"]["hidden"]) == (chosen["lr"], chosen["hidden"])
        assert f"lr={chosen['lr']}" in result["overrides"]
        assert result["command"].startswith("gnnrun tune")
    assert pd.read_csv(done.sweep / "pivot.csv")["model"].tolist()[:2] == ["gcn", "mlp"]
    for name in ("search_history.png", "search_options.png"):
        assert (the_search() / name).read_bytes().startswith(b"\x89PNG")
    reported = gnnrun(f"report {the_search()}").out
    for (model, dataset), chosen in best.iterrows():
        assert f"{model} {dataset} {chosen['lr']} {chosen['hidden']}" in " ".join(reported.split())
    assert "chosen lr" in (done.sweep / "report.html").read_text()

    parent, children = search_runs("paper")
    assert parent.info.status == "FINISHED"
    logged = {
        (run.data.params["model"], run.data.params["dataset"], float(run.data.params["lr"])): run for run in children
    }
    assert len(children) == len(logged) == 12
    for row in trials.itertuples():
        run = logged[row.model, row.dataset, row.lr]
        assert run.data.metrics["trial/val_accuracy"] == pytest.approx(row.score)
        assert run.data.tags["team"] == "graphs"
    assert len(mlflow_runs("outputs", "paper")[1]) == 8

    assert not gnnrun(f"resume {the_search()}").runs
    assert len(search_runs("paper")[1]) == 12
    again = gnnrun(f"--config-dir {the_search()} experiment=best")
    assert outcomes(again.runs) == outcomes(done.runs)
    assert [result_of(run)["swept"] for run in again.runs] == [result_of(run)["swept"] for run in done.runs]


def test_no_test_label_of_a_fold_helps_to_choose_for_it(gnnrun, without_search_plots):
    """The test part of each split is the validation part of the other."""
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    x = y[:, None] + rng.normal(size=(90, 4))
    first, second, third = (np.arange(90) // 30 == part for part in range(3))
    masks = {
        "train_mask": np.stack([first, first], 1),
        "val_mask": np.stack([second, third], 1),
        "test_mask": np.stack([third, second], 1),
    }

    def search(labels, more):
        np.savez("graph.npz", x=x, y=labels, edge_index=rng.integers(90, size=(2, 50)), **masks)
        line = "tune dataset=npz dataset.path=graph.npz model=mlp lr=0.001,0.03,0.3 epochs=5 reruns=2"
        done = gnnrun(f"{line} {more}")
        folder = Path(done.out.split("--config-dir ")[-1].split()[0])
        return done, pd.read_csv(folder / "trials.csv")

    done, honest = search(y, "split.fold=all")
    _, flipped = search(np.where(third, 1 - y, y), "split.fold=all")
    assert honest[honest["split.fold"] == 0].equals(flipped[flipped["split.fold"] == 0])
    assert not honest.equals(flipped)
    best = honest.loc[honest.groupby("split.fold")["score"].idxmax(), "lr"].tolist()
    configs = [result_of(run)["config"] for run in done.runs]
    expected = [(fold, best[fold]) for fold in (0, 0, 1, 1)]
    assert [(config["split"]["fold"], config["lr"]) for config in configs] == expected

    done, _ = search(y, "")
    assert {result_of(run)["config"]["split"]["fold"] for run in done.runs} == {0}


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_small_space_ends_early_and_an_idle_option_makes_no_new_setting(gnnrun, without_search_plots, jobs):
    done = gnnrun(f"{SEARCH} layers=1,2 hidden=4,8,16 trials=20 jobs={jobs}")
    trials = the_trials()
    assert trials["layers"].value_counts().to_dict() == {1: 1, 2: 3}
    assert sorted(trials.loc[trials["layers"] == 2, "hidden"]) == [4, 8, 16]
    assert "ends after 4 trials" in done.out
    assert len(search_runs()[1]) == 4


def test_a_cell_that_fails_does_not_hold_up_the_others(gnnrun, without_search_plots):
    done = gnnrun(f"{SEARCH} trainer.optimizer=sgd lr=1e30,0.1 each=lr hidden=4,8", status=1)
    assert [result_of(run)["config"]["lr"] for run in done.runs] == [0.1, 0.1]
    assert "No trial of lr=1e+30 succeeded" in done.err


def test_a_stopped_search_ends_as_a_whole_one_does(gnnrun, monkeypatch, without_search_plots):
    def stop(self, name, row):
        if name == "model=mlp trial 3":
            raise KeyboardInterrupt

    line = f"{SEARCH} model=gcn,mlp each=model 'lr=interval(0.001,0.1)' trials=4"
    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "epoch", stop)
        gnnrun(line, status=130)
    assert search_runs()[0].info.status == "KILLED"
    gnnrun("resume")
    parent, children = search_runs()
    assert (parent.info.status, len(children)) == ("FINISHED", 8)

    gnnrun(f"{line} output_dir=whole")
    (whole,) = Path("whole/searches").iterdir()
    assert the_trials().equals(pd.read_csv(whole / "trials.csv"))
    assert json.loads((whole / "search.json").read_text())["each"] == ["model"]


def ended(cell, point, value):
    return optuna.trial.create_trial(params=point, distributions=cell.distributions, value=value)


def proposals(cell, budget, objective):
    taken = []
    for piece in range(budget):
        point = propose(cell, piece, budget, taken)
        if point is not None:
            taken.append(ended(cell, point, objective(point)))
    return [trial.params for trial in taken]


AXES = [
    (Choices(choices=[0.1, 0.2]), 2),
    (Interval(low=1, high=3, log=True), 3),
    (Interval(low=0.1, high=0.102, log=False), 3),
    (Interval(low=1e-4, high=1.0, log=True), 3000),
]


@given(st.sampled_from(AXES), st.integers(3, 12), st.integers(0, 100))
def test_proposals_never_repeat_and_leave_out_no_model(axis_and_size, budget, seed):
    axis, size = axis_and_size
    (cell,) = make_cells([base.with_values({"seed": seed}) for base in BASES], {"lr": axis}, ())
    points = proposals(cell, budget, lambda point: float(point["model"] == "gcn"))
    counts = Counter((point["model"], point["lr"]) for point in points)
    assert len(points) == len(counts) == min(budget, 3 * size)
    assert {model for model, _ in counts} == {"gcn", "sage", "mlp"}


def test_a_small_budget_is_steered_by_its_scores_after_a_quarter():
    (cell,) = make_cells(plan_jobs([], CONFIGS), {"lr": Interval(low=0.0, high=1.0, log=False)}, ())
    upwards = [point["lr"] for point in proposals(cell, 20, lambda point: point["lr"])]
    downwards = [point["lr"] for point in proposals(cell, 20, lambda point: -point["lr"])]
    assert sorted(upwards[:5]) == sorted(downwards[:5]) == [0.1, 0.3, 0.5, 0.7, 0.9]
    assert np.mean(upwards[5:10]) > 0.5 > np.mean(downwards[5:10])


def test_the_option_that_decides_the_score_is_the_important_one():
    space = {"lr": Interval(low=0.0, high=1.0, log=False), "dropout": Interval(low=0.0, high=1.0, log=False)}
    (cell,) = make_cells(plan_jobs([], CONFIGS), space, ())
    points = [{"lr": lr, "dropout": dropout} for lr, dropout in np.random.default_rng(0).random((20, 2)).tolist()]
    trials = [Trial(cell, ended(cell, point, point["dropout"])) for point in points]
    assert importances(cell, trials)["dropout"] > 0.9
    assert importances(cell, [Trial(cell, ended(cell, point, 1.0)) for point in points]) is None
