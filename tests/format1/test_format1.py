"""What gnnrun 0.1.0 stored opens, and behaves as it did. make.py wrote the archive."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import mlflow_runs, result_of, text_table

from gnnrun import load
from gnnrun.inference.writing import write_table

ARCHIVE = Path(__file__).with_name("outputs.tar.xz")
with tarfile.open(ARCHIVE) as archive:
    INDEX = json.load(archive.extractfile("index.json"))
RUNS = INDEX["runs"]
WITHOUT_PREDICTIONS = ("contrast", "reconstruct", "cluster", "walks")
ONLY_AS_FILES = ("node_awkward", "triples_mirrored")
"""In the first, the text 0 is a blank and 0.0 is not. In the second, the release took the header for a triple."""


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    shutil.unpack_archive(ARCHIVE, folder)
    return folder


@pytest.fixture
def restore(gnnrun, unpacked, monkeypatch):
    """Copies some of the stored folders here. Runs name their data by its full path, which is made to point here."""
    here = Path.cwd()
    monkeypatch.setenv("GNNRUN_DATA", str(here / "data/public"))
    shutil.copytree(unpacked / "data", "data")

    def copy(*folders):
        for folder in folders:
            shutil.copytree(unpacked / folder, folder, dirs_exist_ok=True)
            for path in (*Path(folder).rglob("*.json"), *Path(folder).rglob("*.yaml")):
                path.write_text(path.read_text().replace(INDEX["home"], str(here)))
        return Path(folders[0])

    return copy


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def assert_same_table(found, expected, tolerance=1e-5):
    pd.testing.assert_frame_equal(pd.read_csv(found), pd.read_csv(expected), rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", RUNS)
def test_a_run_predicts_what_it_did_and_is_left_as_it_was(gnnrun, restore, unpacked, name):
    run = restore(RUNS[name]["folder"])
    before = contents(run)
    said = gnnrun(f"predict {run} --trust --out again.csv --embeddings rows.csv").out
    assert "changed" not in said
    assert "that the run saved" not in said
    assert_same_table("again.csv", run / "predictions.csv")
    if RUNS[name]["new_files"]:
        gnnrun(f"predict {run} --out new.csv", *RUNS[name]["new_files"])
        assert_same_table("new.csv", unpacked / "expected" / f"{name}.csv")
    assert contents(run) == before


@pytest.mark.filterwarnings("ignore::gnnrun.errors.RunWarning")
@pytest.mark.parametrize("name", [name for name in RUNS if RUNS[name]["new_files"] and name not in ONLY_AS_FILES])
def test_a_loaded_run_predicts_from_frames_what_it_did_from_files(restore, unpacked, name):
    model = load(restore(RUNS[name]["folder"]))
    paths = dict(option.removeprefix("dataset.").split("=") for option in RUNS[name]["new_files"])
    tables = {
        key: dict(np.load(path)) if path.endswith(".npz") else pd.read_csv(path, keep_default_na=False)
        for key, path in paths.items()
    }
    shutil.rmtree("data")
    write_table(model.predict(**tables), Path("new.csv"))
    assert_same_table("new.csv", unpacked / "expected" / f"{name}.csv")


@pytest.mark.parametrize("name", RUNS)
def test_a_run_that_was_killed_at_its_start_ends_as_it_would_have(gnnrun, restore, unpacked, name, monkeypatch):
    """Reading, splitting, fitting and training must all go as they did in the release."""
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)
    run = restore(RUNS[name]["folder"], RUNS["contrast"]["folder"])
    saved = result_of(run)
    (run / "result.json").write_text(json.dumps(saved | {"status": "running", "metrics": {}}))
    (run / "predictions.csv").unlink()
    gnnrun(f"resume {run} --trust")
    assert_same_table(run / "predictions.csv", unpacked / run / "predictions.csv", tolerance=2e-3)
    scores = {key: value for key, value in saved["metrics"].items() if key.startswith(("test/", "baseline/"))}
    assert {key: result_of(run)["metrics"][key] for key in scores} == pytest.approx(scores, rel=0.02, abs=0.02)


@pytest.mark.parametrize(
    "name",
    [
        "node",
        "node_awkward",
        "edge_awkward",
        "link_users_and_items",
        "triples",
        "graph_molecules",
        "series",
        "forecast",
        "disaggregate_submeters",
        "events",
        "locate",
        "rating",
        "contrast",
    ],
)
def test_a_run_can_be_reported_probed_and_explained(gnnrun, restore, name):
    run = restore(RUNS[name]["folder"])
    saved = result_of(run)
    before = contents(run)
    score = saved["metrics"][f"test/{saved['score']['shown'][0]}"]
    gnnrun(f"report {run}")
    assert pd.read_csv(run / "summary.csv")[f"test/{saved['score']['shown'][0]}"][0] == pytest.approx(score)
    record = {path: digest for path, digest in before.items() if path.suffix != ".png"}
    assert record.items() <= contents(run).items()

    gnnrun(f"probe {run} equivariance trials=1")
    assert result_of(run)["metrics"].items() > saved["metrics"].items()
    if name not in WITHOUT_PREDICTIONS:
        item = text_table(run / "predictions.csv")["id"].iloc[-1]
        assert "predicted" in gnnrun(f"explain {run} --steps 2 --item", item).out
    gnnrun(f"predict {run} --out again.csv")
    assert_same_table("again.csv", run / "predictions.csv")


@pytest.mark.parametrize(
    ("source", "task"), [("contrast", "task=node"), ("node", "task=node"), ("contrast_molecules", "task=graph")]
)
def test_a_new_run_starts_from_an_old_one(gnnrun, restore, source, task):
    run = restore(RUNS[source]["folder"])
    line = RUNS[source]["command"].replace("task=contrast", "")
    notes = gnnrun(f"{line} {task} init_from={run} freeze=true epochs=1").result["notes"]
    assert any(note.startswith("The encoder starts from an earlier run, and is frozen") for note in notes)
    assert source == "node" or not any("afresh" in note for note in notes)


def test_an_old_run_that_saw_the_test_labels_is_refused_as_a_start(gnnrun, restore):
    run = restore(RUNS["node"]["folder"])
    assert "would leak" in gnnrun(f"{RUNS['node']['command']} init_from={run} seed=1", status=2).err


def test_an_interrupted_run_goes_on_from_its_checkpoint(gnnrun, restore):
    run = restore(INDEX["interrupted"])
    whole = restore(INDEX["uninterrupted"])
    assert (run / "checkpoint.pt").exists()
    assert "starts again" not in gnnrun(f"resume {run}").out
    assert_same_table(run / "history.csv", whole / "history.csv", tolerance=1e-3)
    assert_same_table(run / "predictions.csv", whole / "predictions.csv", tolerance=1e-3)


def test_sweeps_and_searches_open_and_finish(gnnrun, restore):
    restore("outputs")
    summary = Path(INDEX["sweep"], "summary.csv")
    # The release drew its intervals too narrow.
    saved = pd.read_csv(summary).drop(columns=["difference_low", "difference_high"])
    gnnrun(f"report {INDEX['sweep']}")
    pd.testing.assert_frame_equal(pd.read_csv(summary)[saved.columns], saved)

    gnnrun(f"resume {INDEX['interrupted_sweep']}")
    assert pd.read_csv(Path(INDEX["interrupted_sweep"], "summary.csv"))["runs"].tolist() == [3]

    assert not gnnrun(f"resume {INDEX['search']}").runs
    assert len(gnnrun(f"resume {INDEX['interrupted_search']}").runs) == 2
    trials = [pd.read_csv(Path(INDEX[name], "trials.csv")) for name in ("search", "interrupted_search")]
    pd.testing.assert_frame_equal(trials[0].head(2), trials[1].head(2))
    assert len(trials[1]) == 4
    assert len(gnnrun(f"--config-dir {INDEX['search']} experiment=best").runs) == 2


def test_the_store_keeps_its_runs_and_takes_new_ones(gnnrun, restore):
    restore("outputs")
    stored = {run.name for run in Path("outputs/runs").iterdir()}
    new = gnnrun("dataset=sbm dataset.size=100 epochs=2").run
    client, runs = mlflow_runs()
    by_folder = {run.data.tags["gnnrun.run"]: run for run in runs}
    assert set(by_folder) == stored | {new.name}
    folder = Path(RUNS["node"]["folder"])
    old = by_folder[folder.name]
    assert old.data.metrics["test/accuracy"] == result_of(folder)["metrics"]["test/accuracy"]
    assert len(client.get_metric_history(old.info.run_id, "curves/val_loss")) == 3
    assert "curves.png" in {artifact.path for artifact in client.list_artifacts(old.info.run_id)}
