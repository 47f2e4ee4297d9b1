"""Where a run's files go: nowhere twice on this disk, whole to a server, and back again by `runs:/<id>`.

scripts/check-mlflow sets GNNRUN_TEST_DATABASE, so that the server and the shared database are PostgreSQL.
"""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import requests
from exported_models import load_model
from helpers import TINY, mlflow_runs, wait_for

from gnnrun.cli.main import main
from gnnrun.errors import InputError
from gnnrun.store.folders import RunFolder
from gnnrun.tracking.artifacts import local_path
from gnnrun.tracking.fetch import run_folder_of
from gnnrun.tracking.stores.settings import environment
from gnnrun.tracking.ui.server import stop

DATABASE = os.environ.get("GNNRUN_TEST_DATABASE")


@pytest.fixture(scope="module")
def server_address(tmp_path_factory, empty_store):
    folder = tmp_path_factory.mktemp("server")
    (folder / "server.db").write_bytes(empty_store)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", DATABASE or "sqlite:///server.db"]
    server = subprocess.Popen(command, cwd=folder, env=environment() | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"})

    def answers():
        assert server.poll() is None
        try:
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=5).ok
        except requests.RequestException:
            return False

    try:
        wait_for(answers)
        yield f"http://127.0.0.1:{port}"
    finally:
        stop(server)


@pytest.fixture
def on_server(gnnrun, server_address, monkeypatch, tmp_path):
    """A finished run's folder, a client of the server, and the run there."""
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server_address)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)
    done = gnnrun(f"{TINY} epochs=2 mlflow.experiment={tmp_path.name}")
    assert not done.err
    client, (run,) = mlflow_runs(experiment=tmp_path.name)
    return done.run.resolve(), client, run.info.run_id


