import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, edit, fitted, result_of, same, text_table

from gnnrun.datasets.own.tables import UserTables

FILES = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.label=topic"


def test_it_just_works_and_says_what_it_did(gnnrun):
    sample_files.network()
    edit(
        "nodes.csv",
        lambda table: table.assign(age=table["age"].mask(table.index == 3, ""), member_id=table.index * 7919 + 10**6),
    )
    done = gnnrun(f"{FILES} epochs=40")
    for said in (
        "80 nodes",
        "2 numeric columns (age, score)",
        "1 categorical column (city)",
        "Left out name",
        "Left out member_id",
        "Filled 1 blank cell",
        "repeated edge rows",
    ):
        assert said in done.out
    assert done.metrics["test/accuracy"] > 0.9
    table = text_table(done.run / "predictions.csv")
    assert table.columns.tolist() == ["id", "split", "label", "prediction", "p_art", "p_law"]
    assert table["id"].equals(text_table("nodes.csv")["id"])
    tested = table[table["split"] == "test"]
    assert (tested["label"] == tested["prediction"]).mean() == done.metrics["test/accuracy"]


def test_an_unknown_end_is_refused_with_file_line_and_value(gnnrun):
    Path("nodes.csv").write_text("id,topic\na,x\nb,y\n")
    Path("edges.csv").write_text("source,target\na,b\na,c\n")
    assert "edges.csv, line 3: 'c' in column 'target' is not an id in nodes.csv" in gnnrun(FILES, status=2).err
    Path("edges.csv").write_text("a,c\na,b\n")
    assert "line 1: 'c'" in gnnrun(FILES, status=2).err


def test_ids_come_back_as_typed_and_blank_labels_get_predictions(gnnrun):
    ids = ["3", "12", "007", "7", "1.0", "NA", "@me", "-5", *(f"n{node}" for node in range(12))]
    pd.DataFrame({"id": ids, "topic": ["x", "", "y", ""] * 5}).to_csv("nodes.csv", index=False)
    pd.DataFrame({"source": ids, "target": np.roll(ids, 1)}).to_csv("edges.csv", index=False)
    done = gnnrun(f"{FILES} epochs=2")
    table = text_table(done.run / "predictions.csv")
    assert table["id"].tolist() == ids
    assert "structural" in done.out
    assert (table["split"] == "").tolist() == [False, True] * 10
    assert set(table["prediction"]) <= {"x", "y"}
    assert table.columns[4:].tolist() == ["p_x", "p_y"]


def test_both_directions_of_an_undirected_edge_are_one():
    Path("edges.csv").write_text("source,target,weight\na,b,0.5\nb,a,0.5\n")
    network = UserTables(edges="edges.csv").read()
    assert network.links.weight.tolist() == [0.5]
    assert "Merged 1 repeated edge row." in network.notes
    assert len(UserTables(edges="edges.csv", directed=True).read().links) == 2


def test_a_negative_weight_is_refused_where_degrees_are_needed(gnnrun):
    sample_files.network()
    Path("edges.csv").write_text("source,target,weight\nn0,n1,1\nn1,n2,-2\n")
    assert "edges.csv, line 3 has the weight -2" in gnnrun(FILES, status=2).err
    gnnrun(f"{FILES} normalization=none epochs=1")


def test_scalers_and_vocabularies_see_training_rows_only():
    before = assemble(sample_files.network()).task
    held_out = before.data.network.ids[np.append(before.parts.val, before.parts.test)]
    edit(
        "nodes.csv",
        lambda table: table.assign(
            age=table["age"].mask(table["id"].isin(held_out), "999"),
            city=table["city"].mask(table["id"].isin(held_out), "Rome"),
        ),
    )
    after = assemble(FILES).task
    assert same(fitted(before), fitted(after))
    assert not torch.equal(before.graph.x, after.graph.x)
    assert after.graph.x[after.parts.train, 0].mean().item() == pytest.approx(0, abs=1e-5)


def test_a_number_is_predicted_in_the_users_units(gnnrun):
    done = gnnrun(sample_files.network().replace("label=topic", "label=age"), "epochs=60")
    table = pd.read_csv(done.run / "predictions.csv")
    tested, mean = table[table["split"] == "test"], table[table["split"] == "train"]["label"].mean()
    assert done.metrics["test/mae"] == pytest.approx((tested["label"] - tested["prediction"]).abs().mean(), rel=1e-4)
    assert done.metrics["baseline/mae"] == pytest.approx((tested["label"] - mean).abs().mean())
    assert done.metrics["test/rmse"] < done.metrics["baseline/rmse"]


def test_a_split_column_is_followed_or_refused(gnnrun):
    sample_files.network()
    edit("nodes.csv", lambda table: table.assign(part=np.repeat(["Train", "validation", "TEST", ""], 20)))
    assert "20 train, 20 val, 20 test" in gnnrun(f"check {FILES} dataset.split=part").out
    assert "dataset.split=part has no effect" in gnnrun(f"{FILES} dataset.split=part split=random", status=2).err


