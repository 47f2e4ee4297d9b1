"""`dataset.node_features`: features in a file of their own."""

import gzip
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from exported_models import assert_same, invoke, load_model
from helpers import assemble, refusal, write
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import sparse

import gnnrun as api
from gnnrun.errors import InputError

IDS = ["d", "b", "a", "f", "c", "e"]
LINE = "dataset=csv dataset.nodes=nodes.csv graph=none"


def six_nodes(ids=IDS, **columns):
    """The first four rows train."""
    write("nodes.csv", id=ids, **columns, label=list("xyxyxy"), split=["train"] * 4 + ["val", "test"])


def as_json(entries, name="words.json"):
    Path(name).write_text(json.dumps(entries))
    return f"{LINE} dataset.node_features={name}"


def as_npy(values):
    np.save("rows.npy", values)
    return f"{LINE} dataset.node_features=rows.npy"


def features(line):
    """What the model is given, by id and by name."""
    data = assemble(line).task.data
    return pd.DataFrame(data.graph.x.to_dense().numpy(), data.network.ids, data.feature_names)


def fingerprint(line):
    return assemble(line).record.fingerprint


def test_ids_of_features_join_the_tables_own_and_only_those_of_training_get_a_column():
    six_nodes(flag=[0, 1, 1, 0, 0, 1])
    entries = {"a": [10, 2], "b": ["2", 2], "c": [99, 10], "d": [], "e": ["unseen"], "nobody": [7]}
    line = as_json(entries)
    found = features(line)
    assert found.columns.tolist() == ["flag", "words=2", "words=10"]
    assert found.to_numpy().tolist() == [[1, 1, 1], [1, 1, 0], [0, 0, 1], [0, 0, 0], [1, 0, 0], [0, 0, 0]]
    notes = " ".join(assemble(line).notes)
    assert "words.json has nothing for 1 node: f" in notes
    assert "1 key of no node, such as nobody" in notes
    assert "Left out 2 of those features, as in no training row" in notes


def test_vectors_are_scaled_on_training_rows_and_a_missing_one_gets_the_mean():
    six_nodes()
    found = features(as_json({"d": [1.0], "b": [1.0], "a": [5.0], "f": [5.0], "c": [103.0]}))
    assert found["words[0]"].to_dict() == {"a": 1, "b": -1, "c": 50, "d": -1, "e": 0, "f": 1}


def test_a_few_names_are_read_as_a_tables_columns():
    six_nodes(age=[0, 0, 1, 1, 0, 1])
    cities = ["Oslo", "Oslo", "Lima", "Lima", "Rome", "Oslo"]
    entries = {
        node: {"age": age, "city": city} for node, age, city in zip(IDS, [1, 1, 5, 5, 7, 3], cities, strict=True)
    }
    found = features(as_json(entries))
    assert found.columns.tolist() == ["age", "words.age", "words.city=Lima", "words.city=Oslo"]
    assert found.loc["c"].tolist() == [0, 2, 0, 0]
    entries["b"]["age"] = "old"
    assert "words.json, node b: 'old' in column 'age'" in refusal(as_json(entries))


def test_many_names_stay_sparse_and_are_divided_by_their_largest_in_training():
    six_nodes()
    entries = {node: {f"{node}{word}": 1 for word in range(100)} for node in IDS}
    for node, count in {"a": 2, "b": -4, "e": 12}.items():
        entries[node]["the"] = count
    line = as_json(entries)
    assert assemble(line).task.graph.x.is_sparse
    assert features(line)["words.the"].tolist() == [0.5, -1, 0, 0, 3, 0]


