"""An item that is met again must not be tested on after it was trained on."""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import (
    assemble,
    noise,
    refusal,
    sizes_of_parts,
    text_table,
    trained,
    write,
)

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none model=mlp"


def repeated_rows(copies=4):
    rows = pd.DataFrame(noise(100, 10)).assign(label=np.random.default_rng(2).choice(["a", "b"], 100))
    return pd.concat([rows] * copies, ignore_index=True).rename_axis("id")


@pytest.mark.parametrize("split", ["auto", "kfold split.fold=1", "per_class split.train=10 split.val=10"])
def test_repeats_stay_in_one_part_of_a_drawn_split(split):
    repeated_rows().to_csv("nodes.csv")
    part = assemble(f"{NODES} split={split}").task.parts.names(400).reshape(4, 100)
    assert (part == part[0]).all()


def test_rows_that_differ_only_in_a_time_stamp_are_repeats():
    repeated_rows().assign(fetched=pd.date_range("2024-01-13", periods=400, freq="h")).to_csv("nodes.csv")
    part = assemble(NODES).task.parts.names(400).reshape(4, 100)
    assert (part == part[0]).all()


def test_equal_rows_that_chance_explains_are_split_as_usual():
    rng = np.random.default_rng(0)
    town = rng.integers(40, size=600)
    citations = rng.lognormal(3, 2, 600).astype(int)
    write("nodes.csv", id=range(600), citations=citations, label=citations > 20)
    assert sizes_of_parts(NODES) == "360 train, 120 val, 120 test"
    write("nodes.csv", id=range(600), a=rng.integers(5, size=600), b=rng.integers(6, size=600), label=town % 2)
    assert sizes_of_parts(NODES) == "360 train, 120 val, 120 test"
    write("nodes.csv", id=range(600), lat=town / 7, lon=town**2 / 9, label=rng.integers(6, size=600))
    task = assemble(NODES).task
    assert len(set(town[task.parts.train])) == 40


def test_the_score_without_repeats_stands_beside_that_of_the_users_split(gnnrun):
    rows = repeated_rows(2).iloc[:150].assign(split=np.repeat(["train", "val", "test"], [50, 20, 80]))
    rows.to_csv("nodes.csv")
    done = gnnrun(f"{NODES} epochs=60 trainer.monitor=loss")
    fresh = text_table(done.run / "predictions.csv").iloc[70:100]
    assert done.metrics["without_repeats/accuracy"] == (fresh["label"] == fresh["prediction"]).mean()
    assert "50 of the 80 test items repeat" in done.err
    assert "without" in done.out.partition("test accuracy  ")[2]
    rows.drop(index=range(70, 100)).to_csv("nodes.csv")
    assert "All 50 test items repeat" in refusal(NODES)


def test_repeated_graphs_stay_together_however_their_nodes_are_named():
    line = sample_files.collection()
    for name, columns in (("nodes.csv", ["id"]), ("edges.csv", ["source", "target"])):
        table = pd.read_csv(name)
        again = table.assign(molecule=table["molecule"] + " again", **{key: 20 - table[key] for key in columns})
        pd.concat([table, again]).to_csv(name, index=False)
    task = assemble(line).task
    part = pd.Series(task.parts.names(80), task.data.ids)
    assert all(part[f"g{graph}"] == part[f"g{graph} again"] for graph in range(40))


def mirrored_triples():
    pairs = np.unique(np.random.default_rng(0).integers(40, size=(200, 2)), axis=0)
    owns = pd.DataFrame({"head": pairs[:, 0], "relation": "owns", "tail": pairs[:, 1] + 20})
    return pd.concat([owns, owns.rename(columns={"head": "tail", "tail": "head"}).assign(relation="owned_by")])


def test_a_triple_stays_with_its_mirror():
    mirrored_triples().to_csv("kg.csv", index=False)
    task = assemble("dataset=triples dataset.path=kg.csv").task
    train, test = (
        {frozenset(pair) for pair in task.data.links.index[:, rows].T} for rows in (task.parts.train, task.parts.test)
    )
    assert test
    assert not train & test

    table = mirrored_triples().query("head != tail")
    table.assign(split=np.resize(["train", "train", "val", "test", "test", "test", "train"], len(table))).to_csv(
        "kg.csv", index=False
    )
    metrics = trained("dataset=triples dataset.path=kg.csv layers=1 epochs=1")[1]
    assert {"test/mrr", "without_repeats/mrr"} <= set(metrics)
