import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, mlflow_runs, text_table

from gnnrun.probes.explanation.explain import explain

LAYERS = [
    "gcn",
    "simple",
    "sage",
    "gat",
    "gatv2",
    "gin",
    "general",
    "mpnn",
    "sgc",
    "appnp",
    "gcnii",
    "graph_unet",
    "filter_gnn",
    "rgcn",
    "typed_gat",
    "sage aggregation=max",
    "sage aggregation=janossy",
]


@pytest.mark.parametrize("model", LAYERS)
def test_every_layer_responds_to_edge_masks_and_its_subgraph_gives_the_same_output(model):
    experiment = assemble(f"{sample_files.typed()} model={model} layers=2")
    experiment.modules.eval()
    task = experiment.task
    encoder = experiment.encoder
    target = task.predictor.explanation_target(task.model_with(encoder), task.data, "a3")
    if "janossy" not in model:
        whole = encoder(task.graph).output[task.data.network.ids.tolist().index("a3")]
        torch.testing.assert_close(target.output(target.graph), whole, atol=1e-5, rtol=1e-4)
    fidelity = explain(target, top=1000, steps=2).fidelity["edges"]
    assert fidelity.only_top != fidelity.without_top


def test_the_cost_follows_the_neighbourhood():
    experiment = assemble("dataset=sbm dataset.size=20000 dataset.degree=4")
    task = experiment.task
    target = task.predictor.explanation_target(task.model_with(experiment.encoder), task.data, "5")
    assert target.graph.num_nodes < 500


def test_the_feature_that_matters_comes_first_and_everything_is_saved(gnnrun):
    run = gnnrun(f"{sample_files.network()} epochs=60").run
    shown = gnnrun(f"explain {run} --item n7").out
    folder = run / "explanations" / "n7"
    assert "n7: predicted law" in shown and "without them" in shown
    assert text_table(folder / "features.csv")["feature"][0] == "age"
    assert text_table(folder / "edges.csv").columns.tolist() == ["source", "target", "mask"]
    client, (tracked,) = mlflow_runs()
    assert len(client.list_artifacts(tracked.info.run_id, "explanations/n7")) == 4
    assert "Did you mean n7" in gnnrun(f"explain {run} --item N7", status=2).err


@pytest.mark.parametrize(
    "files",
    [
        lambda: f"{TINY} task=link",
        sample_files.collection,
        sample_files.labelled_edges,
        sample_files.triples,
        sample_files.ratings,
        sample_files.scans,
        sample_files.series,
        sample_files.meter,
    ],
)
def test_any_id_in_the_predictions_can_be_explained(gnnrun, files):
    run = gnnrun(f"{files()} epochs=2").run
    gnnrun(f"explain {run} --steps 3 --item", text_table(run / "predictions.csv")["id"][3])
    (folder,) = (run / "explanations").iterdir()
    assert pd.read_csv(folder / "features.csv")["mask"].between(0, 1).all()


def test_an_activity_is_explained_in_a_sentence(gnnrun):
    run = gnnrun(f"{sample_files.events()} epochs=5").run
    row = text_table(run / "predictions.csv").query("prediction == 'cook'").iloc[4]
    sentence = gnnrun(f"explain {run} --top 2 --item {row['id']}").out.splitlines()[1]
    assert sentence.startswith("The model says cook mainly because of") and sentence.count(" at ") == 2


def test_edge_masks_find_the_houses(gnnrun):
    run = gnnrun("experiment=ba_shapes_explain seed=0 probes=[]").run
    gnnrun(f"probe {run} explanation nodes=15")
    assert pd.read_json(run / "result.json", typ="series")["metrics"]["explanation/roc_auc"] > 0.75


def test_a_directed_edge_is_named_in_its_own_direction(gnnrun):
    edges = {("5", "0"), ("0", "3"), ("2", "5"), ("4", "3"), ("3", "0"), ("5", "4")}
    pd.DataFrame({"id": range(20), "x": range(20), "label": list("ab") * 10}).to_csv("nodes.csv", index=False)
    pd.DataFrame(sorted(edges), columns=["source", "target"]).to_csv("edges.csv", index=False)
    run = gnnrun(
        "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.directed=true layers=2 epochs=2"
    ).run
    shown = gnnrun(f"explain {run} --item 0 --steps 2").out
    assert "5 → 0" in shown and "0 – 3" in shown
    found = text_table(run / "explanations" / "0" / "edges.csv")
    assert set(zip(found["source"], found["target"], strict=True)) == {("5", "0"), ("0", "3"), ("2", "5"), ("4", "3")}


def test_masks_that_are_all_alike_are_said_to_rank_nothing(gnnrun):
    run = gnnrun(f"{TINY} epochs=1").run
    assert "All features have about the same mask" in gnnrun(f"explain {run} --item 0 --steps 1").out


def test_an_unsure_prediction_still_has_features_that_stand_out(gnnrun):
    run = gnnrun(f"{sample_files.shop()} epochs=30").run
    predictions = pd.read_csv(run / "predictions.csv")
    gnnrun(f"explain {run} --item {predictions.loc[predictions['p_1'].idxmax(), 'id']}")
    masks = pd.read_csv(next(run.glob("explanations/*/features.csv")))["mask"]
    assert masks.max() > masks.median() + 0.2