def test_a_number_that_most_nodes_leave_out_is_zero_for_them():
    six_nodes()
    entries = {"a": {"cat": 1}, "b": {"dog": 1}, "c": {"cat": 1}, "d": {"eel": 1}, "e": {}, "f": {"cat": 1}}
    assert features(as_json(entries))["words.cat"].tolist() == [1, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("lists", "first_name"),
    [
        ([[0, 1], [1, 0], [1, 0], [0, 1], [1, 0], [0, 1]], "words[0]"),
        ([[0, 0, 3], [2, 0, 0], [0, 5, 0], [0, 0, 1], [1, 1, 0], [0, 4, 0]], "words[0]"),
        ([[3, -1], [2, 8], [9, 5], [6, 7], [1, 4], [7, 4]], "words[0]"),
        ([[3], [3, 8], [9, 5], [6], [1, 4], [7, 4]], "words=3"),
        ([["u"], ["v"], ["v"], ["u"], ["u"], ["w"]], "words=u"),
    ],
)
def test_lists_are_told_apart_by_what_they_hold(lists, first_name):
    six_nodes()
    line = as_json(dict(zip(IDS, lists, strict=True)))
    assert features(f"{line} dataset.label_copies=keep").columns[0] == first_name


def test_whole_numbers_of_one_length_are_refused_until_the_user_says_what_they_are():
    six_nodes()
    line = as_json(dict(zip(IDS, [[31, 7], [45, 9], [28, 7], [52, 3], [33, 9], [60, 1]], strict=True)))
    assert "could be ids of features or vectors of numbers" in refusal(line)
    assert features(f"{line} dataset.node_features_as=vectors").shape == (6, 2)
    assert features(f"{line} dataset.node_features_as=ids").shape == (6, 7)


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(order=st.permutations(range(6)), is_sparse=st.booleans())
def test_the_rows_of_an_array_follow_the_rows_of_the_file_in_any_order(order, is_sparse):
    rows = ["d,x,train", "b,y,train", "a,x,train", "f,y,train", "c,x,val", "e,y,test"]
    values = np.array([[1.0], [1], [5], [5], [7], [9]])[order]
    first, *others = (rows[row] for row in order)
    Path("nodes.csv").write_text("\n".join(["My nodes", "id,label,split", first, "", *others]))
    line = as_npy(values)
    if is_sparse:
        sparse.save_npz("rows.npz", sparse.csc_matrix(values))
        line = line.replace(".npy", ".npz")
    assert features(line)["rows[0]"].to_dict() == {"a": 1, "b": -1, "c": 2, "d": -1, "e": 3, "f": 1}


def test_rows_without_ids_keep_their_features_and_their_order_changes_nothing():
    values = np.random.default_rng(0).normal(size=(30, 2))
    labels = np.where(values[:, 0] > 0, "up", "down")
    given_to_the_model = []
    for order in (np.arange(30), np.arange(30)[::-1]):
        write("nodes.csv", label=labels[order], flag=(np.arange(30) % 2)[order])
        task = assemble(as_npy(values[order])).task
        x = task.graph.x.numpy()
        is_up = np.array(task.labels.classes)[task.labels.values] == "up"
        assert x[is_up, 1].min() > x[~is_up, 1].max()
        given_to_the_model.append(x.tolist())
    assert given_to_the_model[0] == given_to_the_model[1]


def test_ids_that_count_in_another_order_are_pointed_out_and_can_number_the_rows():
    six_nodes(ids=[3, 1, 0, 5, 2, 4])
    line = as_npy(np.array([[0.0], [1], [0], [1], [1], [0]])) + " dataset.label_copies=keep"
    assert "add dataset.node_features_by=id" in " ".join(assemble(line).notes)
    assert features(line)["rows[0]"].tolist() == [0, 1, 1, 0, 0, 1]
    assert features(f"{line} dataset.node_features_by=id")["rows[0]"].tolist() == [0, 1, 0, 1, 1, 0]


def test_an_array_of_another_length_is_refused_with_the_likely_cause():
    six_nodes()
    assert "Transpose it" in refusal(as_npy(np.ones((2, 6))))
    assert "has 5 rows, and nodes.csv has 6 nodes" in refusal(as_npy(np.ones((5, 2))))
    Path("nodes.csv").write_text(Path("nodes.csv").read_text().replace("\na,", "\n,,\na,"))
    assert "Empty rows and comments are not nodes" in refusal(as_npy(np.ones((7, 2))))


