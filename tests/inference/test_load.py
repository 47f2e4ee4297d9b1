"""`gnnrun.load`: the model of a run, used from Python."""

import json
import logging
import os
import pickle
import random
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import TINY, assemble, edit, mlflow_runs
from pandas.testing import assert_frame_equal

from gnnrun import load
from gnnrun.errors import InputError, RunWarning
from gnnrun.inference.new_data.wording import for_python

pytestmark = [pytest.mark.usefixtures("without_plots"), pytest.mark.filterwarnings("error::gnnrun.errors.RunWarning")]


@pytest.fixture
def run(gnnrun):
    return gnnrun(f"{sample_files.network()} epochs=3").run


@pytest.fixture
def frames():
    return {name: pd.read_csv(f"{name}.csv") for name in ("nodes", "edges")}


def saved_table(run):
    return pd.read_parquet(run / "predictions.parquet")


def assert_as_saved(table, run):
    saved = saved_table(run).drop(columns=["split", "label"])
    assert_frame_equal(table[saved.columns], saved, atol=1e-5)


def refusal(call, *data, **options):
    with pytest.raises(InputError) as caught:
        call(*data, **options)
    return str(caught.value)


def test_it_outlives_the_run_and_its_data(run, frames):
    expected = saved_table(run).assign(split="")
    model = load(run)
    shutil.rmtree("outputs")
    for name in frames:
        Path(f"{name}.csv").unlink()
    assert_frame_equal(model.predict(**frames), expected)
    assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(frames["nodes"], edges=frames["edges"]), expected)
    assert repr(model).splitlines() == [
        "<gnnrun model: model=tuned_sage task=node dataset=csv, on cpu>",
        "  nodes: id, age, score, city",
        "  edges: source, target",
    ]
    assert model.inputs["nodes"].columns[3].values == ["lima", "oslo", "paris"]


def test_a_run_is_found_by_its_name_and_by_its_id_in_mlflow(gnnrun, run):
    _, (logged,) = mlflow_runs()
    uri = f"runs:/{logged.info.run_id}"
    for name in (run.name, uri):
        assert_frame_equal(load(name).predict(), saved_table(run))
    gnnrun(f"predict {uri} --out again.csv")
    assert Path("again.csv").read_text() == (run / "predictions.csv").read_text()
    assert "n1: predicted" in gnnrun(f"explain {uri} --item n1 --steps 1").out
    assert "nothing is not a run" in refusal(load, "nothing")
    assert "Use device='cpu' or device='auto'." in refusal(load, run, device="cuda:99")


def test_a_table_that_is_left_out_is_never_that_of_training_in_silence(gnnrun, run, frames):
    model = load(run)
    assert "needs edges= too" in refusal(model.predict, nodes=frames["nodes"])
    assert "needs nodes= too" in refusal(model.embed, edges="edges.csv")
    said = gnnrun(f"predict {run} dataset.nodes=nodes.csv --out new.csv").err
    assert "warning: dataset.edges is not given, so the file of training is read" in said
    assert not gnnrun(f"predict {run} dataset.nodes=nodes.csv dataset.edges=edges.csv --out both.csv").err


def test_the_labels_of_graphs_are_not_taken_from_training(gnnrun):
    line = sample_files.collection()
    pd.read_csv("nodes.csv")[["molecule", "shape"]].drop_duplicates().to_csv("graphs.csv", index=False)
    edit("nodes.csv", lambda table: table.drop(columns="shape"))
    run = gnnrun(f"{line} dataset.graphs=graphs.csv epochs=1").run
    model = load(run)
    table = model.predict(nodes="nodes.csv", edges="edges.csv")
    assert_as_saved(table, run)
    assert set(table["label"]) == {""}
    labelled = model.predict(nodes="nodes.csv", edges="edges.csv", graphs=pd.read_csv("graphs.csv"))
    assert labelled["label"].tolist() == ["ring", "star"] * 20


