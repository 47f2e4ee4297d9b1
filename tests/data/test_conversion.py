"""Nothing is lost between `Graph` and PyG's `Data`."""

import subprocess
import sys
from dataclasses import fields, replace

import pytest
import torch
from graph_strategies import graphs
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data, HeteroData
from torch_geometric.transforms import AddSelfLoops, ToSparseTensor

from gnnrun.data.conversion import FACTS_KEY, from_pyg, to_pyg
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError

MANY = settings(max_examples=80)
TRIANGLE = torch.tensor([[0, 1, 2], [1, 2, 0]])


def assert_same(found, expected, where=""):
    assert type(found) is type(expected), where
    if isinstance(expected, torch.Tensor):
        torch.testing.assert_close(found, expected, rtol=0, atol=0, msg=lambda message: f"{where}: {message}")
    elif isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_same(found[key], expected[key], f"{where}/{key}")
    elif isinstance(expected, tuple | list):
        assert_same(dict(enumerate(found)), dict(enumerate(expected)), where)
    else:
        assert found == expected, where


def contents(graph):
    return {field.name: getattr(graph, field.name) for field in fields(Graph) if field.repr}


def values_in(data):
    keys = data.keys()
    return {key: data[key] for key in keys}


@st.composite
def pyg_graphs(draw, keys=None):
    """With some of the attributes that PyG's data sets and transforms give a graph."""
    num_nodes = draw(st.integers(1, 4))
    num_edges = draw(st.sampled_from([0, 1, num_nodes, 5]))
    available = {
        "x": torch.randn(num_nodes, 2),
        "pos": torch.randn(num_nodes, 3),
        "node_type": torch.randint(2, (num_nodes,)),
        "pe": torch.randn(num_nodes, 4),
        "train_mask": torch.rand(num_nodes) < 0.5,
        "edge_weight": torch.rand(num_edges),
        "edge_attr": torch.randint(9, (num_edges, 3)),
        "edge_type": torch.randint(3, (num_edges,)),
        "time": torch.randint(99, (num_edges,)),
        "y": torch.randn(1),
        "face": torch.randint(num_nodes, (3, draw(st.integers(1, 3)))),
        "smiles": "CCO",
        "temperature": 0.5,
    }
    if keys is None:
        keys = draw(st.sets(st.sampled_from(sorted(available))))
    data = Data(edge_index=torch.randint(num_nodes, (2, num_edges)), **{key: available[key] for key in sorted(keys)})
    if "x" not in keys:
        data.num_nodes = num_nodes
    return data


@st.composite
def pyg_batches(draw):
    first = draw(pyg_graphs())
    others = draw(st.lists(pyg_graphs(set(first.keys()) - {"edge_index", "num_nodes"}), max_size=3))
    return Batch.from_data_list([first, *others])


@MANY
@given(graphs())
def test_a_graph_comes_back_as_it_was(graph):
    data = to_pyg(graph)
    assert data.num_nodes == graph.num_nodes
    assert isinstance(data, Batch) == (graph.batch is not None)
    assert_same(contents(from_pyg(data)), contents(graph))
    assert_same(contents(from_pyg(data.clone())), contents(graph))


@MANY
@given(pyg_graphs() | pyg_batches())
def test_a_data_comes_back_as_it_was(data):
    before = values_in(data)
    back = to_pyg(from_pyg(data))
    assert type(back) is type(data)
    assert back is not data
    assert_same(values_in(back), before)
    assert_same(values_in(data), before)


@MANY
@given(pyg_graphs() | pyg_batches())
def test_the_graph_itself_holds_all_of_a_data(data):
    """A graph whose edges were replaced no longer remembers the `Data` that it came from."""
    back = to_pyg(from_pyg(data).with_edges())
    del back[FACTS_KEY]
    assert_same(values_in(back), values_in(data))


@given(pyg_batches())
def test_a_batch_with_new_features_can_still_be_taken_apart(batch):
    graph = from_pyg(batch)
    assert graph.num_graphs == batch.num_graphs
    back = to_pyg(graph.with_features(2 * graph.x))
    for found, expected in zip(back.to_data_list(), batch.to_data_list(), strict=True):
        if "x" in expected:
            expected.x = 2 * expected.x
        assert_same(values_in(found), values_in(expected))


@given(graphs(batched=False), st.integers(1, 3))
def test_pyg_can_join_converted_graphs(graph, count):
    joined = from_pyg(Batch.from_data_list([to_pyg(graph)] * count))
    assert joined.num_graphs == count
    assert (joined.num_relations, joined.undirected) == (graph.num_relations, graph.undirected)
    for name, values in graph.edge_attributes.items():
        assert_same(joined.edge_attributes[name], torch.cat([values] * count))


