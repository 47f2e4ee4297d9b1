"""A sweep from its command to its table, its report and MLflow."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, mlflow_runs, result_of

import gnnrun as package
from gnnrun.errors import InputError


def test_the_main_job_ends_in_an_answer(gnnrun):
    done = gnnrun("layers=16,2 seed=0,1,2 epochs=30")
    summary = pd.read_csv(done.sweep / "summary.csv")
    deep, shallow = np.reshape([result_of(run)["metrics"]["test/accuracy"] for run in done.runs], (2, 3))
    assert summary["layers"].tolist() == [2, 16]
    assert summary["best_on_validation"].tolist() == [True, False]
    assert summary.loc[0, ["test/accuracy", "test/accuracy_sd"]].tolist() == pytest.approx(
        [shallow.mean(), shallow.std(ddof=1)]
    )
    assert summary.loc[1, "difference"] == pytest.approx((deep - shallow).mean())
    assert shallow.mean() > 0.8
    assert "Best on validation: layers=2" in done.out
    assert "device=auto chose" in done.out
    assert not done.err
    assert "\x1b" not in done.out
    page = (done.sweep / "report.html").read_text()
    assert f"{shallow.mean():.3f} ± {shallow.std(ddof=1):.3f}" in page
    assert page.count("data:image/png") == 3
    assert "http" not in page.replace("data:image", "").split("base64")[0]


def test_mlflow_holds_curves_and_final_values_apart(gnnrun):
    done = gnnrun(f"{TINY} layers=2,16 epochs=7")
    client, runs = mlflow_runs()
    assert [run.info.run_name for run in runs] == ["gcn layers=2 seed=0", "gcn layers=16 seed=0"]
    run = runs[1]
    history = pd.read_csv(done.runs[1] / "history.csv")
    assert run.info.status == "FINISHED"
    assert run.data.params["layers"] == "16"
    assert run.data.tags["gnnrun.sweep"] == done.sweep.name
    for column in ("train/loss", "val/accuracy", "mad"):
        points = sorted(
            client.get_metric_history(run.info.run_id, "curves/" + column.replace("/", "_")),
            key=lambda point: point.step,
        )
        assert [point.step for point in points] == list(range(1, 8))
        assert [point.value for point in points] == pytest.approx(history[column].tolist())
    for key, value in result_of(done.runs[1])["metrics"].items():
        assert [point.value for point in client.get_metric_history(run.info.run_id, key)] == [value]
    assert {"config.yaml", "curves.png", "depth.png", "embeddings.png"} <= {
        item.path for item in client.list_artifacts(run.info.run_id)
    }


def test_a_seed_gives_the_same_curves_alone_and_in_a_sweep(gnnrun):
    alone = gnnrun(f"{TINY} seed=1 epochs=6").run
    swept = gnnrun(f"{TINY} model=gat,gcn seed=0,1 epochs=6").runs
    is_same = [(run / "history.csv").read_text() == (alone / "history.csv").read_text() for run in swept]
    assert is_same == [False, False, False, True]


def test_failed_jobs_are_reported_and_the_rest_kept(gnnrun):
    done = gnnrun(f"{TINY} lr=1e30,0.01,1e25 trainer.optimizer=sgd epochs=5", status=1)
    assert [result_of(run)["status"] for run in done.runs] == ["failed", "finished", "failed"]
    assert [run.info.status for run in mlflow_runs()[1]] == ["FAILED", "FINISHED", "FAILED"]
    assert done.err.count("Try a lower lr") == 2
    assert pd.read_csv(done.sweep / "summary.csv")["runs"].tolist() == [1, 0, 0]


def test_report_and_artifacts_survive_a_move(gnnrun):
    done = gnnrun(f"{TINY} layers=1,2 epochs=2")
    sweep = done.sweep
    before = (done.sweep / "summary.csv").read_text()
    for path in sweep.glob("*.[pch]*"):
        path.unlink()
    shutil.move("outputs", "else where")
    gnnrun("report", "output_dir=else where")
    assert Path("else where/sweeps", sweep.name, "summary.csv").read_text() == before
    client, runs = mlflow_runs("else where")
    assert all(client.list_artifacts(run.info.run_id) for run in runs)
    assert not Path("outputs").exists()


def test_runs_of_different_commands_are_compared_on_what_differs(gnnrun):
    runs = [gnnrun(f"{TINY} model={model} epochs=2").run for model in ("gcn", "sage")]
    assert gnnrun("report", *runs).out.split()[:2] == ["model", "runs"]
    assert "Report: " in gnnrun("report", runs[0]).out


def test_text_in_the_report_stays_text(gnnrun):
    Path("<b>.csv").write_text("id,<script>,label\n" + "".join(f"n{row},{row % 7}.5,{row % 2}\n" for row in range(30)))
    page = (
        gnnrun("dataset=csv 'dataset.nodes=<b>.csv' graph=none seed=0,1 epochs=1").sweep / "report.html"
    ).read_text()
    assert "&lt;script&gt;" in page
    assert "<script>" not in page
    assert "<b>" not in page


def test_a_deleted_experiment_does_not_stop_the_next_run(gnnrun):
    gnnrun(f"{TINY} epochs=1")
    client, (run,) = mlflow_runs()
    client.delete_experiment(run.info.experiment_id)
    assert not gnnrun(f"{TINY} epochs=1").err


def test_from_python(gnnrun, capsys):
    results = package.run(*TINY.split(), "layers=1,2", "epochs=2", quiet=True)
    assert results.summary["layers"].tolist() == ["1", "2"]
    assert not capsys.readouterr().out
    assert results.runs[1]["metrics"] == result_of(results.runs[1]["folder"])["metrics"]
    with pytest.raises(InputError, match="Did you mean layers"):
        package.run("layer=2")


def test_rows_on_different_data_are_not_compared(gnnrun):
    done = gnnrun(f"{TINY} dataset.homophily=0.2,0.9 model=gcn,mlp epochs=20")
    best = pd.read_csv(done.sweep / "summary.csv").query("best_on_validation")
    assert best[["dataset.homophily", "model"]].to_numpy().tolist() == [[0.2, "mlp"], [0.9, "gcn"]]
    assert done.out.count("Best on validation") == 2


def test_more_epochs_are_not_advised_once_validation_has_levelled_off(gnnrun):
    early, late = (
        result_of(run) for run in gnnrun("dataset=sbm dataset.size=1000 graph=none model=mlp epochs=20,400").runs
    )
    assert late["metrics"]["best_epoch"] < 200
    assert [run["diagnosis"]["verdict"] for run in (early, late)] == ["unclear", "unclear"]
    assert [run["diagnosis"]["advice"] for run in (early, late)] == ["epochs=200", ""]