def test_errors_are_those_of_the_command_in_the_words_of_python(gnnrun, run, frames):
    model = load(run)
    frames["nodes"].assign(age="1,234").to_csv("odd.csv", index=False)
    printed = gnnrun(f"predict {run} dataset.nodes=odd.csv dataset.edges=edges.csv --out no.csv", status=2).err
    problem = "odd.csv, line 2: '1,234' in column 'age' could have a decimal comma or a thousands comma. Add "
    assert f"{problem}dataset.decimal=comma or dataset.decimal=point." in printed
    assert f"{problem}decimal='comma' or decimal='point'." in refusal(model.predict, "odd.csv", edges="edges.csv")
    assert_frame_equal(
        model.predict("odd.csv", edges="edges.csv", decimal="point"),
        model.predict(frames["nodes"].assign(age=1234), edges="edges.csv"),
    )

    for options, message in [
        ({"nodes": frames["nodes"].drop(columns="age")}, "the DataFrame of nodes has no column 'age'"),
        ({"nodes": frames["nodes"][:0]}, "the DataFrame of nodes has no rows"),
        ({"nodes": frames["nodes"].drop(columns="id")}, "nodes.rename_axis('id')"),
        ({"nodes": frames["nodes"][1:]}, "the DataFrame of edges, row 1: 'n0' in column 'source' is not an id"),
        ({"nodes": frames["nodes"].to_numpy()}, "must be a pandas DataFrame or a path, and its type is numpy.ndarray"),
        ({"nodes": None}, "nodes=..."),
        ({"edges": None}, "give edges=..."),
        ({"edgse": 1}, "cannot take edgse=. Did you mean edges=?"),
        ({"decimal": "coma"}, "decimal='coma' must be"),
        ({"top": 3}, "pairs= and top= are for links and ratings"),
        ({"top": 0}, "top= must be a whole number"),
        ({"top": 1, "pairs": frames["edges"]}, "not both"),
    ]:
        said = refusal(model.predict, **frames | options)
        assert message in said
        assert "dataset." not in said


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("add dataset.missing=[-999,N/A]; or, dataset.missing=[].", "add missing=[-999, 'N/A']; or, missing=[]."),
        ("Add dataset.day_first=true or set dataset.id.", "Add day_first=True or set id=."),
        ("Add dataset.id=Node No.", "Add id='Node No'."),
        ("dataset.csv: 'dataset.id --top' isn't dataset.id's", "dataset.csv: 'dataset.id --top' isn't id='s"),
        ("There is no file /data/dataset.id.", "There is no file /data/dataset.id."),
    ],
)
def test_only_options_are_reworded(message, expected):
    assert for_python(message, ["missing", "day_first", "id"]) == expected


def test_notes_are_logged_and_warnings_name_the_callers_line(run, frames, caplog, capsys):
    result = json.loads((run / "result.json").read_text())
    (run / "result.json").write_text(json.dumps(result | {"warnings": ["The test part is tiny."]}))
    with pytest.warns(RunWarning, match="The test part is tiny.") as caught:
        model = load(run)
    assert [warning.filename for warning in caught] == [__file__]

    with caplog.at_level(logging.INFO, "gnnrun"):
        table = model.predict(frames["nodes"].replace("Oslo", "Rome"), edges=frames["edges"])
    assert any(note.startswith("city: no category is set") for note in table.attrs["notes"])
    assert caplog.messages == table.attrs["notes"]
    with pytest.warns(RunWarning, match="Training had no weights"):
        model.predict(frames["nodes"], edges=frames["edges"].assign(weight=2))
    Path("nodes.csv").unlink()
    with pytest.warns(RunWarning, match="results that the run saved") as caught:
        assert_frame_equal(model.predict(), saved_table(run))
    assert "dataset." not in str(caught[0].message)
    assert capsys.readouterr() == ("", "")


def test_the_callers_process_is_left_alone_even_by_several_threads(run, frames):
    def state():
        generators = (torch.get_rng_state().tolist(), np.random.get_state()[1].tolist(), random.getstate())
        return generators, torch.get_num_threads(), torch.is_grad_enabled(), dict(os.environ), list(sys.meta_path)

    torch.set_num_threads(3)
    torch.manual_seed(77)
    before = state()
    model = load(run)
    model.predict()
    graphs = [{"nodes": frames["nodes"].assign(age=age), "edges": frames["edges"][age:]} for age in range(12)]
    expected = [model.predict(**graph) for graph in graphs]
    with ThreadPoolExecutor(4) as threads:
        found = list(threads.map(lambda graph: model.predict(**graph), graphs))
    assert all(map(pd.DataFrame.equals, found, expected))
    assert not expected[0].equals(expected[1])
    assert state() == before


