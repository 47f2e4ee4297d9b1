"""`dataset=ogb`, on small folders in OGB's two layouts."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import assemble, pairs, refusal, text_table

import gnnrun as package

NUM_GRAPHS = 30
SPLIT = {"train": np.arange(10, 30), "valid": np.arange(6), "test": np.arange(6, 10)}


def save(path, values):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(values).to_csv(f"{path}.csv.gz", header=False, index=False)


def write_folder(name, tables):
    for table, values in tables.items():
        save(f"{name}/raw/{table}", values)
    for part, items in SPLIT.items():
        save(f"{name}/split/given/{part}", items)
    return f"dataset=ogb dataset.path={name}"


def molecules(elements=(5, 7, 16)):
    """Chains of six atoms."""
    rng = np.random.default_rng(0)
    return {
        "edge": np.tile(np.stack([np.arange(5), np.arange(1, 6)], 1), (NUM_GRAPHS, 1)),
        "edge-feat": rng.choice([0, 3], (5 * NUM_GRAPHS, 1)),
        "node-feat": np.stack([rng.choice(elements, 6 * NUM_GRAPHS), rng.choice(2, 6 * NUM_GRAPHS)], 1),
        "num-node-list": np.full(NUM_GRAPHS, 6),
        "num-edge-list": np.full(NUM_GRAPHS, 5),
        "graph-label": np.arange(NUM_GRAPHS) % 2,
    }


def papers():
    nodes = np.arange(30)
    return {
        "edge": np.stack([nodes, np.roll(nodes, 1)], 1),
        "node-feat": np.random.default_rng(0).normal(size=(30, 3)).astype(np.float32),
        "num-node-list": np.array([30]),
        "num-edge-list": np.array([30]),
        "node-label": np.where(nodes == 29, np.nan, nodes % 3),
    }


def test_graphs_with_codes():
    tables = molecules()
    task = assemble(write_folder("ogbg_molhiv", tables) + " task=graph").task
    assert task.scoring.score == "roc_auc"
    assert task.parts.test.tolist() == [6, 7, 8, 9]
    assert task.data.feature_names == ["x0=5", "x0=7", "x0=16", "x1=1"]
    last = task.data.batch(np.array([NUM_GRAPHS - 1]))
    assert (last.x[:, :3].numpy() @ [5, 7, 16]).tolist() == tables["node-feat"][-6:, 0].tolist()
    assert pairs(last.edge_index) == {frozenset((atom, atom + 1)) for atom in range(5)}
    assert last.edge_attr.shape == (10, 2)


def test_the_metric_follows_the_name():
    flags = np.stack([np.arange(30) % 2, np.where(np.arange(30) == 12, np.nan, np.arange(30) // 2 % 2)], 1)
    line = write_folder("ogbg-molpcba", molecules() | {"graph-label": flags})
    assert assemble(f"{line} task=graph").task.scoring.score == "average_precision"
    line = write_folder("lipophilicity", molecules())
    assert assemble(f"{line} task=graph").task.scoring.score == "rmse"


def test_the_binary_layout_gives_the_same_record():
    tables = papers()
    text = assemble(write_folder("ogbn_arxiv", tables))
    assert text.record.labels.classes == ("0", "1", "2")
    assert len(text.task.parts.train) == 19

    Path("arxiv/raw").mkdir(parents=True)
    Path("arxiv/split/time").mkdir(parents=True)
    counts = {"num_nodes_list": [30], "num_edges_list": [30]}
    np.savez("arxiv/raw/data.npz", edge_index=tables["edge"].T, node_feat=tables["node-feat"], **counts)
    np.savez("arxiv/raw/node-label.npz", node_label=tables["node-label"][:, None])
    torch.save(SPLIT, "arxiv/split/time/split_dict.pt")
    assert assemble("dataset=ogb dataset.path=arxiv").record.fingerprint == text.record.fingerprint

    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    torch.save({"train": MakesAFolder()}, "arxiv/split/time/split_dict.pt")
    assert "runs no other pickle" in refusal("dataset=ogb dataset.path=arxiv")
    assert not Path("made").exists()


@pytest.mark.parametrize(
    ("table", "values", "problem"),
    [
        ("raw/node-feat", np.zeros((29, 3)), "node-feat has 29 rows, for 30 nodes"),
        ("raw/edge", np.full((30, 2), 30), "edge 0 is [30, 30]"),
        ("raw/node-label", ["cat"] * 30, "numbers between commas"),
        ("split/given/test", [9, 10], "puts '10' in both train and test"),
        ("split/given/test", [30], "whole numbers from 0 to 29"),
        ("split/other/test", [1], "Choose one with dataset.split: given, other"),
        ("raw/relations/cites/edge", [1], "holds a typed graph"),
    ],
)
def test_damaged_folders(table, values, problem):
    line = write_folder("arxiv", papers())
    save(f"arxiv/{table}", values)
    assert problem in refusal(line)


def test_another_folder_is_read_with_the_codes_of_training(gnnrun, without_plots):
    tables = molecules()
    run = gnnrun(write_folder("ogbg_molhiv", tables) + " task=graph model=mpnn epochs=1").run
    tables["node-feat"][-1, 0] = 1  # An element that training never met, which sorts first.
    del tables["graph-label"]
    write_folder("new", tables)
    gnnrun(f"predict {run} dataset.path=new --out new.csv")
    before = text_table(run / "predictions.csv")
    after = text_table("new.csv")
    probability = next(column for column in after if column.startswith(("p_", "prob")))
    assert after[probability][:-1].astype(float).tolist() == pytest.approx(
        before[probability][:-1].astype(float), abs=1e-5
    )


def test_codes_are_fitted_on_the_training_part():
    tables = molecules()
    tables["node-feat"] = np.pad(tables["node-feat"], ((0, 0), (0, 1)))
    tables["node-feat"][0] = [35, 0, 1]  # Of the first graph, which is for validation.
    tables["edge-feat"][0] = 2
    task = assemble(write_folder("ogbg_molhiv", tables) + " task=graph").task
    assert task.data.feature_names == ["x0=5", "x0=7", "x0=16", "x1=1"]
    first = task.data.batch(np.array([0]))
    assert first.x[0].tolist() == [0, 0, 0, 0]
    assert first.edge_attr.shape == (10, 2)
    assert first.edge_attr.sum() == 8
    assert "get no column: x0=35, x2=1." in " ".join(task.data.notes)
    assert "get no column: e0=2." in " ".join(task.data.notes)


def test_tables_hold_the_codes_themselves(gnnrun, without_plots):
    tables = molecules()
    run = gnnrun(write_folder("ogbg_molhiv", tables) + " task=graph model=gine epochs=1").run
    nodes = pd.DataFrame(tables["node-feat"][:6], columns=["x0", "x1"]).assign(id=range(6), graph="m")
    edges = pd.DataFrame(tables["edge"][:5], columns=["source", "target"]).assign(e0=tables["edge-feat"][:5], graph="m")
    predicted = package.load(run).predict(nodes=nodes, edges=edges)
    assert predicted["p_1"][0] == pytest.approx(pd.read_csv(run / "predictions.csv")["p_1"][0], abs=1e-5)
