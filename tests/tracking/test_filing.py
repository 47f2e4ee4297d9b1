"""Where a run is filed in MLflow, and what it says of where it came from."""

import getpass
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import TINY, mlflow_runs, noise, write

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.store.folders import RunFolder

pytestmark = pytest.mark.usefixtures("without_plots")


def experiments(client):
    return sorted(experiment.name for experiment in client.search_experiments())


def test_options_win_over_mlflows_variables(gnnrun, monkeypatch):
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "of the variable")
    monkeypatch.setenv("MLFLOW_RUN_CONTEXT", '{"team": "a", "ticket": 7, "mlflow.runName": "named"}')
    gnnrun(f"{TINY} epochs=0")
    gnnrun(f"{TINY} epochs=0 mlflow.experiment=paper mlflow.run_name=first mlflow.tags.team=b")
    _, (of_variables,) = mlflow_runs(experiment="of the variable")
    client, (of_options,) = mlflow_runs(experiment="paper")
    assert experiments(client) == ["Default", "gnnrun", "of the variable", "paper"]
    for run, name, team in [(of_variables, "named", "a"), (of_options, "first", "b")]:
        assert (run.info.run_name, run.data.tags["team"], run.data.tags["ticket"]) == (name, team, "7")
        assert not [key for key in run.data.params if key.startswith("mlflow")]


def test_a_number_in_a_file_is_a_name(gnnrun):
    Path("my.yaml").write_text("mlflow: {experiment: 2024, run_name: 7}")
    gnnrun(f"my.yaml {TINY} epochs=0")
    assert [run.info.run_name for run in mlflow_runs(experiment="2024")[1]] == ["7"]


def test_an_experiment_by_its_id(gnnrun, monkeypatch):
    client, _ = mlflow_runs()
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", client.create_experiment("made before"))
    assert not gnnrun(f"{TINY} epochs=0").err
    assert len(mlflow_runs(experiment="made before")[1]) == 1
    monkeypatch.setenv("MLFLOW_EXPERIMENT_ID", "77")
    assert "MLFLOW_EXPERIMENT_ID=77 was not found" in gnnrun(f"{TINY} epochs=0").err
    assert len(mlflow_runs()[1]) == 1


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("MLFLOW_RUN_CONTEXT", "team=a", "must be a JSON object"),
        ("MLFLOW_RUN_CONTEXT", '{"gnnrun.run": "a"}', "give gnnrun.run another name"),
        ("MLFLOW_SYSTEM_METRICS_SAMPLING_INTERVAL", "often", "MLFLOW_SYSTEM_METRICS_SAMPLING_INTERVAL"),
        ("MLFLOW_SYSTEM_METRICS_SAMPLING_INTERVAL", "-1", "must be a number above 0"),
    ],
)
def test_a_bad_variable_is_refused(gnnrun, monkeypatch, name, value, said):
    monkeypatch.setenv("MLFLOW_ENABLE_SYSTEM_METRICS_LOGGING", "true")
    monkeypatch.setenv(name, value)
    assert said in gnnrun(f"{TINY} epochs=0", status=2).err


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("mlflow.experiment= ", "needs a name"),
        (f"mlflow.run_name={'n' * 251}", "needs a name"),
        ("mlflow.tags={a/../b:1}", "takes no tag called a/../b"),
        ("mlflow.tags={hits@10:a}", "takes no tag called hits@10"),
        (f"mlflow.tags.a={'n' * 5001}", "too long"),
        ("mlflow.tags=[a,b]", "must be a mapping"),
    ],
    ids=range(6),
)
def test_what_mlflow_would_refuse_is_refused_before_training(gnnrun, option, said):
    assert said in gnnrun(f"{TINY} epochs=0", option, status=2).err


def test_a_sweep_stays_in_its_experiment_when_it_is_resumed_and_probed(gnnrun, monkeypatch):
    def interrupt(reporter, name, row):
        raise KeyboardInterrupt

    with monkeypatch.context() as first:
        first.setenv("MLFLOW_EXPERIMENT_NAME", "first")
        first.setattr(ConsoleReporter, "epoch", interrupt)
        started = gnnrun(f"{TINY} epochs=2 seed=0,1", status=130).run
    monkeypatch.setenv("MLFLOW_EXPERIMENT_NAME", "later")
    gnnrun("resume")
    probed = gnnrun(f"probe {started} equivariance")
    client, runs = mlflow_runs(experiment="first")
    assert [run.info.status for run in runs] == ["FINISHED"] * 2
    assert any(key.startswith("equivariance") for key in runs[0].data.metrics)
    assert "later" not in experiments(client)
    assert not probed.err


