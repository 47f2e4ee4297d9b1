"""Data on which a careless experiment scores too well."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, edit, fitted, refusal, same, sizes_of_parts, text_table, trained, write
from sklearn.metrics import average_precision_score

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none model=mlp"


def noise(count, columns=3, seed=0):
    return {
        f"x{column}": values
        for column, values in enumerate(np.random.default_rng(seed).normal(size=(columns, count)).round(4))
    }


@pytest.mark.parametrize(
    ("common", "rare", "option", "positive"),
    [
        ("legit", "fraud", "", "fraud"),
        ("a", "b", "", "b"),
        ("1", "0", "", "1"),
        ("Yes", "No", "", "Yes"),
        ("True", "False", "", "True"),
        ("legit", "fraud", "task.positive=legit", "legit"),
        ("1", "0", "task.positive=0", "0"),
    ],
)
def test_the_positive_class_is_named_and_scored(gnnrun, common, rare, option, positive):
    write("nodes.csv", id=range(200), **noise(200), label=[rare] * 20 + [common] * 180)
    done = gnnrun(f"{NODES} epochs=2 task.metric=average_precision {option}")
    assert f"The positive class is '{positive}'" in done.out
    tested = text_table(done.run / "predictions.csv").query("split == 'test'")
    expected = average_precision_score(tested["label"] == positive, tested[f"p_{positive}"].astype(float))
    assert done.metrics["test/average_precision"] == pytest.approx(expected)


def test_a_positive_class_that_cannot_act_is_refused():
    assert "Did you mean art" in refusal(f"{sample_files.network()} task.positive=arts")
    assert "4 classes" in refusal(f"{TINY} task.positive=1")


def test_a_validation_part_with_one_class_is_refused():
    write(
        "nodes.csv",
        id=range(60),
        **noise(60),
        label=[0, 1] * 20 + [0] * 10 + [0, 1] * 5,
        split=np.repeat(["train", "val", "test"], [40, 10, 10]),
    )
    assert "validation part has only one class, '0'" in refusal(f"{NODES} task.metric=roc_auc")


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
    assert task.graph.edge_weight is None and not task.data.edges.features.numel()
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
    town, citations = rng.integers(40, size=600), rng.lognormal(3, 2, 600).astype(int)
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
    assert "50 of the 80 test items repeat" in done.err and "without" in done.out.partition("test accuracy  ")[2]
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


TWINS = [("C[C@H](N)O", "C[C@@H](N)O"), ("C/C=C/O", "C/C=C\\O"), ("C[O-].[Na+]", "C[O-].[K+]"), ("C[Fe+2]", "C[Fe+3]")]


def test_features_tell_molecules_apart_and_mirror_images_stay_together():
    smiles = ["C" * size + end for size in range(8) for pair in TWINS for end in pair]
    write("m.csv", id=[f"m{row:02}" for row in range(64)], smiles=smiles, y=np.arange(64) / 3)
    task = assemble("dataset=smiles dataset.path=m.csv").task
    assert len(np.unique(task.data.plain_features(np.arange(64)), axis=0)) == 64
    part = task.parts.names(64).reshape(8, 4, 2)
    assert (part[:, :2, 0] == part[:, :2, 1]).all()


def test_a_molecule_has_the_same_features_however_it_is_written():
    write(
        "m.csv",
        id=range(8),
        smiles=["N[C@@H](C)C(=O)O", "C[C@H](N)C(=O)O", *("C" * n for n in range(1, 7))],
        y=np.arange(8) / 3,
    )
    first, second = assemble("dataset=smiles dataset.path=m.csv").task.data.plain_features(np.arange(2))
    assert np.array_equal(first, second)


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
    assert test and not train & test

    table = mirrored_triples().query("head != tail")
    table.assign(split=np.resize(["train", "train", "val", "test", "test", "test", "train"], len(table))).to_csv(
        "kg.csv", index=False
    )
    metrics = trained("dataset=triples dataset.path=kg.csv layers=1 epochs=1")[1]
    assert {"test/mrr", "without_repeats/mrr"} <= set(metrics)


def parts(count):
    return np.resize(["train", "train", "Validation", "TEST"], count)


@pytest.mark.parametrize("column", ["split", "my groups"])
@pytest.mark.parametrize(
    ("files", "name", "more"),
    [
        (sample_files.network, "nodes.csv", ""),
        (sample_files.labelled_edges, "edges.csv", ""),
        (sample_files.typed, "edges.csv", "task=link"),
        (sample_files.triples, "triples.csv", "split.repeats=apart"),
        (sample_files.ratings, "ratings.csv", ""),
        (sample_files.molecules, "molecules.csv", ""),
        (sample_files.scans, "scans.csv", ""),
    ],
)
def test_a_split_column_is_used_named_or_not(files, name, more, column):
    line = f"{files()} {more}"
    edit(name, lambda table: table.assign(**{column: parts(len(table))}))
    rows = parts(len(text_table(name)))
    expected = ", ".join(
        f"{(rows == name).sum()} {part}" for name, part in (("train", "train"), ("Validation", "val"), ("TEST", "test"))
    )
    assert sizes_of_parts(line) == expected
    assert sizes_of_parts(f"{line} 'dataset.split={column}'") == expected
    assert sizes_of_parts(f"{line} split=random") != expected


def test_other_forms_of_a_split(gnnrun):
    line = sample_files.network()
    assert "dataset.split=none has" not in gnnrun(f"check {line} dataset.split=none").err
    edit("nodes.csv", lambda table: table.assign(train_mask=table.index < 50, test_mask=table.index >= 70))
    task = assemble(line).task
    assert sizes_of_parts(line) == "40 train, 10 val, 10 test" and len(task.data.feature_names) == 5
    edit("nodes.csv", lambda table: table.assign(part=parts(80)))
    assert "dataset.split=part has no effect" in gnnrun(f"{line} task=link dataset.split=part", status=2).err

    line = sample_files.network()
    edit("nodes.csv", lambda table: table.assign(training=table.index % 5 // 3, test=table.index % 3 // 2))
    assert {"training", "test"} < set(assemble(line).task.data.feature_names)
    edit("nodes.csv", lambda table: table.drop(columns=["training", "test"]).assign(is_test=table.index >= 50))
    assert sizes_of_parts(line) == "40 train, 10 val, 30 test"
    edit("nodes.csv", lambda table: table.assign(split=table.index % 3))
    assert "'0' in column 'split' is not train, val or test" in refusal(line)

    line = sample_files.series(450)
    edit("series.csv", lambda table: table.assign(split=np.repeat(["test", "train", "val"], 150)))
    task = assemble(line).task
    assert (
        task.data.windows.label_rows[task.parts.test].max()
        < 150
        <= task.data.windows.label_rows[task.parts.train].min()
    )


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
    assert table["label"].equals(text_table("tx.csv")["label"]) and table["id"].is_unique
    assert done.metrics["test/accuracy"] > 0.9
    assert (
        "predicted"
        in gnnrun(f"explain {done.run} --steps 1 --item", table["id"][table["id"].str.contains("#")].iloc[0]).out
    )


def test_a_leak_through_init_from_is_found_by_content(gnnrun):
    line = sample_files.network()
    run = gnnrun(f"{line} epochs=1").run
    assert same(
        fitted(assemble(f"{line} init_from={run}").task)["preprocessor"], fitted(assemble(line).task)["preprocessor"]
    )
    for name in ("nodes", "edges"):
        text_table(f"{name}.csv").replace(r"^n(\d)", r"other \1", regex=True).to_csv(f"copy-{name}.csv", index=False)
    copy = "dataset=csv dataset.nodes=copy-nodes.csv dataset.edges=copy-edges.csv dataset.label=topic"
    assert "would leak" in refusal(f"{copy} seed=1 init_from={run}")
    assert "(seed=0)" in refusal(f"{copy} task=contrast seed=1 init_from={run}")
    assert "would leak" in refusal(f"{copy} task=link init_from={run}")
    # Other people with the same ids are no leak.
    assert assemble(f"{sample_files.network(seed=5)} seed=1 init_from={run}").start is not None


@pytest.mark.parametrize(
    ("files", "other_split"),
    [
        (sample_files.collection, "seed=1"),
        (sample_files.ratings, "seed=1"),
        (sample_files.scans, "seed=1"),
        (sample_files.events, "split=time split.test=0.5"),
    ],
)
def test_init_from_finds_a_leak_in_every_kind_of_data(gnnrun, files, other_split):
    line = files()
    run = gnnrun(f"{line} epochs=1").run
    assert assemble(f"{line} init_from={run}").start is not None
    for path in Path().glob("*.csv"):  # One row fewer makes it another data set.
        edit(path, lambda table: table if "molecule" in table and "id" in table else table.iloc[:-1])
    assert "would leak" in refusal(f"{line} {other_split} init_from={run}")
