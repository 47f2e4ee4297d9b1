"""`gnnrun export --register`, with stores on this disk. tests/tracking/test_artifacts.py tries a server."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from exported_models import assert_same, load_model, own_import_path, predicted  # noqa: F401
from helpers import mlflow_runs

pytestmark = pytest.mark.usefixtures("without_plots")


@pytest.fixture
def trained(gnnrun):
    """A run, a request, and the answer to it."""
    run = gnnrun(f"{sample_files.network()} epochs=2").run
    expected = predicted(gnnrun, run, "dataset.nodes=nodes.csv", "dataset.edges=edges.csv")
    return run, {name: pd.read_csv(f"{name}.csv") for name in ("nodes", "edges")}, expected


def test_each_registration_is_a_version_of_its_own_that_belongs_to_the_run(gnnrun, trained, monkeypatch):
    run, request, expected = trained
    client, (logged,) = mlflow_runs()
    run_id = logged.info.run_id
    assert "models:/topics/1" in gnnrun(f"export {run} --register topics").out
    assert "models:/topics/2" in gnnrun(f"export runs:/{run_id} --register topics --out model").out
    versions = [client.get_model_version("topics", number) for number in ("1", "2")]
    assert [version.run_id for version in versions] == [run_id, run_id]
    assert {"model", "model-2"} <= {artifact.path for artifact in client.list_artifacts(run_id)}

    shutil.rmtree(run)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{Path('outputs/mlflow.db').resolve()}")
    first, second = load_model("models:/topics/1"), load_model("models:/topics/2")
    assert_same(first.predict(request), expected)
    assert first.metadata.model_uuid != second.metadata.model_uuid == load_model("model").metadata.model_uuid


def test_another_store_gets_the_run_and_the_model(gnnrun, trained, empty_store, monkeypatch):
    run, request, expected = trained
    Path("team.db").write_bytes(empty_store)
    uri = f"sqlite:///{Path('team.db').resolve()}"
    assert f"MLFLOW_TRACKING_URI={uri}" in gnnrun(f"export {run} --register topics mlflow.tracking_uri={uri}").out
    assert not mlflow_runs()[0].search_registered_models()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    assert_same(load_model("models:/topics/1").predict(request), expected)
