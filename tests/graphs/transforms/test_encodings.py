"""Random walks, eigenvectors and the virtual node, against PyG's and against dense linear algebra."""

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph, random_graph
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric import transforms
from torch_geometric.data import Data
from torch_geometric.utils import to_undirected

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms import laplacian, random_walk
from gnnrun.graphs.transforms.laplacian import Laplacian
from gnnrun.graphs.transforms.pipeline import Pipeline, Transformed
from gnnrun.graphs.transforms.random_walk import RandomWalk
from gnnrun.graphs.transforms.transform import Compose
from gnnrun.graphs.transforms.virtual_node import VirtualNode


def encoded(step, of):
    (encoding,) = step.apply(of, np.array([of.num_nodes])).encodings
    return encoding.values


def dense(of):
    weights = torch.ones(of.num_edges) if of.edge_weight is None else of.edge_weight
    matrix = np.zeros((of.num_nodes, of.num_nodes))
    np.add.at(matrix, tuple(of.edge_index.numpy()), weights.numpy())
    return matrix


def ring(size):
    return graph(np.zeros(size), [(node, (node + 1) % size) for node in range(size)])


def test_random_walks_equal_pygs():
    of = random_graph(0, nodes=15)
    expected = transforms.AddRandomWalkPE(6)(Data(edge_index=of.edge_index, num_nodes=15)).random_walk_pe
    np.testing.assert_allclose(encoded(RandomWalk(6), of), expected, atol=1e-6)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(1, 90), st.integers(0, 120), st.booleans(), st.sampled_from([0, 200]), st.integers(0, 99))
def test_random_walks_are_the_diagonals_of_powers_by_either_method(nodes, edges, is_directed, most_dense, seed):
    generator = torch.Generator().manual_seed(seed)
    index = torch.randint(nodes, (2, edges), generator=generator)
    weight = torch.randint(4, (edges,), generator=generator).float()
    if not is_directed:
        index, weight = torch.cat([index, index.flip(0)], 1), weight.repeat(2)
    of = Graph(torch.zeros(nodes, 0), index, edge_weight=weight)
    step = dense(of) / dense(of).sum(1, keepdims=True).clip(min=1)
    expected = np.stack([np.linalg.matrix_power(step, power).diagonal() for power in range(1, 6)], 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(random_walk, "MOST_DENSE_NODES", most_dense)
        patch.setattr(random_walk, "ENTRIES_AT_ONCE", 300)
        np.testing.assert_allclose(encoded(RandomWalk(5), of), expected, atol=1e-6)


def test_walks_on_a_long_ring_stay_sparse():
    chances = encoded(RandomWalk(4), ring(100_000))  # A dense matrix would take 80 GB.
    assert (chances == [0, 1 / 2, 0, 6 / 16]).all()


def test_walks_that_would_take_too_long_are_refused(monkeypatch):
    monkeypatch.setattr(random_walk, "MOST_PRODUCTS", 1000)
    with pytest.raises(InputError, match=r"300 connected nodes would take too long.*transform\.walk_length"):
        encoded(RandomWalk(4), ring(300))


@pytest.mark.parametrize("step", [RandomWalk(), Laplacian()])
def test_negative_weights_are_refused(step):
    with pytest.raises(InputError, match="negative"):
        encoded(step, graph(np.zeros(2), [(0, 1)], weight=-torch.ones(2)))


@pytest.mark.parametrize("most_dense", [0, 600])
def test_eigenvectors_equal_pygs_up_to_sign_and_scale(monkeypatch, most_dense):
    monkeypatch.setattr(laplacian, "MOST_DENSE_NODES", most_dense)
    of = random_graph(1, nodes=60)
    of = of.with_edges(edge_index=to_undirected(of.edge_index))
    data = Data(edge_index=of.edge_index, num_nodes=60)
    expected = transforms.AddLaplacianEigenvectorPE(4, is_undirected=True)(data).laplacian_eigenvector_pe.numpy()
    cosines = (encoded(Laplacian(4), of) * expected).sum(0) / np.sqrt(60)
    np.testing.assert_allclose(np.abs(cosines), 1, atol=1e-4)


def test_eigenvectors_keep_their_signs_when_the_nodes_are_reordered():
    of = random_graph(2, nodes=30)
    order = torch.randperm(30, generator=torch.Generator().manual_seed(0))
    np.testing.assert_allclose(encoded(Laplacian(), of.keep_nodes(order)), encoded(Laplacian(), of)[order], atol=1e-5)


def test_each_piece_gets_the_eigenvectors_that_it_has():
    a_pair_and_a_lone_node = graph(np.zeros(3), [(0, 2)])
    np.testing.assert_allclose(encoded(Laplacian(3), a_pair_and_a_lone_node), [[1, 0, 0], [0, 0, 0], [-1, 0, 0]])


def test_a_virtual_node_follows_each_graph_and_blanks_earlier_encodings():
    union = graph([1, 2, 3], [(0, 1)], weight=torch.full((2,), 5.0))
    after = Pipeline(Compose([RandomWalk(2), VirtualNode()]))(Transformed.of(union, np.array([2, 1])))

    assert after.sizes.tolist() == [3, 2]
    assert after.graph.x.ravel().tolist() == [1, 2, 0, 3, 0]
    expected = np.zeros((5, 5))
    expected[0, 1], expected[0, 2], expected[1, 2], expected[3, 4] = 5, 1, 1, 1
    np.testing.assert_array_equal(dense(after.graph), expected + expected.T)
    walks, is_virtual = after.encodings
    np.testing.assert_array_equal(walks.values[:, 1], [1, 1, np.nan, 0, np.nan])
    assert is_virtual.values.ravel().tolist() == [0, 0, 1, 0, 1]


WITH_REPEATED_EIGENVALUES = {
    "ring": nx.cycle_graph(800),
    "grid": nx.grid_2d_graph(30, 30),
    "star": nx.star_graph(700),
    "tree": nx.balanced_tree(3, 6),
}


def from_networkx(of):
    return graph(np.zeros(len(of)), list(nx.convert_node_labels_to_integers(of).edges))


@pytest.mark.parametrize("name", WITH_REPEATED_EIGENVALUES)
def test_a_large_piece_gets_every_repeat_of_an_eigenvalue_and_the_same_vectors_each_time(name):
    of = WITH_REPEATED_EIGENVALUES[name]
    matrix = nx.normalized_laplacian_matrix(of).toarray()
    vectors = encoded(Laplacian(7), from_networkx(of))
    np.testing.assert_allclose(matrix @ vectors, vectors * np.linalg.eigvalsh(matrix)[1:8], atol=1e-5)
    np.testing.assert_allclose(vectors.T @ vectors / len(of), np.eye(7), atol=1e-5)
    np.testing.assert_array_equal(encoded(Laplacian(7), from_networkx(of)), vectors)


@pytest.mark.parametrize("name", WITH_REPEATED_EIGENVALUES)
def test_the_basis_of_a_repeated_eigenvalue_does_not_depend_on_the_solver(monkeypatch, name):
    """So it does not depend on how a machine rounds, either."""
    of = from_networkx(WITH_REPEATED_EIGENVALUES[name])
    iterated = encoded(Laplacian(7), of)
    monkeypatch.setattr(laplacian, "MOST_DENSE_NODES", of.num_nodes)
    np.testing.assert_allclose(encoded(Laplacian(7), of), iterated, atol=1e-4)