def files_in(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock"]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def test_local_artifacts_take_no_room_and_collecting_them_leaves_the_run_whole(gnnrun):
    from click.testing import CliRunner
    from mlflow.cli import gc

    folder = gnnrun(f"{TINY} epochs=1").run
    gnnrun(f"explain {folder} --item 3 --steps 1")
    before = files_in(folder)
    client, (run,) = mlflow_runs()
    artifacts = local_path(run.info.artifact_uri)
    shown = files_in(artifacts)
    assert {"curves.png", "config.yaml"} <= shown.keys() and "weights.pt" not in shown
    assert any(name.startswith("explanations/3/") for name in shown)
    assert all((artifacts / name).samefile(folder / name) for name in shown)

    client.log_text(run.info.run_id, "overwritten", "depth.csv")
    client.delete_run(run.info.run_id)
    store = client.tracking_uri
    assert CliRunner().invoke(gc, ["--backend-store-uri", store], env={"MLFLOW_TRACKING_URI": store}).exit_code == 0
    assert not files_in(artifacts)
    assert files_in(folder) == before


def test_every_experiment_and_model_follows_a_moved_folder(without_plots):
    for experiment in ("Default", "paper"):
        assert main([*TINY.split(), "epochs=0", f"mlflow.experiment={experiment}"]) == 0
    client, (run,) = mlflow_runs(experiment="paper")
    client.create_registered_model("model")
    client.create_model_version("model", f"{run.info.artifact_uri}/model", run.info.run_id)
    elsewhere = client.create_experiment("elsewhere", Path("own/artifacts").resolve().as_uri())
    shutil.move("outputs", "moved")

    for experiment in ("Default", "paper"):
        client, (run,) = mlflow_runs("moved", experiment)
        assert (local_path(run.info.artifact_uri) / "config.yaml").exists()
    assert client.get_model_version("model", "1").source == f"{run.info.artifact_uri}/model"
    assert client.get_experiment(elsewhere).artifact_location.endswith("/own/artifacts")
    assert run_folder_of(f"runs:/{run.info.run_id}", Path("moved")).result().config.mlflow.experiment == "paper"


@pytest.mark.parametrize("database", ["shared.db", "alice/outputs/mlflow.db"])
def test_in_a_shared_database_each_user_keeps_their_own_artifacts(
    without_plots, empty_store, monkeypatch, tmp_path, database
):
    Path("alice/outputs").mkdir(parents=True)
    Path("bob").mkdir()
    Path(database).write_bytes(empty_store)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", DATABASE or f"sqlite:///{tmp_path / database}")
    for user in ("alice", "bob"):
        monkeypatch.chdir(tmp_path / user)
        assert main([*TINY.split(), "epochs=0", f"mlflow.experiment={tmp_path.name}", f"mlflow.run_name={user}"]) == 0

    monkeypatch.chdir(tmp_path)
    client, runs = mlflow_runs("alice/outputs", tmp_path.name)
    assert len(runs) == 2
    for run in runs:
        outputs = tmp_path / run.info.run_name / "outputs"
        assert [path.name for path in (outputs / "artifacts").iterdir()] == [run.info.run_id]
        assert "config.yaml" in {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
        assert run_folder_of(f"runs:/{run.info.run_id}").output_dir == outputs


def test_a_place_that_somebody_chose_for_artifacts_gets_the_whole_folder(gnnrun, without_plots):
    client, _ = mlflow_runs()
    client.create_experiment("team", Path("team's disk").resolve().as_uri())
    folder = gnnrun(f"{TINY} epochs=0 mlflow.experiment=team").run
    _, (run,) = mlflow_runs(experiment="team")
    assert files_in(Path("team's disk", run.info.run_id, "artifacts")) == files_in(folder)


def test_a_colleague_uses_a_run_without_our_disk(gnnrun, on_server):
    folder, client, run_id = on_server
    assert run_folder_of(f"runs:/{run_id}") == RunFolder(folder)
    assert files_in(client.download_artifacts(run_id, "", ".")).keys() >= files_in(folder).keys()
    gnnrun(f"predict {folder} --out ours.csv")
    original = files_in(folder)
    shutil.rmtree(folder)

    gnnrun(f"predict runs:/{run_id} --out theirs.csv")
    assert Path("theirs.csv").read_text() == Path("ours.csv").read_text()
    copy = run_folder_of(f"runs:/{run_id}").path
    assert files_in(copy) == original
    downloaded = (copy / "weights.pt").stat().st_mtime_ns
    assert (run_folder_of(f"runs:/{run_id}").path / "weights.pt").stat().st_mtime_ns == downloaded
    (copy / "weights.pt").write_text("damaged")
    assert files_in(run_folder_of(f"runs:/{run_id}").path) == original


def test_a_colleague_registers_a_run_that_is_only_on_the_server(gnnrun, on_server, tmp_path):
    folder, client, run_id = on_server
    gnnrun(f"export {folder} --out model")
    local = load_model("model")
    shutil.rmtree(folder)
    gnnrun(f"export runs:/{run_id} --register {tmp_path.name}")
    assert client.get_model_version(tmp_path.name, "1").run_id == run_id
    registered = load_model(f"models:/{tmp_path.name}/1")
    assert registered.predict(local.input_example).equals(local.predict(local.input_example))


def test_a_download_that_is_not_whole_is_not_kept(on_server):
    folder, client, run_id = on_server
    shutil.rmtree(folder)
    client.log_text(run_id, "cut short", "weights.pt")
    with pytest.raises(InputError, match="is damaged"):
        run_folder_of(f"runs:/{run_id}")
    assert not [path for path in Path("cache/gnnrun/mlflow").iterdir() if path.is_dir()]


def test_later_files_reach_the_server_and_links_do_not(gnnrun, on_server, server_address):
    folder, client, run_id = on_server
    Path("private.txt").write_text("not the run's")
    (folder / "notes.txt").symlink_to(Path("private.txt").resolve())
    gnnrun(f"probe {folder} equivariance")
    names = {artifact.path for artifact in client.list_artifacts(run_id)}
    assert "equivariance.png" in names and "notes.txt" not in names
    assert f"{server_address}/#/experiments/" in gnnrun("ui").out
    assert f"/runs/{run_id}?workflowType=machine_learning" in gnnrun("ui").out


def test_resume_uploads_a_run_that_the_server_has_without_its_folder(gnnrun, on_server, server_address):
    folder, client, run_id = on_server
    before = client.get_run(run_id)
    location = before.info.artifact_uri.removeprefix("mlflow-artifacts:")
    requests.delete(f"{server_address}/api/2.0/mlflow-artifacts/artifacts{location}/result.json").raise_for_status()
    with pytest.raises(InputError, match="gnnrun resume"):
        run_folder_of(f"runs:/{run_id}", Path("elsewhere"))
    gnnrun(f"resume {folder}")
    assert run_folder_of(f"runs:/{run_id}", Path("elsewhere")).status(thorough=True) == "finished"
    assert client.get_run(run_id).info.end_time == before.info.end_time
    assert not Path("elsewhere").exists()


def test_resume_uploads_a_run_that_was_made_offline(
    gnnrun, without_plots, server_address, monkeypatch, tmp_path_factory
):
    folder = gnnrun(f"{TINY} epochs=1 mlflow.experiment=offline").run
    gnnrun(f"resume {folder} mlflow.tracking_uri={server_address}")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", server_address)
    client, (run,) = mlflow_runs(experiment="offline")
    copy = tmp_path_factory.mktemp("copy")
    assert files_in(client.download_artifacts(run.info.run_id, "", copy)) == files_in(folder)


def test_what_names_no_run_is_refused(gnnrun):
    client, _ = mlflow_runs()
    not_ours = client.create_run("0", tags={"gnnrun.run": "../other"}).info.run_id
    for uri, said in [
        ("runs:/abc", "names no run"),
        (f"runs:/{'0' * 32}", "has no run"),
        (f"runs:/{not_ours}", "not trained"),
    ]:
        with pytest.raises(InputError, match=said):
            run_folder_of(uri)
    with pytest.raises(InputError, match="There is no MLflow store"):
        run_folder_of(f"runs:/{not_ours}", Path("elsewhere"))
    assert not Path("elsewhere").exists()
