from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, result_of, text_table
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from gnnrun.data.records import Links, Network, numbered
from gnnrun.data.splits.random import Random
from gnnrun.errors import InputError
from gnnrun.graphs.edges import graph_of
from gnnrun.tasks.links.candidates import AnyPair, Matching
from gnnrun.tasks.links.pair_scorer import ranking
from gnnrun.tasks.objectives import metrics
from gnnrun.tasks.splitting import split_links, training_links


@given(st.integers(0, 999))
def test_metrics_equal_scikit_learns(seed):
    truth, said = np.random.default_rng(seed).integers(4, size=(2, 40))
    assert metrics.macro_f1(truth, said) == pytest.approx(reference.f1_score(truth, said, average="macro"))
    assert metrics.roc_auc(truth > 1, said) == pytest.approx(reference.roc_auc_score(truth > 1, said))
    assert metrics.average_precision(truth > 1, said) == pytest.approx(
        reference.average_precision_score(truth > 1, said)
    )


def test_ranks_by_hand():
    assert ranking(np.array([9.0, 2, 0]), np.array([1.0, 2, 3]))["mrr"] == pytest.approx((1 + 1 / 2.5 + 1 / 4) / 3)


def pairs(index):
    return {frozenset(pair) for pair in index.T.tolist()}


@pytest.mark.parametrize("directed", [False, True])
def test_no_held_out_link_of_a_ring_is_visible_in_either_direction(directed):
    ring = np.stack([np.arange(40), (np.arange(40) + 1) % 40])
    links = Links(np.hstack([ring, ring[::-1]]) if directed else ring, directed)
    for seed in range(100):
        parts = split_links(Network(ids=numbered(40), links=links), links, Random(seed=seed)).parts
        visible = graph_of(torch.zeros(40, 1), links.take(training_links(links, parts))).edge_index
        assert not pairs(visible) & pairs(links.index[:, np.append(parts.val, parts.test)])
        assert len(pairs(visible)) == 34


def test_the_link_task_scores_on_that_graph():
    task = assemble(f"{TINY} task=link").task
    assert pairs(task.graph.edge_index) == pairs(task.scorer.positive["train"])
    assert not pairs(np.hstack([task.scorer.negative["val"], task.scorer.negative["test"]])) & pairs(
        task.data.links.index
    )


@pytest.mark.parametrize("matching", [True, False])
def test_negatives_are_disjoint_and_a_complete_graph_is_refused(matching):
    def negatives(index, seed):
        links = Links(index)
        candidates = Matching(links, Network(ids=numbered(4))) if matching else AnyPair(links, 4)
        return candidates.held_out(index[:, :1], index[:, 1:3], np.random.default_rng(seed))

    for seed in range(20):
        val, test = map(pairs, negatives(np.array([[0, 1, 2], [1, 2, 3]]), seed))
        assert val | test == pairs(np.array([[0, 0, 1], [2, 3, 3]])) and not val & test
    with pytest.raises(InputError, match="complete"):
        negatives(np.stack(np.triu_indices(4, 1)), 0)


@pytest.mark.parametrize(
    "options",
    ["task.decoder=dot", "task.decoder=distance", "task.decoder=mlp", "trainer=sampled trainer.batch_size=256"],
)
def test_links_are_learned_scored_and_proposed(gnnrun, options):
    done = gnnrun(f"dataset=sbm dataset.size=240 dataset.classes=8 dataset.homophily=1 task=link epochs=25 {options}")
    assert done.metrics["test/roc_auc"] > 0.85 and done.metrics["baseline/roc_auc"] > 0.8
    gnnrun(f"predict {done.run} --top 3 --out best.csv")
    best, known = (
        pd.read_csv("best.csv"),
        pairs(assemble("dataset=sbm dataset.size=240 dataset.classes=8 dataset.homophily=1").task.graph.edge_index),
    )
    assert len(best) == 720 and not pairs(best[["source", "target"]].to_numpy().T) & known
    assert ((best["source"] - best["target"]) % 8 == 0).mean() > 0.8 and (best["source"] != best["target"]).all()
    best[["source", "target"]].head().to_csv("pairs.csv", index=False)
    gnnrun(f"predict {done.run} --pairs pairs.csv --out scored.csv")
    assert pd.read_csv("scored.csv")["score"].tolist() == pytest.approx(best["score"].head().tolist())


