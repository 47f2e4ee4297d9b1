"""The named architectures through the command line: training, probes, prediction and export."""

from pathlib import Path

import pandas as pd
import pytest
import sample_files
import torch
from exported_models import assert_same, load_model, predicted
from helpers import TINY, assemble, trained

pytestmark = pytest.mark.usefixtures("without_plots")

LOCAL_MODELS = ["gine", "gated_gcn", "pna", "dmpnn"]
MODELS = [*LOCAL_MODELS, "gps"]


@pytest.mark.parametrize("model", MODELS)
def test_a_run_on_molecules_is_probed_explained_applied_and_exported(gnnrun, model):
    done = gnnrun(f"{sample_files.molecules()} model={model} hidden=16 epochs=3 probes=[equivariance,stability]")
    assert done.metrics["mad"] > 0
    assert done.metrics["equivariance/relative_change"] < 1e-4
    assert done.metrics["stability/dilation_slope"] > 0

    gnnrun(f"explain {done.run} --item CCCO --steps 3")
    assert list((done.run / "explanations").glob("*/*.csv"))

    new = pd.DataFrame({"SMILES": ["CCCO", "C", "CC(C)(C)c1ccccc1"]})  # With degrees that training never saw.
    new.to_csv("new.csv", index=False)
    expected = predicted(gnnrun, done.run, "dataset.path=new.csv")
    in_training = pd.read_csv(done.run / "predictions.csv").set_index("id")["prediction"]
    assert expected["prediction"][0] == pytest.approx(in_training["CCCO"], abs=1e-3)

    Path("molecules.csv").unlink()
    gnnrun(f"export {done.run} --out model")
    assert_same(load_model().predict(new), expected)


@pytest.mark.parametrize("model", MODELS)
def test_the_defaults_learn_the_classes_of_nodes(model):
    _, metrics = trained(f"{TINY} model={model} epochs=30")
    assert metrics["test/accuracy"] > 0.7  # Guessing gets a quarter.


@pytest.mark.parametrize("model", LOCAL_MODELS)
def test_a_sample_of_all_neighbours_gives_the_loss_of_the_whole_graph(model):
    losses = []
    for trainer in ("trainer=full", "trainer=sampled trainer.fanout=1000"):
        experiment = assemble(f"{TINY} model={model} layers=2 {trainer}")
        experiment.modules.eval()
        (batch,) = experiment.task.batches(torch.default_generator)
        losses.append(experiment.task.loss(experiment.encoder, batch))
    torch.testing.assert_close(*losses)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("model=gps model.most_nodes=100", "too slow for a graph of 120"),
        ("model=gps trainer=sampled", "every node attends to every other"),
        ("model=gps hidden=30", "Make it a multiple of 4"),
        ("model=gps feature_norm=pair", "feature_norm"),
        ("model=gps skip=residual", "skip"),
        ("model=gps model.local=none drop_edge=0.5", "drop_edge"),
        ("model=pna model.towers=5", "Make it a multiple of 5"),
        ("model=pna model.aggregators=[]", "model.aggregators"),
        ("model=pna model.scalers=[louder]", "model.scalers"),
    ],
)
def test_what_cannot_work_is_refused(gnnrun, options, expected):
    assert expected in gnnrun(f"{TINY} {options}", status=2).err
