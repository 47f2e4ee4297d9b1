"""`read_nodes` and `read_edges` are pure functions of their specs, for files and for DataFrames."""

import copy
import dataclasses
import inspect

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import sample_files
import torch

from gnnrun.datasets.own.edges.read import read_edges
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.nodes.read import read_nodes
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.datasets.own.table_options import TableOptions
from gnnrun.datasets.own.tables import UserTables
from gnnrun.errors import InputError
from gnnrun.tables.labels import LabelSpec


def customers():
    return pd.DataFrame({"id": [10, 2, 1], "age": [30.0, 50.0, 40.0], "segment": ["b", "a", "b"]})


def test_each_table_is_read_by_itself():
    people = read_nodes(NodeSpec(nodes=customers(), labels=LabelSpec(label="segment")))
    products = read_nodes(NodeSpec(nodes=pd.DataFrame({"sku": ["y", "x"], "price": [2.5, 1.5]}), id="sku"))

    assert people.network.ids.tolist() == ["1", "2", "10"]
    assert people.network.features.raw().values.tolist() == [[40], [50], [30]]
    assert people.targets.labels.labels.values.tolist() == [1, 0, 1]
    assert people.inferred_options == {
        "id": "id",
        "node_type": None,
        "label": ["segment"],
        "label_type": "class",
        "trained_formats": {},
    }
    assert products.network.features.raw().values.tolist() == [[1.5], [2.5]]
    assert products.notes == ("the DataFrame of nodes: 2 nodes.",)


def test_several_tables_of_edges_join_the_same_nodes():
    nodes = read_nodes(NodeSpec(nodes=customers())).index
    calls = read_edges(EdgeSpec(edges=pd.DataFrame({"caller": [10, 1], "callee": [2, 10]}), directed=True), nodes)
    gifts = read_edges(EdgeSpec(edges=pd.DataFrame({"source": [1, 2], "target": [2, 1], "weight": [1, 2]})), nodes)

    assert calls.reading.links.index.tolist() == [[0, 2], [2, 1]]
    assert gifts.reading.links.index.tolist() == [[0], [1]]
    assert gifts.reading.links.weight.tolist() == [1.5]
    with pytest.raises(InputError, match="the DataFrame of edges, row 2: '7' in column 'target' is not an id"):
        read_edges(EdgeSpec(edges=pd.DataFrame({"source": [1, 2], "target": [2, 7]})), nodes)


def test_without_nodes_the_edges_name_them_or_their_file_lists_them():
    named = read_edges(EdgeSpec(edges=pd.DataFrame({"source": ["c", "b"], "target": ["a", "c"]})))
    assert named.nodes.ids.tolist() == ["a", "b", "c"]
    assert named.reading.links.index.tolist() == [[0, 1], [2, 2]]

    graph = nx.Graph([("a", "c")])
    graph.add_node("b")
    nx.write_graphml(graph, "g.graphml")
    assert read_edges(EdgeSpec(edges="g.graphml")).nodes.ids.tolist() == ["a", "b", "c"]
    assert read_nodes(NodeSpec(nodes="g.graphml")).network.ids.tolist() == ["a", "b", "c"]


def test_dataframes_give_what_their_files_give():
    sample_files.network()
    from_files = UserTables(nodes="nodes.csv", edges="edges.csv", label="topic").read()
    state = from_files.features.fit(np.arange(40))
    frames = {"nodes": pd.read_csv("nodes.csv"), "edges": pd.read_csv("edges.csv")}
    unlabelled = frames | {"nodes": frames["nodes"].drop(columns="topic")}

    for dataset in (
        UserTables(**frames, label="topic"),
        UserTables(**unlabelled, **from_files.inferred_options, predicting=True),
    ):
        network = dataset.read()
        assert np.array_equal(network.ids, from_files.ids)
        assert np.array_equal(network.links.index, from_files.links.index)
        assert torch.equal(network.features.transform(state), from_files.features.transform(state))