@pytest.mark.parametrize("example", ["link", "triples", "ratings"])
def test_pairs_and_top_are_those_of_the_command(gnnrun, example):
    if example == "link":
        line = f"{sample_files.network()} task=link dataset.directed=true"
        files = {"nodes": "nodes.csv", "edges": "edges.csv"}
    else:
        line = getattr(sample_files, example)()
        files = {"path": f"{example}.csv"}
    # Names that tell nothing, so that only training can say which column is which.
    listed = files.get("edges", files.get("path"))
    edit(listed, lambda table: table.set_axis(["one", "two", "three"][: table.shape[1]], axis=1))
    run = gnnrun(f"{line} epochs=1 hidden=8").run
    pd.read_csv(listed)[:9].to_csv("pairs.csv", index=False)
    gnnrun(f"predict {run} --pairs pairs.csv --out pairs.parquet")
    gnnrun(f"predict {run} --top 2 --out top.parquet")

    model = load(run)
    backwards = {name: pd.read_csv(path).iloc[:, ::-1] for name, path in files.items()}
    for tables in ({}, backwards):
        assert_frame_equal(model.predict(**tables, top=np.int64(2)), pd.read_parquet("top.parquet"))
        for pairs in (Path("pairs.csv"), pd.read_csv("pairs.csv").iloc[:, ::-1]):
            assert_frame_equal(model.predict(**tables, pairs=pairs), pd.read_parquet("pairs.parquet"))


def test_a_model_of_arrays_takes_arrays_or_tables(gnnrun):
    record = assemble(TINY).record
    arrays = {"x": record.features.values, "edge_index": record.links.index, "y": record.labels.values}
    np.savez("graph.npz", **arrays)
    nodes = pd.DataFrame(arrays["x"]).add_prefix("x").rename_axis("id").iloc[:, ::-1]
    edges = pd.DataFrame(arrays["edge_index"].T, columns=["source", "target"])

    run = gnnrun("dataset=npz dataset.path=graph.npz dataset.scaling=rows epochs=2").run
    model = load(run)
    assert_as_saved(model.predict(path={name: torch.from_numpy(array) for name, array in arrays.items()}), run)
    assert_as_saved(model.predict(nodes, edges=edges), run)
    assert "must be a mapping of arrays or a path" in refusal(model.predict, path=nodes)

    run = gnnrun(f"{TINY} epochs=2").run
    model = load(run)
    assert_as_saved(model.predict(nodes, edges=edges), run)
    assert len(model.predict(size=100)) == 100
    assert "size= has no effect together with nodes=" in refusal(model.predict, nodes, edges=edges, size=40)
    nodes.to_csv("all, nodes.csv")
    edges.to_csv("edges.csv", index=False)
    gnnrun(f"predict {run} 'dataset.nodes=all, nodes.csv' dataset.edges=edges.csv --out new.parquet")
    assert_as_saved(pd.read_parquet("new.parquet"), run)


def test_a_position_means_the_column_that_it_did_in_training(gnnrun):
    line = sample_files.labelled_edges().replace("edge_label=kind", "edge_label=3")
    edit("edges.csv", lambda table: table.assign(cost=table.index % 7))
    options = "dataset.source=2 dataset.target=1 dataset.directed=true dataset.edge_features=[4] dataset.ignore=[2]"
    run = gnnrun(f"{line} {options} epochs=1").run
    model = load(run)
    nodes = pd.read_csv("nodes.csv").drop(columns="name")
    edges = pd.read_csv("edges.csv")[["cost", "source", "target"]]
    assert_as_saved(model.predict(nodes, edges=edges), run)
    turned = model.predict(nodes, edges=edges, source=2, target=3)
    assert turned["source"].tolist() == saved_table(run)["target"].tolist()


