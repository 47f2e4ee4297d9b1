"""`Graph`'s methods keep every tensor with the nodes or edges that it belongs to."""

from dataclasses import replace

import torch
from graph_strategies import graphs
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.data.graph import SampledFrom

MANY = settings(max_examples=60)


def of_nodes(graph):
    tensors = {name: getattr(graph, name) for name in ("node_type", "pos", "batch", "loop_scale")}
    tensors |= {f"attribute {name}": values for name, values in graph.node_attributes.items()}
    if graph.sensors is not None:
        tensors["identity"] = graph.sensors.identity
    if graph.sampled is not None:
        tensors["full_degrees"] = graph.sampled.full_degrees
    return {name: values for name, values in tensors.items() if values is not None}


def of_edges(graph):
    tensors = {name: getattr(graph, name) for name in ("edge_weight", "edge_attr", "edge_type", "message_scale")}
    tensors |= {f"attribute {name}": values for name, values in graph.edge_attributes.items()}
    return {name: values for name, values in tensors.items() if values is not None}


def rows_of(tensors, rows):
    return {name: [values[row].tolist() for row in rows] for name, values in tensors.items()}


def assert_holds(part, graph, nodes, edges):
    """`part` has these nodes and edges of `graph`, in this order, with all that belongs to them."""
    assert (part.num_nodes, part.num_edges) == (len(nodes), len(edges))
    assert {name: values.tolist() for name, values in of_nodes(part).items()} == rows_of(of_nodes(graph), nodes)
    assert {name: values.tolist() for name, values in of_edges(part).items()} == rows_of(of_edges(graph), edges)
    old_ends = [graph.edge_index[:, edge].tolist() for edge in edges]
    assert [[nodes[source], nodes[target]] for source, target in part.edge_index.T.tolist()] == old_ends
    assert part.graph_attributes is graph.graph_attributes


@MANY
@given(graphs(), st.data())
def test_a_subgraph_keeps_what_belongs_to_its_nodes_and_the_edges_between_them(graph, data):
    nodes = data.draw(st.lists(st.integers(0, graph.num_nodes - 1), unique=True))
    edges = [edge for edge, ends in enumerate(graph.edge_index.T.tolist()) if set(ends) <= set(nodes)]
    part = graph.keep_nodes(torch.tensor(nodes, dtype=torch.long))
    assert_holds(part, graph, nodes, edges)
    assert part.x.to_dense().tolist() == [graph.x.to_dense()[node].tolist() for node in nodes]


@MANY
@given(graphs(), st.data())
def test_edges_are_kept_by_a_mask_or_an_index(graph, data):
    mask = data.draw(st.lists(st.booleans(), min_size=graph.num_edges, max_size=graph.num_edges))
    edges = [edge for edge, kept in enumerate(mask) if kept]
    nodes = range(graph.num_nodes)
    by_mask = graph.keep_edges(torch.tensor(mask, dtype=torch.bool))
    assert_holds(by_mask, graph, nodes, edges)
    assert_holds(graph.keep_edges(torch.tensor(edges[::-1], dtype=torch.long)), graph, nodes, edges[::-1])
    assert not by_mask.undirected


@MANY
@given(graphs())
def test_the_near_part_of_a_sample_has_its_first_nodes_and_edges(graph):
    num_near = (graph.num_nodes + 1) // 2
    is_near = (graph.edge_index < num_near).all(0)
    graph = graph.keep_edges(torch.argsort(~is_near, stable=True))
    num_near_edges = int(is_near.sum())
    hops = ((num_near, num_near_edges), (graph.num_nodes, graph.num_edges))
    graph = replace(graph, sampled=SampledFrom(torch.rand(graph.num_nodes, 2), hops))
    assert_holds(graph.within(0), graph, range(num_near), range(num_near_edges))


@MANY
@given(graphs())
def test_new_features_change_nothing_else(graph):
    changed = graph.with_features(torch.ones(graph.num_nodes, 1))
    assert_holds(changed, graph, range(graph.num_nodes), range(graph.num_edges))
    assert changed.undirected == graph.undirected


@MANY
@given(graphs())
def test_every_tensor_moves_to_another_device(graph):
    graph = graph.with_features(graph.x.to_dense())
    moved = graph.to(torch.device("meta"))
    assert of_nodes(moved).keys() == of_nodes(graph).keys()
    assert of_edges(moved).keys() == of_edges(graph).keys()
    assert moved.graph_attributes.keys() == graph.graph_attributes.keys()
    values = [moved.x, moved.edge_index, *of_nodes(moved).values(), *of_edges(moved).values()]
    values += moved.graph_attributes.values()
    assert all(value.is_meta for value in values if isinstance(value, torch.Tensor))
    assert moved.undirected == graph.undirected


@given(graphs())
def test_what_is_derived_is_kept_until_its_source_changes(graph):
    def derived(graph, value):
        return graph.from_edges("key", lambda: value), graph.from_features("key", lambda: value)

    assert derived(graph, "old") == ("old", "old")
    assert derived(graph, "new") == ("old", "old")
    assert derived(graph.with_features(graph.x), "new") == ("old", "new")
    assert derived(graph.keep_edges(torch.arange(graph.num_edges)), "new") == ("new", "old")
    assert derived(graph.keep_nodes(torch.arange(graph.num_nodes)), "new") == ("new", "new")
