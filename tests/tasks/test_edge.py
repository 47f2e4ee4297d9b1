"""`task=edge`"""

from pathlib import Path

import numpy as np
import pytest
import sample_files
from helpers import (
    assemble,
    text_table,
    write,
)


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
    assert task.graph.edge_weight is None
    assert task.data.edges.features.shape[1] == 0
    assert task.scoring.score == "rmse"


def test_each_row_of_a_repeated_edge_counts(gnnrun):
    line = sample_files.network()
    Path("edges.csv").write_text("source,target,amount\nn0,n1,10\nn1,n0,30\nn2,n3,20\nn4,n5,70\n")
    attr = assemble(f"{line} dataset.edge_features=amount model=mpnn").task.graph.edge_attr
    assert attr[0] == pytest.approx(attr[1].item())

    rng = np.random.default_rng(0)
    amount = rng.integers(1000, size=400)
    write(
        "tx.csv",
        source=rng.integers(12, size=400),
        target=rng.integers(12, size=400),
        amount=amount,
        label=amount > 500,
    )
    done = gnnrun(
        "dataset=csv task=edge dataset.edges=tx.csv dataset.edge_label=label dataset.edge_features=amount epochs=40"
    )
    table = text_table(done.run / "predictions.csv")
    assert table["label"].equals(text_table("tx.csv")["label"])
    assert table["id"].is_unique
    assert done.metrics["test/accuracy"] > 0.9
    assert (
        "predicted"
        in gnnrun(f"explain {done.run} --steps 1 --item", table["id"][table["id"].str.contains("#")].iloc[0]).out
    )
