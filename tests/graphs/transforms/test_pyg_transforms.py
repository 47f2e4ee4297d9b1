"""Transforms in PyG's form, applied to graphs that lie end to end."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import graph, random_graph
from torch_geometric import transforms
from torch_geometric.data import Data

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pipeline import Pipeline, Transformed
from gnnrun.graphs.transforms.pyg.catalogue import Named
from gnnrun.graphs.transforms.pyg.names import OF_ANY_GRAPH, OF_POSITIONS, REFUSED
from gnnrun.graphs.transforms.pyg.step import PyGStep

ARGUMENTS = {
    "AddLaplacianEigenvectorPE": {"k": 12},
    "AddRandomWalkPE": {"walk_length": 3},
    "LinearTransformation": {"matrix": [[1.0, 0, 0], [0, 2, 0], [0, 0, 1]]},
    "OneHotDegree": {"max_degree": 12},
    "RandomFlip": {"axis": 0},
    "RandomJitter": {"translate": 0.1},
    "RandomRotate": {"degrees": 30},
    "RandomScale": {"scales": [0.5, 2]},
    "RandomShear": {"shear": 0.1},
    "SIGN": {"K": 2},
}


def applied(transform, union, sizes=None):
    return Pipeline(transform)(Transformed.of(union, None if sizes is None else np.array(sizes)))


def placed(seed, nodes, dimensions):
    pos = torch.rand(nodes, dimensions, generator=torch.Generator().manual_seed(seed))
    of = random_graph(seed, nodes=nodes, density=0.4)
    return replace(of.keep_edges(of.edge_index[0] != of.edge_index[1]), pos=pos)


def edges_with(of, field):
    return dict(zip(map(tuple, of.edge_index.T.tolist()), getattr(of, field).tolist(), strict=True))


@pytest.mark.parametrize("name", sorted(set(transforms.__all__) - set(REFUSED)))
def test_each_usable_transform_treats_a_graph_of_a_collection_as_it_does_that_graph_alone(name):
    dimensions = 2 if name == "Polar" else 3
    first, second = placed(0, 9, dimensions), placed(1, 7, dimensions)
    union = Graph(
        x=torch.cat([first.x, second.x]),
        edge_index=torch.cat([first.edge_index, second.edge_index + 9], 1),
        pos=torch.cat([first.pos, second.pos]),
    )
    transform = Named(name, ARGUMENTS.get(name, {}))
    together = applied(transform, union, [9, 7])
    alone = applied(transform, second)

    nodes = torch.arange(together.sizes[0], together.graph.num_nodes)
    part = together.graph.keep_nodes(nodes)
    for field in ("x", "edge_index", "edge_weight", "edge_attr", "pos"):
        torch.testing.assert_close(getattr(part, field), getattr(alone.graph, field))
    for of_both, of_one in zip(together.encodings, alone.encodings, strict=True):
        np.testing.assert_allclose(of_both.values[nodes], of_one.values, atol=1e-6)


def test_diffusion_gives_pygs_values_as_weights():
    of = random_graph(0, weighted=True)
    expected = transforms.GDC()(Data(edge_index=of.edge_index, edge_attr=of.edge_weight, num_nodes=12))
    diffused = applied(Named("GDC", {}), of).graph
    assert torch.equal(diffused.edge_index, expected.edge_index)
    torch.testing.assert_close(diffused.edge_weight, expected.edge_attr)
    assert diffused.edge_attr is None


def test_diffusion_takes_a_lone_node_and_refuses_a_huge_graph():
    assert edges_with(applied(Named("GDC", {}), graph(np.ones(1), [])).graph, "edge_weight") == {(0, 0): 1}
    with pytest.raises(InputError, match="all pairs of 1,000,000 nodes needs about"):
        applied(Named("GDC", {}), graph(np.ones(1_000_000), []))


def test_what_a_transform_does_not_know_of_follows_the_edges():
    path = Graph(
        x=torch.ones(3, 1),
        edge_index=torch.tensor([[1, 0], [2, 1]]),
        edge_weight=torch.tensor([5.0, 7.0]),
        edge_type=torch.tensor([1, 0]),
        num_relations=2,
    )
    after = applied(Named("TwoHop", {}), path).graph
    assert edges_with(after, "edge_weight") == {(0, 1): 7, (1, 2): 5, (0, 2): 1}
    assert edges_with(after, "edge_type") == {(0, 1): 0, (1, 2): 1, (0, 2): 2}
    assert after.num_relations == 3


def test_features_follow_the_nodes_that_remain():
    union = graph(np.arange(6), [(0, 2), (4, 5)])
    after = applied(Named("RemoveIsolatedNodes", {}), union, [3, 3])
    assert after.graph.x.ravel().tolist() == after.origin.tolist() == [0, 2, 4, 5]
    assert after.sizes.tolist() == [2, 2]


def test_every_added_attribute_is_used_or_named():
    def add(data):
        data.x *= 2  # In place.
        data.depth = torch.arange(data.num_nodes)
        data.edge_length = torch.full((data.num_edges,), 3.0)
        data.diameter = 2
        return data

    of = graph(np.ones(3), [(0, 1), (1, 2)])
    after = applied(PyGStep("Mine", add), of)
    assert of.x.ravel().tolist() == [1, 1, 1]
    assert after.graph.x.ravel().tolist() == [2, 2, 2]
    assert [(encoding.name, encoding.values.ravel().tolist()) for encoding in after.encodings] == [("depth", [0, 1, 2])]
    assert after.graph.edge_attr.tolist() == [[3]] * 4
    assert "Left out from Mine" in after.notes[-1]
    assert "diameter" in after.notes[-1]


def test_a_random_transform_draws_the_same_each_time_and_leaves_the_generator_alone():
    jitter = Named("RandomJitter", {"translate": 0.5})
    of = placed(0, 9, 3)
    torch.manual_seed(1)
    state = torch.get_rng_state()
    first = applied(jitter, of)
    assert torch.equal(torch.get_rng_state(), state)
    torch.manual_seed(2)
    assert torch.equal(applied(jitter, of).graph.pos, first.graph.pos)
    assert not torch.equal(first.graph.pos, of.pos)
    assert "RandomJitter is random" in first.notes[0]
    assert not applied(Named("Center", {}), of).notes


@pytest.mark.parametrize(
    ("transform", "message"),
    [
        (lambda data: data.y.sum(), "failed on this data .*gets no labels"),
        (lambda data: (data, data), "returned a tuple"),
        (lambda data: data.update({"x": data.x / 0}), "not finite"),
        (lambda data: data.update({"edge_index": data.edge_index + 9}), "below num_nodes"),
        (lambda data: data.update({"edge_attr": torch.ones(1, 1)}), "a row for each edge"),
        (lambda data: Data(x=data.x[:2], edge_index=data.edge_index[:, :0]), "removes nodes without saying which"),
    ],
)
def test_a_transform_that_breaks_the_graph_is_refused(transform, message):
    with pytest.raises(InputError, match=message):
        applied(PyGStep("Mine", transform), graph(np.ones(3), [(0, 1), (1, 2)]))


def test_list_shows_each_of_pygs_transforms_as_usable_or_not(gnnrun):
    assert sorted([*OF_ANY_GRAPH, *OF_POSITIONS, *REFUSED]) == sorted(transforms.__all__)
    usable, refused = gnnrun("list transform").out.split("These cannot be used:")
    assert "  TwoHop " in usable
    assert "  RandomLinkSplit " in refused


def test_too_small_a_max_degree_names_the_largest_of_any_graph():
    a_path_and_a_smaller_star = graph(np.ones(9), [(0, 1), (1, 2), (2, 3), (3, 4), (5, 6), (5, 7), (5, 8)])
    with pytest.raises(InputError, match="max_degree=1, and a node has the degree 3") as caught:
        applied(Named("OneHotDegree", {"max_degree": 1}), a_path_and_a_smaller_star, [5, 4])
    assert "labels" not in str(caught.value)
    assert applied(Named("OneHotDegree", {"max_degree": 3}), a_path_and_a_smaller_star, [5, 4]).num_encodings == 4


def test_a_name_with_index_in_it_is_left_out_only_if_it_holds_pairs():
    def add(data):
        return data.update({"hub_index": torch.ones(2), "far_index": pairs})

    pairs = torch.tensor([[0, 1, 1], [1, 0, 1]])
    after = applied(PyGStep("Mine", add), graph(np.ones(2), []))
    assert [encoding.name for encoding in after.encodings] == ["hub_index"]
    assert after.notes[-1].endswith(": far_index.")


def test_attributes_keep_the_levels_of_training_where_their_shapes_fit_others():
    def add(data):
        return data.update(
            {"length": torch.ones(data.num_edges), "edge_count": torch.ones(data.num_nodes), "size": torch.ones(1)}
        )

    pipeline = Pipeline(PyGStep("Mine", add))
    trained = pipeline(Transformed.of(graph(np.ones(3), [(0, 1), (1, 2)]), None))
    assert trained.levels == ({"length": "edge", "edge_count": "node", "size": "none"},)

    a_loop = Transformed.of(graph(np.ones(1), [(0, 0)]), None)
    assert pipeline(a_loop).levels != trained.levels  # What is kept of this must not be used below.
    after = pipeline(a_loop, trained.levels)
    assert [encoding.name for encoding in after.encodings] == ["edge_count"]
    assert list(after.graph.edge_attributes) == ["length"]
    with pytest.raises(InputError, match="must give size a row for each edge, as it did in training"):
        pipeline(Transformed.of(graph(np.ones(2), [(0, 1)]), None), [{"size": "edge"}])


def test_a_graph_of_training_is_not_transformed_again_for_its_levels():
    calls = []
    pipeline = Pipeline(PyGStep("Mine", lambda data: calls.append(1) or data.update({"depth": torch.ones(3)})))
    path = Transformed.of(graph(np.ones(3), [(0, 1), (1, 2)]), None)
    pipeline(path, pipeline(path).levels)
    assert len(calls) == 1