def test_files_without_headers(gnnrun):
    with_headers = gnnrun(f"{sample_files.network()} dataset.ignore=city epochs=3").metrics
    for name in ("nodes.csv", "edges.csv"):
        text_table(name).drop(columns="city", errors="ignore").to_csv(name, sep="\t", header=False, index=False)
    assert gnnrun(FILES.replace("topic", "-1"), "epochs=3").metrics["mad"] == with_headers["mad"]


def test_without_edges_the_graph_is_built(gnnrun):
    sample_files.network()
    edit("nodes.csv", lambda table: table.drop(columns=["id", "name"]))
    line = "dataset=csv dataset.nodes=nodes.csv dataset.label=topic"
    assert "graph=knn" in gnnrun(line, status=2).err
    shown = gnnrun(f"check {line} graph=knn graph.k=3,4").out
    assert "row numbers" in shown
    assert "240 directed" in shown
    assert "320 directed" in shown


def test_awkward_paths_and_hostile_text(gnnrun, monkeypatch, tmp_path):
    sample_files.network()
    edit(
        "nodes.csv",
        lambda table: table.replace({"art": "=1+1", "law": "[/b]<script>$x$"}).rename(columns={"topic": "1.10, [b]"}),
    )
    (folder := tmp_path / "a b,c=(é)中 ${x}'s").mkdir()
    shutil.move("nodes.csv", folder)
    monkeypatch.setenv("HOME", str(tmp_path))
    line = [
        "dataset=csv",
        f"dataset.nodes=~/{folder.name}/nodes.csv",
        "dataset.edges=edges.csv",
        "dataset.label=1.10, [b]",
    ]
    assert "[/b]<script>$x$: 40" in gnnrun("check", *line).out
    gnnrun("epochs=2", *line, f"output_dir={folder}/out?%20")
    (run,) = (folder / "out?%20").glob("runs/*")
    assert (folder / "out?%20" / "mlflow.db").exists()
    assert result_of(run)["status"] == "finished"
    assert set(text_table(run / "predictions.csv")["label"]) == {"'=1+1", "[/b]<script>$x$"}


def test_check_describes_and_warns(gnnrun):
    Path("edges.csv").write_text("source,target\n0,1\n1,2\n0,2\n3,4\n")
    nodes = pd.DataFrame(
        {
            "id": range(40),
            "topic": ["x", "x", "y", "y"] * 9 + ["z"] * 4,
            "part": ["train"] * 24 + ["val"] * 8 + ["test"] * 8,
        }
    )
    nodes.assign(code=nodes["topic"].map({"x": 1.5, "y": 7, "z": 3})).to_csv("nodes.csv", index=False)
    done = gnnrun(f"check {FILES} dataset.split=part")
    for fact in (
        "8 directed (4 undirected)",
        "37; the largest has 3",
        "isolated nodes  35",
        "0.250 of edges",
        "x: 18 (45%)",
    ):
        assert fact in done.out
    assert "Left out code: it copies the label" in done.out
    assert "the class 'z'" in done.err
    assert not done.runs


def test_imbalance_shows_macro_f1_beside_the_majority(gnnrun):
    pd.DataFrame({"id": range(500), "flat": 1, "topic": ["no"] * 475 + ["yes"] * 25}).to_csv("nodes.csv", index=False)
    line = "dataset=csv dataset.nodes=nodes.csv dataset.label=topic graph=none epochs=30 task.positive=no"
    done = gnnrun(line)
    assert "If you are looking for the rare 'yes', make that the positive one." in done.out
    assert "test macro_f1" in done.out
    assert "0.950 / 0.487" in done.out
    assert (done.metrics["test/accuracy"], round(done.metrics["test/macro_f1"], 3)) == (0.95, 0.487)
    weighted = gnnrun(f"{line} task.class_weights=balanced")
    assert pd.read_csv(weighted.run / "history.csv")["val/loss"].iloc[-1] == pytest.approx(np.log(2), abs=0.02)


def test_arrays(gnnrun):
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    arrays = {
        "x": rng.standard_normal((60, 3)) + 3 * y[:, None],
        "y": np.array(["a", "b"])[y],
        "edge_index": np.stack([np.arange(58), np.arange(2, 60)]),
    }
    np.savez("graph.npz", **arrays)
    assert gnnrun("dataset=npz dataset.path=graph.npz epochs=30").metrics["test/accuracy"] == 1
    np.savez("graph.npz", **arrays | {"edge_index": np.array([[0, 1, 2], [1, 2, 60]])})
    assert "edge 2 is [2, 60]" in gnnrun("dataset=npz dataset.path=graph.npz", status=2).err
