import pandas as pd
import pytest
import sample_files
from helpers import TINY, assemble, mlflow_runs, result_of

from gnnrun.training.loop import Training


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        (f"{TINY} epochs=40", "healthy"),
        (f"{TINY} model=sgc layers=60 normalization=mean dataset.homophily=0.25 epochs=20 lr=0.01", "over-smoothed"),
        (f"{TINY} model=simple layers=16 epochs=10", "over-smoothed"),
        ("dataset=digits layers=16 epochs=20", "over-smoothed and failed to train"),
        ("dataset=digits layers=16 epochs=20 seed=1", "failed to train"),
        (
            "dataset=sbm dataset.size=120 dataset.signal=0 dataset.dimensions=200 model=mlp dropout=0 epochs=60",
            "overfitted",
        ),
        ("dataset=sbm dataset.size=600 dataset.signal=0.7 model=mlp epochs=20", "unclear"),
    ],
)
def test_cases_built_to_be_each_kind(gnnrun, line, verdict):
    done = gnnrun(line)
    diagnosis = done.result["diagnosis"]
    assert diagnosis["verdict"] == verdict
    assert f"{verdict}: {diagnosis['evidence']}" in done.out


def test_no_epochs_shows_smoothing_by_propagation_alone(gnnrun):
    done = gnnrun(f"{TINY} model=sgc layers=30 epochs=0")
    depth = pd.read_csv(done.run / "depth.csv").set_index(["stage", "layer"])["mad"]
    assert depth["untrained"].equals(depth["trained"])
    assert depth["trained", 30] < 0.05 < 1 < depth["trained", 1]
    assert (done.metrics["epochs_run"], done.result["diagnosis"]["verdict"]) == (0, "over-smoothed")


def test_measuring_never_changes_the_result(gnnrun):
    line = f"{TINY} model=sage aggregation=janossy feature_norm=batch drop_edge=0.2 epochs=5"
    measured = pd.read_csv(gnnrun(line).run / "history.csv", float_precision="round_trip")
    bare = assemble(line)
    losses = [
        row["train/loss"] for row in Training(bare.trainer, bare.task, bare.encoder).epochs(lambda validation: {})
    ]
    assert measured["train/loss"].tolist() == losses


def test_probes_on_a_saved_run_reach_its_folder_and_mlflow(gnnrun):
    run = gnnrun(f"{TINY} epochs=10").run
    for name in ("depth", "equivariance", "stability sizes=[0.1]", "transfer sizes=[100,400]"):
        gnnrun(f"probe {run} {name}")
    metrics = result_of(run)["metrics"]
    client, (tracked,) = mlflow_runs()
    assert metrics["equivariance/largest_change"] < 1e-5
    assert metrics["stability/dilation_slope"] == tracked.data.metrics["stability/dilation_slope"] > 1
    assert {"equivariance.png", "stability.png", "transfer.png"} < {
        item.path for item in client.list_artifacts(tracked.info.run_id)
    }
    assert "Did you mean trials" in gnnrun(f"probe {run} equivariance trails=3", status=2).err


def test_a_flat_mlp_is_not_equivariant(gnnrun):
    done = gnnrun(f"{sample_files.collection()} model=gin,flat_mlp epochs=2 probes=equivariance")
    gnn, flat = (result_of(run)["metrics"]["equivariance/relative_change"] for run in done.runs)
    assert gnn < 1e-5 < 0.01 < flat


def test_outputs_converge_as_a_graphon_grows(gnnrun):
    run = gnnrun("dataset=graphon dataset.size=200 epochs=40").run
    gnnrun(f"probe {run} transfer sizes=[100,500,2000]")
    gaps = pd.read_csv(run / "transfer.csv")["gap"]
    assert gaps[0] > 1.5 * gaps[1] > gaps[2] == 0
