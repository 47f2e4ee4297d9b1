"""The forms of a request, what MLflow's enforcement of the signature must not spoil, and what is refused."""

import contextlib
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
import sample_files
from exported_models import assert_same, invoke, load_model, own_import_path, predicted  # noqa: F401
from helpers import edit
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gnnrun.cli.main import main
from gnnrun.errors import InputError


class Exported(NamedTuple):
    run: Path
    model: object
    folder: Path

    def table(self, name):
        return pd.read_csv(self.folder / f"{name}.csv")


def export(tmp_path_factory, empty_store, write_files):
    folder = tmp_path_factory.mktemp("exported")
    with contextlib.chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)
        patch.setattr("sys.path", list(sys.path))
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        Path("outputs").mkdir()
        Path("outputs/mlflow.db").write_bytes(empty_store)
        assert main([*write_files().split(), "epochs=3"]) == 0
        (run,) = folder.glob("outputs/runs/*")
        assert main(["export", str(run), "--out", "model"]) == 0
        return Exported(run, load_model(folder / "model"), folder)


def network_with_numbers_for_ids():
    line = sample_files.network()
    edit("nodes.csv", lambda table: table.assign(id=table.index, floor=table.index % 3))
    edit("edges.csv", lambda table: table.map(lambda node: node[1:]))
    return f"{line} dataset.categorical=floor"


@pytest.fixture(scope="module")
def network(tmp_path_factory, empty_store):
    return export(tmp_path_factory, empty_store, network_with_numbers_for_ids)


@pytest.fixture(scope="module")
def ratings(tmp_path_factory, empty_store):
    return export(tmp_path_factory, empty_store, sample_files.ratings)


def in_json(table, orient="records"):
    return json.loads(table.to_json(orient=orient))


def refusal(model, body):
    """The message that a client would get."""
    with pytest.raises(InputError) as caught:
        invoke(model, body)
    assert caught.value.get_http_status_code() == 400
    return json.loads(caught.value.serialize_as_json())["message"]


def by_the_command(gnnrun, network, nodes, *more):
    nodes.to_csv("new.csv", index=False)
    return predicted(gnnrun, network.run, "dataset.nodes=new.csv", f"dataset.edges={network.folder}/edges.csv", *more)


def test_every_form_of_a_table_and_of_a_request_gives_the_same(gnnrun, network):
    tables = {"nodes": network.table("nodes"), "edges": network.table("edges")}
    expected = by_the_command(gnnrun, network, tables["nodes"])
    for form in (
        in_json,
        lambda table: in_json(table, "split"),
        lambda table: table.to_dict("list"),
        pd.DataFrame.to_csv,
    ):
        request = {name: form(table) for name, table in tables.items()}
        split = {"columns": list(request), "data": [list(request.values())]}
        for key, value in {"inputs": request, "dataframe_records": [request], "dataframe_split": split}.items():
            assert_same(invoke(network.model, {key: value}), expected)
        assert_same(invoke(network.model, {"instances": [request]}), expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda nodes: nodes.assign(age=nodes["age"].round().astype(int)),
        lambda nodes: nodes.assign(age=None, city=None),
        lambda nodes: nodes.assign(floor=nodes["floor"].astype("Int64").mask(nodes.index % 4 == 0)),
        lambda nodes: nodes.astype(str),
        lambda nodes: nodes.drop(columns=["topic", "name"]).assign(unknown="x").iloc[::-1, ::-1],
        lambda nodes: nodes.rename(columns=str.upper),
    ],
    ids=["whole-numbers", "all-blank", "blank-codes", "all-text", "other-columns", "capitals"],
)
def test_awkward_columns_are_read_as_a_file_of_them_is(gnnrun, network, change):
    nodes = change(network.table("nodes"))
    edges = network.table("edges")
    expected = by_the_command(gnnrun, network, nodes)
    assert_same(network.model.predict({"nodes": nodes, "edges": edges}), expected)
    assert_same(invoke(network.model, {"inputs": {"nodes": in_json(nodes), "edges": in_json(edges)}}), expected)


def test_embeddings_and_only_some_ids(gnnrun, network):
    tables = {"nodes": in_json(network.table("nodes")), "edges": in_json(network.table("edges"))}
    by_the_command(gnnrun, network, network.table("nodes"), "--embeddings=rows.parquet")
    expected = pd.read_parquet("rows.parquet")
    assert_same(invoke(network.model, {"inputs": tables, "params": {"embeddings": True}}), expected)
    some = invoke(network.model, {"inputs": {**tables, "only_ids": [7, "3"]}, "params": {"embeddings": True}})
    assert_same(some, expected.iloc[[3, 7]].reset_index(drop=True))
    unknown = refusal(network.model, {"inputs": {**tables, "only_ids": [700]}})
    assert unknown == "only_ids: the answer has no id '700'. Its ids look like '0'."


def test_the_advice_of_a_refusal_can_be_followed_in_params(gnnrun, network):
    nodes = network.table("nodes")
    nodes.loc[::9, "age"] = -999
    tables = {"nodes": in_json(nodes), "edges": in_json(network.table("edges"))}
    assert "missing=[-999]" in refusal(network.model, {"inputs": tables})
    answer = invoke(network.model, {"inputs": tables, "params": {"missing": "[-999]"}})
    assert_same(answer, by_the_command(gnnrun, network, nodes.replace(-999, np.nan)))