def test_with_only_edges_the_features_name_further_nodes_and_ids_count_an_arrays_rows():
    line = "dataset=csv dataset.edges=edges.csv task=cluster task.clusters=2 dataset.node_features="
    np.save("rows.npy", np.eye(5))
    for first in (0, 1):
        write("edges.csv", source=np.array([4, 0, 1]) + first, target=np.array([0, 1, 4]) + first)
        experiment = assemble(f"{line}rows.npy")
        assert experiment.record.ids.tolist() == [str(first + row) for row in range(5)]
        assert experiment.task.graph.x.tolist() == np.eye(5).tolist()
    write("edges.csv", source=[1, 2], target=[2, 3])
    assert "do not tell which row" in refusal(f"{line}rows.npy")
    as_json({"1": ["u"], "2": ["v"], "3": ["u"], "lonely": ["v"]})
    record = assemble(f"{line}words.json").record
    assert record.ids.tolist() == ["1", "2", "3", "lonely"]
    assert "words.json adds 1 node without edges." in record.notes
    as_json({"n1": ["u"], "n2": ["v"], "n3": ["u"]})
    assert "such as 'n1', are mostly not the ids" in refusal(f"{line}words.json")


def test_a_wide_matrix_is_never_made_dense():
    six_nodes()
    columns = np.arange(600) * 2**30
    sparse.save_npz("rows.npz", sparse.csr_array((np.ones(600), (np.arange(600) // 100, columns)), shape=(6, 2**40)))
    data = assemble(f"{LINE.replace('none', 'knn')} graph.k=2 dataset.node_features=rows.npz").task.data
    assert data.graph.x.is_sparse
    assert data.feature_names == [f"rows[{column}]" for column in columns[:400]]


def test_a_column_that_copies_the_label_is_left_out():
    rng = np.random.default_rng(0)
    label = np.arange(60) % 2
    write("nodes.csv", id=range(60), label=label, size=rng.normal(size=60))
    assert features(as_npy(np.column_stack([rng.normal(size=60), 3 * label]))).columns.tolist() == ["size", "rows[0]"]


def test_each_type_of_node_gets_its_own_and_a_type_with_none_keeps_its_learned_rows():
    line = sample_files.typed()
    as_json({f"p{paper}": [f"w{paper % 2}"] for paper in range(80)})
    names = assemble(f"{line} dataset.node_features=words.json").task.data.feature_names
    assert [name for name in names if "words=" in name] == ["paper: words=w0", "paper: words=w1"]
    assert "venue: v0" in names


def test_the_fingerprint_has_the_features_but_not_their_order_or_their_files_name():
    six_nodes()
    entries = {"a": [1, 2], "b": [3], "c": [4], "d": [1]}
    before = fingerprint(as_json(entries))
    Path("other.json.gz").write_bytes(gzip.compress(b'{"d": [1], "c": [4], "b": [3], "a": [2, 1]}'))
    assert fingerprint(f"{LINE} dataset.node_features=other.json.gz") == before
    assert fingerprint(as_json(entries | {"c": [5]})) != before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"a": [1], "a": [2]}', "has the key 'a' twice"),
        ('{"a": [1],\n "b": [2}', "line 2, character 9: this is not JSON"),
        ('{"a": [0.5, 1], "b": [2, 3], "c": [1.5]}', "node 'c': [1.5] is not 2 numbers long"),
        ('{"a": [[1]], "b": [2, 3]}', "node 'a': [[1]] is no vector of numbers"),
        ('{"a": {"k": 1}, "b": [2]}', "node 'b': [2] is no mapping"),
        ('{"a": [1e999], "b": [0.5]}', "infinite or huge number for the node 'a'"),
        ('{"A": [1], "B": [2, 3]}', "such as 'A', are mostly not the ids in nodes.csv"),
        ("{}", "gives no node any feature"),
        ("id,size\na,1\n", "The columns of a table go in dataset.nodes"),
    ],
)
def test_a_bad_mapping_is_refused(content, message):
    six_nodes()
    Path("words.json").write_text(content)
    assert message in refusal(f"{LINE} dataset.node_features=words.json")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_no_pickle_is_opened_and_a_damaged_matrix_is_refused():
    six_nodes()
    objects = np.array([Trap()] * 6)
    np.save("objects.npy", objects)
    np.savez("objects.npz", x=objects)
    Path("objects.pkl").write_bytes(pickle.dumps(objects))
    np.savez("broken.npz", format="csr", shape=[6, 2], data=[1.0], indices=[10**9], indptr=[0, 1, 1, 1, 1, 1, 1])
    for name in ("objects.npy", "objects.npz", "objects.pkl", "broken.npz"):
        assert name in refusal(f"{LINE} dataset.node_features={name}")
    assert not Path("sprung").exists()


def test_options_without_effect_are_refused():
    six_nodes()
    line = as_json({"a": [1], "b": [2, 3]})
    assert "no effect without dataset.node_features" in refusal(f"{LINE} dataset.node_features_as=ids")
    assert "is for arrays" in refusal(f"{line} dataset.node_features_by=id")
    assert "no effect beside dataset.node_features" in refusal(f"{line} dataset.featureless=identity")


def test_a_saved_model_takes_new_features_from_files_from_python_and_in_requests(gnnrun, without_plots):
    line = sample_files.network()
    entries = {f"n{node}": [node % 4, *range(10 + 5 * node, 15 + 5 * node + node % 3)] for node in range(80)}
    as_json(entries)
    run = gnnrun(f"{line} dataset.node_features=words.json epochs=20").run
    expected = pd.read_csv(run / "predictions.csv").drop(columns="split")
    assert "words=" in gnnrun(f"explain {run} --item n3").out

    model = api.load(run)
    tables = {name: pd.read_csv(f"{name}.csv") for name in ("nodes", "edges")}
    assert list(model.inputs) == ["nodes", "edges", "node_features"]
    found = model.predict(**tables, node_features={node: np.array(ids) for node, ids in entries.items()})
    pd.testing.assert_frame_equal(found[expected.columns], expected, atol=1e-5, check_dtype=False)
    with pytest.raises(InputError, match="needs node_features= too"):
        model.predict(**tables)

    gnnrun(f"export {run} --out model")
    served = load_model()
    request = {name: table.to_dict("records") for name, table in tables.items()}
    as_rows = [{"id": node, "features": ids} for node, ids in entries.items()]
    for form in (entries, as_rows):
        assert_same(invoke(served, {"inputs": request | {"node_features": form}}), found)
    assert len(invoke(served, Path("model/serving_input_example.json").read_text())) == 4


def test_new_nodes_never_get_the_rows_of_trainings_array(gnnrun, without_plots):
    sample_files.network()
    values = np.random.default_rng(0).normal(size=(80, 3))
    run = gnnrun(f"{as_npy(values)} dataset.label=topic epochs=2").run
    nodes = pd.read_csv("nodes.csv")[::-1]
    nodes.to_csv("new.csv", index=False)
    refused = gnnrun(f"predict {run} dataset.nodes=new.csv --out new.parquet", status=2)
    assert "belong to training's table" in " ".join(refused.err.split())

    model = api.load(run)
    expected = model.predict()["p_art"][::-1].tolist()
    for form in (values[::-1], sparse.csr_array(values[::-1]), dict(zip(nodes["id"], values[::-1], strict=True))):
        assert model.predict(nodes=nodes, node_features=form)["p_art"].tolist() == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InputError, match="trained on 3 features"):
        model.predict(nodes=nodes, node_features=values[:, :2])


def test_a_model_that_was_trained_without_them_never_drops_them_in_silence(gnnrun, without_plots):
    line = sample_files.network()
    as_npy(np.random.default_rng(0).normal(size=(80, 3)))
    run = gnnrun(f"{line} epochs=1").run
    for command in (f"{line} init_from={run}", f"predict {run} --out new.csv"):
        refused = gnnrun(f"{command} dataset.node_features=rows.npy", status=2)
        assert "trained without dataset.node_features" in refused.err


def test_ids_that_spell_the_label_are_left_out_as_tags_are():
    labels = list("xy") * 50
    write("nodes.csv", id=range(100), label=labels)
    line = as_json({node: [f"label:{label}", f"u{node % 5}"] for node, label in enumerate(labels)})
    assert list(features(line)) == [f"words=u{number}" for number in range(5)]
    notes = " ".join(assemble(line).notes)
    assert "Left out words=label:x, words=label:y: they copy the label" in notes
    assert "in no training row" not in notes
    [warning] = assemble(f"{line} dataset.label_copies=keep").warnings
    assert warning.startswith("The features 'words=label:x', 'words=label:y' copy the label")