def test_triples_are_ranked_with_known_answers_filtered_out(gnnrun):
    done = gnnrun(f"{sample_files.triples()} layers=1 lr=0.03 hidden=8 epochs=150")
    assert (
        done.metrics["test/mrr"] > 0.5 > done.metrics["baseline/mrr"]
    )  # Unfiltered, eight true tails would cap it at 0.34.
    asked = "".join(f"e{a},same,e{a + 3}\ne{a},same,e{a + 1}\n" for a in range(20))
    Path("asked.csv").write_text("head,relation,tail\n" + asked)
    gnnrun(f"predict {done.run} --pairs asked.csv --out scored.csv")
    true, false = pd.read_csv("scored.csv")["score"].to_numpy().reshape(-1, 2).mean(0)
    assert true > false + 0.3


def test_edge_labels_are_learned_and_each_row_has_one(gnnrun):
    done = gnnrun(f"{sample_files.labelled_edges()} epochs=30")
    table = text_table(done.run / "predictions.csv")
    assert done.metrics["test/accuracy"] > 0.9
    assert table[["source", "target", "label"]].to_numpy().tolist() == text_table("edges.csv").to_numpy().tolist()


def test_a_weight_that_is_the_label_is_not_an_input():
    line = sample_files.network()
    edges = text_table("edges.csv")
    edges.assign(weight=edges["source"].str[1:].astype(int) % 2 + 0.5).to_csv("edges.csv", index=False)
    task = assemble(f"{line} task=edge dataset.edge_label=weight").task
    assert task.graph.edge_weight is None and task.data.edges.features.shape[1] == 0 and task.scoring.score == "rmse"


@pytest.mark.parametrize("model", ["rgcn model.bases=2", "typed_gat"])
def test_typed_nodes_have_their_own_columns_or_none(gnnrun, model):
    line = f"{sample_files.typed()} model={model} epochs=40"
    assert assemble(line).task.data.feature_names == [
        "author: age",
        "paper: pages",
        "paper: words",
        "venue: v0",
        "venue: v1",
        "venue: v2",
    ]
    done = gnnrun(line)
    assert done.metrics["test/accuracy"] > 0.85
    gnnrun(f"predict {done.run} dataset.nodes=nodes.csv --out again.csv")
    assert text_table("again.csv")["p_x"].equals(text_table(done.run / "predictions.csv")["p_x"])


def test_graphs_are_classified_over_folds(gnnrun):
    done = gnnrun(f"{sample_files.collection()} dataset.features=[] model=gin split=kfold split.folds=3 epochs=15")
    tested = [text_table(run / "predictions.csv").query("split == 'test'")["id"] for run in done.runs]
    assert sorted(pd.concat(tested)) == sorted(f"g{graph}" for graph in range(40))
    (row,) = pd.read_csv(done.sweep / "summary.csv").to_dict("records")
    assert (row["runs"], row["test/accuracy"]) == (3, 1)


def test_one_node_graphs_train_with_batch_norm(gnnrun):
    pd.DataFrame(
        {"g": range(7), "value": np.arange(7) / 2, "label": list("abababa"), "part": ["train"] * 5 + ["val", "test"]}
    ).to_csv("nodes.csv", index=False)
    done = gnnrun(
        "dataset=csv dataset.nodes=nodes.csv dataset.graph_id=g dataset.split=part task=graph graph=knn "
        "task.batch_size=4 feature_norm=batch epochs=2"
    )
    assert pd.read_csv(done.run / "predictions.csv")["p_a"].between(0, 1).sum() == 7


