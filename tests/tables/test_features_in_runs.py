"""Tags, text and skewed numbers from the command line, in saved models, and as leaks."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from doc_pages import page_text, shown_block
from exported_models import assert_same, invoke, load_model, predicted
from helpers import assemble, refusal, trained

import gnnrun as library

LINE = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv"
FILLER = [f"w{number}" for number in range(400)]


def shop(count=300):
    """Only the reviews tell the label. No single word does."""
    rng = np.random.default_rng(0)
    is_happy = rng.random(count) < 0.5
    verdicts = np.where(is_happy, rng.choice(["great", "fine"], count), rng.choice(["awful", "poor"], count))
    nodes = pd.DataFrame(
        {
            "id": [f"n{node}" for node in range(count)],
            "spent": np.where(rng.random(count) < 0.1, np.nan, rng.lognormal(3, 2, count).round(2)),
            "likes": ["|".join(rng.choice(list("abcdef"), rng.integers(1, 4), replace=False)) for _ in range(count)],
            "review": [" ".join([verdict, verdict, *rng.choice(FILLER, 6)]) for verdict in verdicts],
            "label": np.where(is_happy, "stays", "leaves"),
        }
    )
    edges = pd.DataFrame({"source": nodes["id"], "target": np.roll(nodes["id"], 1)})
    nodes.to_csv("nodes.csv", index=False)
    edges.to_csv("edges.csv", index=False)
    return nodes, edges


def names_in(line):
    return assemble(line).task.predictor.preprocessor.state.feature_names


def test_check_shows_what_each_column_became_as_the_docs_say(gnnrun):
    page = page_text("features.md")
    out = gnnrun(f"check {sample_files.customers()}").out
    assert shown_block(page, "The columns became:") in out
    assert "Left out name: a name or an id" in out
    assert Path("customers.csv").read_text().startswith(shown_block(page, "id,name"))


def test_a_model_learns_from_text_and_is_explained_and_served(gnnrun, without_plots):
    nodes, edges = shop()
    outcome = gnnrun(f"{LINE} model=mlp epochs=60 weight_decay=0.005")
    assert outcome.metrics["test/accuracy"] > 0.9
    word = nodes["review"][0].split()[0]
    assert f'"{word}" in review' in gnnrun(f"explain {outcome.run} --item n0 --top 2").out

    expected = predicted(gnnrun, outcome.run).drop(columns=["label", "split"], errors="ignore")
    as_lists = nodes.assign(likes=nodes["likes"].str.split("|")).drop(columns="label")
    found = library.load(outcome.run).predict(nodes=as_lists, edges=edges)
    assert_same(found[expected.columns], expected)

    gnnrun(f"export {outcome.run} --out model")
    request = {"nodes": as_lists.astype(object).where(as_lists.notna(), None), "edges": edges}
    served = invoke(load_model(), {"inputs": {name: table.to_dict("list") for name, table in request.items()}})
    assert_same(served[expected.columns], expected)

    program = (
        f"import gnnrun, sys; gnnrun.load({str(outcome.run)!r}).predict(nodes='nodes.csv', edges='edges.csv'); "
        "sys.exit('sklearn' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("options", ["model=sage", "model=gcn trainer=sampled", "model=gat task=link"])
def test_wide_features_are_never_made_dense(monkeypatch, options):
    shop()

    def refuse(self, *arguments, **keywords):
        raise AssertionError(f"{self.shape} was made dense")

    monkeypatch.setattr("gnnrun.models.sparse.SparseMatrix.to_dense", refuse)
    monkeypatch.setattr("torch.Tensor.to_dense", lambda self: refuse(self) if self.is_sparse else self)
    experiment, _ = trained(f"{LINE} {options} epochs=2")
    assert experiment.task.graph.x.is_sparse


def test_plain_preprocessing_guesses_nothing_and_options_overrule_the_guess():
    shop()
    plain = names_in(f"{LINE} dataset.preprocessing=plain dataset.ignore=likes")
    assert plain == ["spent"]
    assert "likes=a" in names_in(f"{LINE} dataset.preprocessing=plain dataset.tags=likes")
    assert '"a" in likes' in names_in(f"{LINE} dataset.text=likes")
    assert "review=great" in names_in(f"{LINE} dataset.tags=Review")
    assert "likes=a|b" in names_in(f"{LINE} dataset.categorical=likes")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("dataset.text=reviews", "names no feature of the nodes and none of dataset.edge_features. The features are"),
        ("dataset.tags=label", "dataset.tags=label has no effect"),
        ("dataset.text=review dataset.ignore=review", "dataset.text=review has no effect"),
        ("dataset.text=likes dataset.tags=likes", "dataset.text and dataset.tags both name 'likes'"),
        ("dataset.categorical=likes dataset.tags=3", "dataset.categorical and dataset.tags both name '3'"),
    ],
)
def test_an_option_without_effect_is_refused(options, message):
    shop()
    assert message in refusal(f"{LINE} {options}")


def test_lists_of_numbers_in_parquet_are_tags_also_where_new_rows_have_one_length(gnnrun, without_plots):
    nodes, _ = shop(60)
    lists = [list(range(1 + node % 3)) for node in range(60)]
    nodes = nodes[["id", "label"]].assign(items=lists, vector=[[node % 7, node % 5] for node in range(60)])
    nodes.to_parquet("nodes.parquet")
    line = "dataset=csv dataset.nodes=nodes.parquet graph=none model=mlp"
    assert names_in(line) == ["vector_0", "vector_1", "items=0", "items=1", "items=2"]
    assert "vector=6" in names_in(f"{line} dataset.tags=vector")

    model = library.load(gnnrun(f"{line} epochs=2").run)
    assert_same(model.predict(nodes[1:2]), model.predict(nodes)[1:2].reset_index(drop=True))


@pytest.mark.parametrize(
    ("column", "leak", "left_out"),
    [
        ("review", lambda label: " Customer " + label.str.upper(), {'"stays" in review', '"leaves" in review'}),
        ("likes", lambda label: "|status:" + label, {"likes=status:stays", "likes=status:leaves"}),
        ("likes", lambda label: label.map({"stays": "", "leaves": "|leaves"}), {"likes=leaves"}),
    ],
)
def test_terms_that_spell_the_label_are_left_out(column, leak, left_out):
    nodes, _ = shop()
    nodes[column] += leak(nodes["label"])
    nodes.to_csv("nodes.csv", index=False)
    experiment = assemble(LINE)
    kept = assemble(f"{LINE} dataset.label_copies=keep")
    assert set(kept.task.data.feature_names) - set(experiment.task.data.feature_names) == left_out
    assert any("the label on the training part" in note for note in experiment.notes)
    assert any("the label, or nearly" in warning for warning in kept.warnings)


def test_a_number_that_the_text_spells_out_is_left_out():
    nodes, _ = shop()
    price = np.random.default_rng(1).integers(100, 160, len(nodes)) + 0.5
    nodes.assign(label=price, review=nodes["review"] + " for $" + price.astype(str)).to_csv("nodes.csv", index=False)
    assert [name for name in names_in(LINE) if name.startswith('"1')] == []
    assert '"great" in review' in names_in(LINE)


def test_a_tag_that_only_decides_the_label_stays_with_a_warning():
    nodes, _ = shop()
    nodes.assign(label=nodes["likes"].str.contains("c").astype(int)).to_csv("nodes.csv", index=False)
    experiment = assemble(LINE)
    assert "likes=c" in experiment.task.data.feature_names
    assert any("'likes=c' copies the label" in warning for warning in experiment.warnings)


def test_edges_learn_from_their_text():
    nodes, edges = shop()
    edges.assign(memo=nodes["review"], kind=nodes["label"]).to_csv("edges.csv", index=False)
    line = "dataset=csv dataset.edges=edges.csv task=edge dataset.edge_label=kind dataset.edge_features=memo"
    _, metrics = trained(f"{line} dataset.text=memo model=mlp epochs=60")
    assert metrics["test/accuracy"] > 0.7


def test_each_type_of_node_has_its_own_terms():
    nodes, _ = shop()
    is_shop = np.arange(len(nodes)) % 3 == 0
    nodes = nodes.assign(review=nodes["review"].mask(is_shop), likes=nodes["likes"].where(is_shop))
    nodes.assign(kind=np.where(is_shop, "shop", "user")).to_csv("nodes.csv", index=False)
    names = names_in(f"{LINE} dataset.node_type=kind")
    assert {"shop: likes=a", 'user: "great" in review'} <= set(names)
    assert not {"user: likes=a", 'shop: "great" in review'} & set(names)


def test_whole_graphs_learn_from_the_text_of_their_nodes():
    nodes, _ = shop()
    nodes = nodes.sort_values("label")[["id", "review", "label"]]
    nodes["graph"] = nodes["label"] + (nodes.groupby("label").cumcount() // 3).astype(str)
    nodes.to_csv("nodes.csv", index=False)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.graph_id=graph task=graph graph=none"
    experiment, metrics = trained(f"{line} model=mlp epochs=40")
    assert experiment.task.data.union.x.is_sparse
    assert metrics["test/accuracy"] > 0.85


def test_check_counts_a_single_node_in_the_singular(gnnrun):
    shop(60)
    done = gnnrun("check dataset=csv dataset.nodes=nodes.csv graph=none")
    assert "the largest has 1 node " in " ".join(done.out.split())
