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