def test_several_targets_from_a_table_of_graphs(gnnrun):
    line = sample_files.collection().replace(
        "dataset.label=shape", "dataset.graphs=graphs.csv dataset.ignore=shape pooling=sum epochs=3"
    )
    sizes = text_table("nodes.csv").groupby("molecule").size()
    pd.DataFrame(
        {"size": sizes, "mass": (100.5 * sizes).mask(sizes.index == "g3"), "odd": sizes % 2, "big": (sizes > 5) * 1}
    ).to_csv("graphs.csv")
    assert gnnrun(f"{line} dataset.label=[size,mass]").metrics["test/rmse/mass"] > 10
    flags = gnnrun(f"{line} dataset.label=[odd,big]")
    assert (
        flags.metrics["baseline/roc_auc"] == 0.5
        and pd.read_csv(flags.run / "predictions.csv")["prediction_big"].between(0, 1).all()
    )


def test_point_clouds_are_joined_within_each_cloud():
    line = sample_files.collection().replace(
        "dataset.edges=edges.csv", "dataset.coordinates=px,py graph=knn graph.k=4 model=pointnet"
    )
    g = assemble(line).task.graph
    assert torch.equal(*g.batch[g.edge_index])
    assert torch.equal(torch.bincount(g.edge_index[1]), (torch.bincount(g.batch)[g.batch] - 1).clamp(max=4))


def test_molecules(gnnrun):
    pytest.importorskip("rdkit")
    done = gnnrun(f"{sample_files.molecules()} pooling=sum epochs=60")
    assert done.metrics["test/rmse"] < 0.5 * done.metrics["baseline/rmse"]
    Path("new.csv").write_text("smiles\nCCO\nOCC\nC1CC\n")
    assert (
        "new.csv, line 4: 'C1CC'" in gnnrun(f"predict {done.run} dataset.path=new.csv --out new-out.csv", status=2).err
    )
    Path("new.csv").write_text("smiles\nCCO\nOCC\n")
    gnnrun(f"predict {done.run} dataset.path=new.csv --out new-out.csv")
    assert pd.read_csv("new-out.csv")["prediction"].std() < 1e-4


def test_ratings_beat_biases_and_serve_a_new_user(gnnrun):
    done = gnnrun(f"{sample_files.ratings()} layers=1 epochs=25 task.batch_size=8 probes=stability")
    assert done.metrics["test/rmse"] < 0.6 * done.metrics["biases/rmse"]
    assert "stability/less_data_slope" in done.metrics and (done.run / "response.png").exists()
    Path("new.csv").write_text(
        "user,item,rating\n" + "".join(f"ann,i{item},{1 + 4 * (item % 2)}\n" for item in range(12))
    )
    gnnrun(f"predict {done.run} dataset.path=new.csv --top 4 --out top.csv")
    assert sorted(text_table("top.csv")["item"]) == ["i13", "i15", "i17", "i19"]
    Path("asked.csv").write_text("user,item\nann,i14\nann,i15\n")
    gnnrun(f"predict {done.run} dataset.path=new.csv --pairs asked.csv --out filled.csv")
    assert pd.read_csv("filled.csv")["prediction"].diff()[1] > 1


def test_the_queried_rating_is_never_in_the_input():
    task = assemble(f"{sample_files.ratings()} task.item=i3 task.centre=false").task
    g = task.signals.of_users(np.arange(60), task.data.shown, task.inputs.device).graph
    node = task.signals.node_of_item[task.signals.item_ids.tolist().index("i3")]
    assert g.x.view(60, -1)[:, node].abs().sum() == 0 < g.x.sum()
    assert not set(task.ratings.user[task.fitted_on]) & set(task.ratings.user[task.parts.test])


def test_sampled_training_matches_full_batch(gnnrun):
    done = gnnrun("dataset=sbm dataset.size=800 model=sage trainer=full,sampled epochs=30")
    full, sampled = (result_of(run)["metrics"]["test/accuracy"] for run in done.runs)
    assert full > 0.75 and abs(full - sampled) < 0.05