def test_reading_changes_neither_the_data_set_nor_its_dataframes():
    nodes = customers().set_index("id")
    edges = pd.DataFrame({"source": [1, 2], "target": [2, 10]})
    dataset = UserTables(nodes=nodes, edges=edges, label="segment", ignore=["age"])
    before = copy.deepcopy(vars(dataset))

    assert dataset.read().notes == dataset.read().notes
    assert repr(vars(dataset)) == repr(before)
    with pytest.raises(dataclasses.FrozenInstanceError):
        dataset.label = "age"


def test_every_option_is_declared_in_one_class():
    assert list(inspect.signature(UserTables).parameters) == list(inspect.get_annotations(TableOptions))


def test_many_graphs_from_dataframes():
    nodes = pd.DataFrame({"graph": [2, 1, 1, 2, 2], "id": [0, 0, 1, 1, 2]})
    edges = pd.DataFrame({"graph": [2, 1], "source": [0, 0], "target": [2, 1]})
    graphs = pd.DataFrame({"graph": [2, 1], "label": ["b", "a"]})
    collection = UserTables(nodes=nodes, edges=edges, graphs=graphs, graph_id="graph").read()

    assert collection.sizes.tolist() == [2, 3]
    assert collection.labels.values.tolist() == [0, 1]
    assert collection.network.links.index.tolist() == [[0, 2], [1, 4]]
    with pytest.raises(InputError, match=r"dataset\.graphs has no effect"):
        UserTables(nodes=nodes, graphs=graphs).read()


def test_a_list_of_neighbours_keeps_a_row_that_is_blank_elsewhere():
    edges = pd.DataFrame({"source": ["a", "b", "c"], "target": ["b c", "c a", "a b"], "since": [1.5, None, 2.5]})
    assert len(UserTables(edges=edges, directed=True).read().links) == 6


def edges_with_a_split():
    return pd.DataFrame({"source": [1, 2], "target": [2, 10], "part": ["train", "test"]})


@pytest.mark.parametrize(("nodes", "split"), [(customers(), "part"), (None, "part"), (None, -1)])
def test_the_split_may_be_a_column_of_the_edges(nodes, split):
    [parts] = UserTables(nodes=nodes, edges=edges_with_a_split(), split=split).read().links.splits
    assert parts.train.tolist() == [0]
    assert parts.test.tolist() == [1]


def test_a_split_that_no_table_has_is_refused():
    edges = edges_with_a_split()
    with pytest.raises(InputError, match="nodes has no column 'prat'"):
        UserTables(nodes=customers(), edges=edges, split="prat").read()
    with pytest.raises(InputError, match="Did you mean part"):
        UserTables(edges=edges, split="prat").read()


def test_the_sheet_of_edges_is_read_even_without_a_header():
    with pd.ExcelWriter("book.xlsx") as book:
        pd.DataFrame({"remark": ["text"] * 50, "more": "text"}).to_excel(book, sheet_name="about", index=False)
        edges = pd.DataFrame([["u1", "u2"], ["u3", "u4"], ["u5", "u6"]])
        edges.to_excel(book, sheet_name="edges", index=False, header=False)
    assert UserTables(edges="book.xlsx").read().ids.tolist() == ["u1", "u2", "u3", "u4", "u5", "u6"]


def test_only_a_column_of_nodes_can_be_declared_categorical():
    codes = ["1", "2", "x", "4"]
    with pytest.raises(InputError, match=r"add dataset\.categorical=code"):
        UserTables(nodes=pd.DataFrame({"id": list("abcd"), "code": codes})).read()
    edges = pd.DataFrame({"source": list("abcd"), "target": list("bcda"), "code": codes})
    with pytest.raises(InputError, match=r"unlike the rest\. Correct it\.$"):
        UserTables(edges=edges, edge_features=["code"]).read()
