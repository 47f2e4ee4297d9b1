"""What MLflow shows of a run follows from the run's folder alone."""

import shutil
from pathlib import Path

import pytest
from helpers import TINY, mlflow_runs

from gnnrun.store.folders import RunFolder
from gnnrun.tracking.content import as_metrics
from gnnrun.tracking.mirror import Tracker


@pytest.fixture
def copied_run(gnnrun, empty_store):
    """A finished run of four epochs, copied into an outputs folder whose store has not heard of it."""
    original = gnnrun(f"{TINY} epochs=4").run
    copy = Path("other/runs", original.name).resolve()
    shutil.copytree(original, copy)
    Path("other/mlflow.db").write_bytes(empty_store)
    return RunFolder(copy)


def new_tracker(run):
    return Tracker(run.output_dir, pytest.fail)


def shown_in(output_dir):
    """All that the store holds of its only run, but for ids and times."""
    client, (run,) = mlflow_runs(output_dir)
    points = {}
    for key in run.data.metrics:
        history = client.get_metric_history(run.info.run_id, key)
        points[key] = sorted((point.step, point.value) for point in history)
    artifacts = sorted(artifact.path for artifact in client.list_artifacts(run.info.run_id))
    return {
        "status": run.info.status,
        "params": run.data.params,
        "tags": run.data.tags,
        "points": points,
        "artifacts": artifacts,
    }


def test_a_folder_alone_gives_what_training_logged_however_often_it_is_sent(copied_run):
    logged_live = shown_in("outputs")
    losses = copied_run.table("history")["val/loss"].tolist()
    assert logged_live["points"]["curves/val_loss"] == list(enumerate(losses, start=1))
    for _ in range(2):
        new_tracker(copied_run).sync(copied_run)
        assert shown_in("other") == logged_live


@pytest.mark.parametrize("is_same_tracker", [True, False])
def test_curves_grow_with_the_folder(copied_run, is_same_tracker):
    finished = copied_run.result()
    history = copied_run.path / "history.csv"
    lines = history.read_text().splitlines(keepends=True)
    tracker = new_tracker(copied_run)
    with copied_run.claim():
        copied_run.write_result(finished.model_copy(update={"status": "running", "metrics": {}}))
        history.write_text("".join(lines[:3]))
        tracker.sync(copied_run, is_new=True)
        midway = shown_in("other")
    assert midway["status"] == "RUNNING"
    assert [step for step, _ in midway["points"]["curves/val_loss"]] == [1, 2]

    history.write_text("".join(lines))
    copied_run.write_result(finished)
    if not is_same_tracker:
        tracker = new_tracker(copied_run)
    tracker.sync(copied_run)
    assert shown_in("other") == shown_in("outputs")


def test_a_run_that_ended_before_its_start_was_sent_is_sent_once(copied_run):
    """A worker's calls reach the tracker late. Sending the run again would upload its artifacts again."""
    tracker = new_tracker(copied_run)
    tracker.sync(copied_run, is_new=True)
    (copied_run.path / "sent_again.png").touch()
    tracker.sync(copied_run)
    assert shown_in("other") == shown_in("outputs")


@pytest.mark.parametrize("content", ["x\n1\n", "epoch,val/loss\n1,y\n"])
def test_a_damaged_history_does_not_keep_a_run_from_being_sent(copied_run, content):
    (copied_run.path / "history.csv").write_text(content)
    new_tracker(copied_run).sync(copied_run)
    shown = shown_in("other")
    assert shown["status"] == "FINISHED"
    assert "curves/val_loss" not in shown["points"]


def test_a_run_deleted_in_mlflow_stays_deleted(copied_run):
    tracker = new_tracker(copied_run)
    tracker.catch_up(copied_run)
    client, (run,) = mlflow_runs("other")
    client.delete_run(run.info.run_id)
    tracker.catch_up(copied_run)
    tracker.add(copied_run, {"later": 1.0})
    assert mlflow_runs("other")[1] == []


def test_artifacts_are_found_after_the_outputs_folder_has_moved(gnnrun):
    gnnrun(f"{TINY} epochs=1")
    shutil.move("outputs", "moved")
    assert {"config.yaml", "curves.png"} <= set(shown_in("moved")["artifacts"])


def test_keys_and_values_that_mlflow_would_refuse_are_mended():
    metrics = {"explain/a,b/value": 1.0, "explain//..": 2.0, "undefined": float("nan")}
    assert as_metrics(metrics) == {"explain/a_b/value": 1.0, "explain/_/_": 2.0}