def test_a_run_of_another_store_says_how_to_reach_it(gnnrun):
    gnnrun(f"{TINY} epochs=1 mlflow.tracking_uri=sqlite:///outputs/mlflow.db output_dir=mine")
    (run,) = Path("mine/runs").iterdir()
    option = f"mlflow.tracking_uri=sqlite:///{Path('outputs/mlflow.db').resolve()}"
    assert not gnnrun(f"explain {run} --item 3 --steps 1", option).err
    assert not Path("mine/mlflow.db").exists()
    assert any(key.startswith("explain") for key in mlflow_runs()[1][0].data.metrics)

    Path("mine/mlflow.db").write_bytes(Path("outputs/mlflow.db").read_bytes())
    before = Path("outputs/mlflow.db").read_bytes()
    assert f"again with {shlex.quote(option)}" in gnnrun(f"resume {run}").err
    assert Path("outputs/mlflow.db").read_bytes() == before, "a folder must not decide where anything is sent"


def test_a_run_says_who_trained_what_on_which_data(gnnrun):
    write("nodes.csv", label=["a", "b"] * 30, copy=["a", "b"] * 30, **noise(60))
    as_somebody = "git -c user.name=A -c user.email=a@example.org"
    subprocess.run(f"git init -qb trunk && git add nodes.csv && {as_somebody} commit -qm Data", shell=True, check=True)
    commit = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    line = "dataset=csv dataset.nodes=nodes.csv dataset.label=label dataset.features=copy graph=knn epochs=1"
    clean = gnnrun(line)
    with Path("nodes.csv").open("a") as file:
        file.write("a,a,0,0,0\n")
    dirty = gnnrun(line)

    git = {"commit": commit, "branch": "trunk", "dirty": False}
    assert clean.result["origin"] == {"user": getpass.getuser(), "git": git, "mlflow_store": ""}
    by_folder = {run.data.tags["gnnrun.run"]: run for run in mlflow_runs()[1]}
    for done, is_dirty in [(clean, "false"), (dirty, "true")]:
        run = by_folder[done.run.name]
        tags = run.data.tags
        assert tags["gnnrun.command"] == f"gnnrun {line}"
        assert tags["mlflow.user"] == run.info.user_id == getpass.getuser()
        assert (tags["mlflow.source.git.commit"], tags["mlflow.source.git.dirty"]) == (commit, is_dirty)
        assert tags["gnnrun.warnings"] == "\n".join(done.result["warnings"]) != ""
        (data,) = run.inputs.dataset_inputs
        assert (data.dataset.name, data.dataset.digest) == ("nodes.csv", done.result["data_fingerprint"])
        assert json.loads(data.dataset.source) == {"uri": str(Path("nodes.csv").resolve())}


def test_system_metrics_go_through_the_run_folder(gnnrun, monkeypatch):
    assert not (gnnrun(f"{TINY} epochs=0 mlflow.experiment=off").run / "system.csv").exists()
    monkeypatch.setenv("MLFLOW_ENABLE_SYSTEM_METRICS_LOGGING", "true")
    monkeypatch.setenv("MLFLOW_SYSTEM_METRICS_SAMPLING_INTERVAL", "0.01")
    monkeypatch.setenv("MLFLOW_SYSTEM_METRICS_NODE_ID", "node_0")
    samples = RunFolder(gnnrun(f"{TINY} epochs=50").run).table("system")
    client, (run,) = mlflow_runs()
    name = "node_0/system_memory_usage_megabytes"
    points = sorted(client.get_metric_history(run.info.run_id, f"system/{name}"), key=lambda point: point.step)
    assert len(points) > 1
    assert [point.value for point in points] == samples[name].tolist()
    assert [point.timestamp / 1000 for point in points] == pytest.approx(samples["time"].tolist(), abs=0.002, rel=0)


def test_a_call_from_python_leaves_the_caller_as_it_was(gnnrun):
    script = f"""
import logging, os
import gnnrun

def state():
    return dict(os.environ), logging.getLogger("urllib3").level

before = state()
gnnrun.run(*"{TINY} epochs=0 mlflow.tracking_uri=sqlite:///outputs/mlflow.db".split(), quiet=True)
assert state() == before, set(state()[0].items()) ^ set(before[0].items())

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
import mlflow
assert logging.getLogger("mlflow").level == logging.INFO
assert not mlflow.is_tracking_uri_set()
mlflow.set_tracking_uri("sqlite:///outputs/mlflow.db")
mlflow.set_experiment("the caller's")
with mlflow.start_run() as own:
    before = state()
    gnnrun.run(*"{TINY} epochs=0".split(), quiet=True)
    assert state() == before
    assert mlflow.active_run().info.run_id == mlflow.last_active_run().info.run_id == own.info.run_id
    assert not mlflow.get_run(own.info.run_id).data.params
"""
    variables = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    done = subprocess.run([sys.executable, "-c", script], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(mlflow_runs(experiment="the caller's")[1]) == 1
