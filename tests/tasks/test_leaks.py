"""Features that copy the label are left out."""

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, edit, noise, refusal, write

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none model=mlp"
CLASSES = np.random.default_rng(1).integers(3, size=300)
PRICES = np.random.default_rng(1).lognormal(size=300).round(3)


@pytest.mark.parametrize(
    ("label", "copy"),
    [
        (CLASSES, CLASSES * 2.5 + 1),
        (CLASSES, np.array(["red", "green", "blue"])[CLASSES]),
        (CLASSES, CLASSES == 1),
        (CLASSES, np.where(np.arange(300) % 150, CLASSES, 0)),
        (CLASSES, np.where(CLASSES == 2, PRICES, np.nan)),
        (CLASSES, np.where(CLASSES == 2, PRICES, 0)),
        (CLASSES, np.where(CLASSES == 2, np.resize(["late", "rude", "dear"], 300), "none")),
        (PRICES, (PRICES * 1.1).round(2)),
        (PRICES, -np.log(PRICES)),
    ],
)
def test_a_copy_of_the_label_is_left_out_unless_it_is_named(label, copy):
    write("nodes.csv", id=range(300), **noise(300), label=label)
    clean = assemble(NODES).task
    write("nodes.csv", id=range(300), **noise(300), leak=copy, label=label)
    experiment = assemble(NODES)
    assert torch.equal(experiment.task.graph.x, clean.graph.x)
    assert any(note.startswith("Left out leak: it copies the label") for note in experiment.notes)
    for option in ("dataset.features=x0,x1,x2,leak", "dataset.label_copies=keep"):
        assert assemble(f"{NODES} {option}").task.graph.x.shape[1] > 3


def test_a_strong_feature_is_no_copy():
    values = noise(300)
    write("nodes.csv", id=range(300), near=CLASSES + 0.05 * values["x0"], above=CLASSES + PRICES / 50, label=CLASSES)
    assert "near" in assemble(NODES).task.data.feature_names
    write("nodes.csv", id=range(300), **values, label=values["x0"] > 0)
    assert len(assemble(NODES).task.data.feature_names) == 3


def test_copies_are_left_out_of_every_kind_of_data(gnnrun):
    def code(name, column):
        edit(name, lambda table: table.assign(leak=pd.factorize(table[column])[0] + 5))

    line = sample_files.collection()
    code("nodes.csv", "shape")
    assert assemble(line).task.data.feature_names == ["px", "py"]
    line = sample_files.typed()
    code("nodes.csv", "field")
    assert "author: leak" not in assemble(line).task.data.feature_names
    line = sample_files.labelled_edges()
    code("edges.csv", "kind")
    edit("edges.csv", lambda table: table.rename(columns={"leak": "weight"}))
    task = assemble(line).task
    assert task.graph.edge_weight is None
    assert not task.data.edges.features.numel()
    np.savez("g.npz", x=np.column_stack([PRICES, CLASSES]), y=CLASSES)
    assert assemble("dataset=npz dataset.path=g.npz graph=none").task.data.feature_names == ["x0"]

    line = sample_files.series(450).replace("dataset.positions=places.csv", "model=gcn")
    code("series.csv", "activity")
    done = gnnrun(f"{line} epochs=1")
    assert "Left out leak" in done.out
    edit("series.csv", lambda table: table.drop(columns=["leak", "activity"]))
    assert "Wrote" in gnnrun(f"predict {done.run} dataset.path=series.csv --out new.csv").out


def test_types_that_copy_the_label_are_refused():
    line = sample_files.labelled_edges()
    edit("edges.csv", lambda table: table.assign(relation=table["kind"] + "ly"))
    assert "dataset.edge_type=none" in refusal(f"{line} dataset.edge_type=relation")
    edit("nodes.csv", lambda table: table.assign(**{":LABEL": table["topic"].str.title()}))
    line = line.partition(" task=edge")[0]
    assert "dataset.node_type=none" in refusal(line)
    assert not any("LABEL" in name for name in assemble(f"{line} dataset.node_type=none").task.data.feature_names)


def with_words(extra):
    rng = np.random.default_rng(0)
    return [" ".join([*rng.choice(["the", "box", "came", "late", "broken", "fine"], 6), words]) for words in extra]


@pytest.mark.parametrize(
    ("label", "written"), [(PRICES * 4000, "${:,.0f}"), (PRICES % 1, "{:.2f}"), (PRICES % 1, "{:.0%}")]
)
def test_a_label_that_the_text_writes_in_parts_is_left_out(label, written):
    write("nodes.csv", id=range(300), note=with_words(map(written.format, label)), label=label)
    names = assemble(NODES).task.data.feature_names
    assert '"late" in note' in names
    assert not any(name[1].isdigit() for name in names)


@pytest.mark.parametrize(
    ("word", "share", "is_warned"), [("fraud", 0.7, True), ("fraud", 0.2, False), ("odd", 0.7, False)]
)
def test_a_namesake_of_the_label_in_most_of_one_class_gets_a_warning(word, share, is_warned):
    has_word = (CLASSES == 1) & (np.random.default_rng(2).random(300) < share)
    write("nodes.csv", id=range(300), note=with_words(np.where(has_word, word, "")), is_fraud=CLASSES == 1)
    warnings = assemble(f"{NODES} dataset.label=is_fraud").warnings
    assert any("named like the label" in warning for warning in warnings) == is_warned


@pytest.mark.parametrize("task", ["", "task=graph dataset.graph_id=graph"])
def test_a_shared_tag_that_equals_the_label_gets_a_warning(task):
    label = CLASSES[:100].repeat(3) == 1
    tags = np.char.add(np.resize(["a|b", "b|c", "c", "a|d"], 300), np.where(label, "|chargeback", ""))
    write("nodes.csv", id=range(300), graph=np.arange(300) // 3, **noise(300), c=tags, label=label)
    warnings = assemble(
        f"dataset=csv dataset.nodes=nodes.csv graph=shared graph.columns=c dataset.ignore=c {task}"
    ).warnings
    assert any("The shared value 'c=chargeback' copies the label" in warning for warning in warnings)


@pytest.mark.parametrize(("label", "copy"), [(CLASSES, CLASSES == 1), (PRICES, 2 * PRICES)])
def test_a_copy_in_a_sparse_matrix_is_left_out(label, copy):
    write("nodes.csv", id=range(300), label=label)
    np.save("wide.npy", np.column_stack([np.random.default_rng(0).random((300, 200)) < 0.1, copy]))
    line = f"{NODES} dataset.node_features=wide.npy"
    assert assemble(line).task.data.feature_names == [f"wide[{column}]" for column in range(200)]
    assert "wide[200]" in assemble(f"{line} dataset.label_copies=keep").task.data.feature_names


def test_a_word_of_a_mapping_is_named_after_its_file():
    topics = np.array(["art", "law", "sea"])[CLASSES]
    write("nodes.csv", id=range(300), label=topics)
    pd.DataFrame({"bio": with_words(topics)}).to_json("profile.json", orient="index")
    experiment = assemble(f"{NODES} dataset.node_features=profile.json")
    assert any(note.startswith("Left out") and '"art" in profile.bio' in note for note in experiment.notes)
    assert '"late" in profile.bio' in experiment.task.data.feature_names
    assert '"art" in profile.bio' not in experiment.task.data.feature_names