def test_ratings_come_as_one_table_or_with_pairs(gnnrun, ratings):
    table = ratings.table("ratings")
    new_file = f"dataset.path={ratings.folder}/ratings.csv"
    best = predicted(gnnrun, ratings.run, new_file, "--top=2")
    for key, value in [
        ("dataframe_split", in_json(table, "split")),
        ("dataframe_records", in_json(table)),
        ("instances", in_json(table)),
        ("inputs", in_json(table)),
        ("inputs", table.to_dict("list")),
    ]:
        assert_same(invoke(ratings.model, {key: value, "params": {"top": 2}}), best)
    as_parquet = invoke(ratings.model, table.to_parquet(), "application/vnd.apache.parquet")
    assert_same(as_parquet, predicted(gnnrun, ratings.run, new_file))
    for_one = ratings.model.predict({"path": table, "only_ids": ["u5"]}, params={"top": 2})
    assert_same(for_one, best[best["user"] == "u5"].reset_index(drop=True))

    pairs = pd.DataFrame({"user": ["u1", "u2"], "item": ["i4", "i5"]})
    pairs.to_csv("pairs.csv", index=False)
    scored = predicted(gnnrun, ratings.run, new_file, "--pairs=pairs.csv")
    assert_same(ratings.model.predict({"path": table, "pairs": pairs}), scored)
    assert_same(invoke(ratings.model, {"inputs": {"path": in_json(table), "pairs": pairs.to_csv(index=False)}}), scored)


def test_bad_data_gets_the_message_of_the_command(gnnrun, network):
    edges = "source,target\n1,2\n3,stranger\n"
    Path("edges.csv").write_text(edges)
    nodes = network.folder / "nodes.csv"
    said = gnnrun(f"predict {network.run} dataset.nodes={nodes} dataset.edges=edges.csv --out new.csv", status=2).err
    message = refusal(network.model, {"inputs": {"nodes": nodes.read_text(), "edges": edges}})
    assert "edges.csv, line 3: 'stranger'" in message
    assert said.replace("dataset.", "") == f"error: {message}\n"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"inputs": {"nodes": [{"id": 1}]}}, "needs edges"),
        ({"inputs": {"nodes": 3, "edges": []}}, "nodes is not a table. Give a list of rows"),
        ({"inputs": {"nodes": {"id": [1, 2], "age": [1]}, "edges": []}}, "nodes is not a table (All arrays"),
        ({"inputs": {"nodes": [{"id": 1}], "edges": []}}, "has no column 'age', which the model was trained on"),
        ({"inputs": {"nodes": None}}, "no data to predict from. Give the tables by name: nodes, edges."),
        ({"dataframe_records": [{"id": 1, "age": 3}]}, "no table that the model knows"),
        ({"dataframe_records": [{"nodes": []}, {"nodes": []}]}, "has 2 rows, and must be one set of tables"),
    ],
)
def test_a_request_of_the_wrong_shape_is_told_the_right_one(network, body, words):
    assert words in refusal(network.model, body)


def test_params_that_would_have_no_effect_are_refused(ratings):
    rows = in_json(ratings.table("ratings"))
    assert "at least 1" in refusal(ratings.model, {"inputs": rows, "params": {"top": 0}})
    assert "no effect" in refusal(ratings.model, {"inputs": rows, "params": {"top": 1, "embeddings": True}})
    assert "not both" in refusal(ratings.model, {"inputs": {"path": rows, "pairs": rows}, "params": {"top": 1}})
    beside_columns = {**ratings.table("ratings").to_dict("list"), "pairs": rows}
    assert "Put the rows in path" in refusal(ratings.model, {"inputs": beside_columns})


def test_a_request_cannot_name_a_file_and_leaves_none(ratings, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    file = ratings.folder / "ratings.csv"
    for request in ({"path": str(file)}, {"path": file.read_text(), "pairs": str(file)}):
        assert "cannot name a file" in refusal(ratings.model, {"inputs": request})
    assert "path.csv" in refusal(ratings.model, {"inputs": {"path": f"{file}\n"}})
    with pytest.raises(InputError, match="path is not a table"):
        ratings.model.predict({"path": file})
    assert "no data to predict" in refusal(ratings.model, {"inputs": {"path": None}, "params": {"path": str(file)}})
    assert not list(tmp_path.iterdir())


CELLS = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.sampled_from(["", "i1", "1", "a\nb"])
)
NAMES = st.sampled_from(["user", "item", "rating", "columns", "data"])
ROWS = st.lists(st.fixed_dictionaries(dict.fromkeys(["user", "item", "rating"], CELLS)), max_size=3)
ANYTHING = st.recursive(CELLS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=8)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(table=ROWS | ANYTHING)
def test_any_json_is_answered_or_refused_in_words(ratings, table):
    try:
        answer = invoke(ratings.model, {"inputs": {"path": table}})
    except InputError as error:
        assert str(error).strip().endswith((".", "?", ")"))
    else:
        assert answer["prediction"].between(1, 5).all()