def test_a_graph_file_of_training_may_be_two_frames_now(gnnrun):
    import networkx as nx

    sample_files.network()
    nodes = pd.read_csv("nodes.csv")
    edges = pd.read_csv("edges.csv")
    graph = nx.Graph()
    graph.add_nodes_from(nodes.set_index("id").to_dict("index").items())
    graph.add_edges_from(edges.to_numpy())
    nx.write_graphml(graph, "people.graphml")
    run = gnnrun("dataset=csv dataset.edges=people.graphml dataset.label=topic epochs=1").run
    model = load(run)
    assert_as_saved(model.predict("people.graphml"), run)
    assert_as_saved(model.predict(nodes=nodes, edges=edges), run)
    assert "Give nodes=... too" in refusal(model.predict, edges=edges)


def test_nodes_without_features_need_only_their_edges(gnnrun):
    run = gnnrun(f"{sample_files.network()} 'dataset.features=[]' epochs=1").run
    table = load(run).predict(nodes=None, edges=pd.read_csv("edges.csv"))
    assert_as_saved(table.set_index("id").loc[saved_table(run)["id"]].reset_index(), run)


def test_types_of_node_keep_their_columns_however_few_the_rows(gnnrun):
    run = gnnrun(f"{sample_files.typed()} model=rgcn epochs=1").run
    model = load(run)
    nodes = pd.read_csv("nodes.csv").assign(extra=1.5)
    assert_as_saved(model.predict(nodes, edges="edges.csv"), run)
    no_edges = pd.DataFrame()
    without_ages = model.predict(nodes.assign(age=None), edges=no_edges)
    assert_frame_equal(model.predict(nodes[:1].assign(age=None), edges=no_edges), without_ages[:1], atol=1e-6)


SCALED = """
from torch import nn
from gnnrun.models.encoder import Encoder, Encoding

class Scaled(Encoder):
    def __init__(self, in_channels: int, out_channels: int):
        super().__init__()
        self.linear = nn.Linear(in_channels, out_channels)

    def forward(self, graph):
        import factor
        out = factor.FACTOR * self.linear(graph.x)
        return Encoding(out, layers=[out])
"""


def test_two_versions_of_ones_own_code_live_side_by_side(gnnrun):
    Path("mine/model").mkdir(parents=True)
    Path("mine/scaled.py").write_text(SCALED)
    Path("mine/model/scaled.yaml").write_text("_target_: scaled.Scaled")
    line = f"--config-dir mine {sample_files.network()} model=scaled epochs=0"
    runs = []
    for factor in (1, 5):
        Path("mine/factor.py").write_text(f"FACTOR = {factor}")
        runs.append(gnnrun(line).run)
    shutil.rmtree("mine")
    assert "add trust=True" in refusal(load, runs[0])

    models = [load(run, trust=True) for run in runs]
    expected = [saved_table(run).assign(split="") for run in runs]
    shutil.rmtree("outputs")
    with ThreadPoolExecutor(3) as threads:
        found = list(threads.map(lambda model: model.predict("nodes.csv", edges="edges.csv"), models * 4))
    assert all(map(pd.DataFrame.equals, found, expected * 4))
    assert not expected[0].equals(expected[1])
    assert not {"scaled", "factor"} & set(sys.modules)


POINTS = """
from dataclasses import dataclass
import pandas as pd
from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Network
from gnnrun.options import FilePath

@dataclass
class Points(Dataset):
    people: FilePath | pd.DataFrame

    def read(self):
        table = pd.read_csv(self.people, index_col="id") if isinstance(self.people, str) else self.people
        x = ArrayFeatures(table[["age", "score"]].to_numpy())
        return Network(ids=table.index.to_numpy(), features=x, labels=Labels.of(table["topic"].to_numpy()))
"""


def test_a_data_set_of_ones_own_gets_the_frame_as_it_is(gnnrun):
    sample_files.network()
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/points.py").write_text(POINTS)
    Path("mine/dataset/points.yaml").write_text("_target_: points.Points\npeople: null")
    run = gnnrun("--config-dir mine dataset=points dataset.people=nodes.csv graph=knn epochs=1").run
    model = load(run, trust=True)
    assert_as_saved(model.predict(people=pd.read_csv("nodes.csv", index_col="id")), run)
    assert_as_saved(model.predict(Path("nodes.csv")), run)