def test_pygs_own_names_become_fields_and_share_their_memory():
    data = Data(
        x=torch.randn(4, 2),
        edge_index=TRIANGLE,
        edge_weight=torch.rand(3),
        edge_attr=torch.randn(3, 2),
        edge_type=torch.tensor([0, 2, 2]),
        node_type=torch.tensor([0, 0, 1, 1]),
        pos=torch.randn(4, 3),
    )
    graph = from_pyg(data)
    back = to_pyg(graph.with_edges())
    for key, value in values_in(data).items():
        assert getattr(graph, key) is value
        assert back[key] is value
    assert (graph.num_relations, graph.num_node_types, graph.num_graphs) == (3, 2, 1)
    assert not (graph.node_attributes or graph.edge_attributes or graph.graph_attributes)


def levels_in(data):
    graph = from_pyg(data)
    return set(graph.node_attributes), set(graph.edge_attributes), set(graph.graph_attributes)


def test_other_attributes_are_placed_by_their_rows():
    data = Data(
        x=torch.randn(2, 1),
        edge_index=TRIANGLE % 2,
        pe=torch.randn(2, 3),
        time=torch.arange(3),
        y=torch.zeros(1),
        names=["a", "b"],
        edge_label_index=torch.zeros(2, 7),
        face=torch.zeros(3, 1),
    )
    assert levels_in(data) == ({"pe"}, {"time"}, {"y", "names", "edge_label_index", "face"})


def test_with_as_many_nodes_as_edges_the_name_decides_as_in_pyg():
    data = Data(x=torch.randn(3, 1), edge_index=TRIANGLE, time=torch.arange(3), edge_time=torch.arange(3))
    assert levels_in(data) == ({"time"}, {"edge_time"}, set())
    assert data.is_node_attr("time")
    assert data.is_edge_attr("edge_time")


def test_the_labels_of_a_batch_with_as_many_graphs_as_edges_belong_to_the_graphs():
    member = Data(x=torch.randn(2, 1), edge_index=torch.tensor([[0], [1]]), y=torch.zeros(1))
    assert levels_in(Batch.from_data_list([member, member])) == (set(), set(), {"y"})


def test_one_name_on_nodes_and_on_edges():
    graph = Graph(
        torch.randn(3, 1),
        TRIANGLE,
        node_attributes={"time": torch.tensor([1, 2, 3])},
        edge_attributes={"time": torch.tensor([4, 5, 6])},
    )
    part = from_pyg(to_pyg(graph).subgraph(torch.tensor([1, 2])))
    assert part.node_attributes["time"].tolist() == [2, 3]
    assert part.edge_attributes["time"].tolist() == [5]


def test_a_point_cloud_has_no_features_and_no_edges():
    graph = from_pyg(Data(pos=torch.randn(4, 3)))
    assert graph.x.shape == (4, 0)
    assert graph.edge_index.shape == (2, 0)
    assert to_pyg(graph).keys() == ["pos"]
    assert to_pyg(graph.with_features(graph.pos)).x is graph.pos


def test_changes_after_from_pyg_reach_the_data():
    graph = from_pyg(Data(x=torch.randn(4, 1), edge_index=TRIANGLE, pe=torch.randn(4, 2)))
    assert "pe" not in to_pyg(replace(graph, node_attributes={}))
    assert to_pyg(replace(graph, node_attributes={"pe": torch.zeros(4)})).pe.tolist() == [0, 0, 0, 0]
    assert from_pyg(to_pyg(replace(graph, num_relations=5))).num_relations == 5
    assert to_pyg(graph.keep_edges(torch.tensor([2]))).edge_index.tolist() == [[2], [0]]


def test_a_graph_stays_undirected_only_while_that_is_true():
    edge_index = torch.cat([TRIANGLE, TRIANGLE.flip(0)], 1)
    data = to_pyg(Graph(torch.randn(3, 1), edge_index, torch.ones(6), undirected=True))
    assert from_pyg(AddSelfLoops()(data)).undirected
    assert not from_pyg(data.edge_subgraph(torch.arange(5))).undirected
    data.edge_weight = torch.arange(6.0)
    assert not from_pyg(data).undirected


def test_what_would_lose_its_edges_is_refused():
    with pytest.raises(InputError, match="to_homogeneous"):
        from_pyg(HeteroData())
    with pytest.raises(InputError, match="edge_index"):
        from_pyg(ToSparseTensor(layout=torch.sparse_coo)(Data(x=torch.randn(3, 1), edge_index=TRIANGLE)))


def test_importing_the_module_does_not_import_pyg():
    script = "import sys, gnnrun.data.conversion; assert 'torch_geometric' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)
