"""Hashes tell content apart, and keep the values that saved runs hold."""

import numpy as np
import torch

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.leaks.hashing import graph_hashes, mixed, row_hashes, tensor_row_hashes, with_neighbours
from gnnrun.data.records import Collection, Links, Network, numbered

ROWS = np.array([[1.5, 0.0], [np.nan, -2.0], [1.5, 3.0]])
PATH = np.array([[0, 1], [1, 2]])


def test_the_values_are_those_that_runs_have_saved():
    assert mixed(np.array(["a"], dtype=object)).tolist() == [13950350942979735504]
    assert row_hashes(ROWS).tolist() == [4213629150573788028, 17357819150442918387, 10670047083905605612]
    assert tensor_row_hashes(torch.eye(2).to_sparse()).tolist() == [17934976355765536483, 15911460779810638348]

    undirected = with_neighbours(row_hashes(ROWS), Links(PATH), rounds=2)
    directed = with_neighbours(row_hashes(ROWS), Links(PATH, directed=True), rounds=2)
    assert undirected.tolist() == [10242870549187840674, 7484610274621366563, 1138884145517320184]
    assert directed.tolist() == [14836468859690783371, 11823905637911095641, 17809239753248964231]

    links = Links(np.array([[0], [1]]), weight=np.array([2.0]))
    network = Network(ids=numbered(3), features=ArrayFeatures(ROWS), links=links, node_type=np.array([0, 1, 0]))
    collection = Collection(ids=numbered(2), network=network, sizes=np.array([2, 1]))
    assert graph_hashes(collection).tolist() == [14931717411733999309, 2575969497509324755]


def test_equal_numbers_have_equal_hashes_however_they_are_stored():
    assert row_hashes(np.array([[1, 0]])) == row_hashes(np.array([[1.0, -0.0]], dtype=np.float32))
    assert row_hashes(np.array([[np.nan]])) == row_hashes(np.array([[-np.nan]]))
    assert row_hashes(np.array([[1, 0]])) != row_hashes(np.array([[0, 1]]))


def test_the_ends_of_a_path_differ_only_if_it_is_directed():
    alike = np.zeros(3, dtype=np.uint64)
    first, middle, last = with_neighbours(alike, Links(PATH), rounds=1)
    assert first == last != middle
    assert len(set(with_neighbours(alike, Links(PATH, directed=True), rounds=1))) == 3


def test_a_row_has_the_same_hash_among_zeros():
    among_zeros = np.concatenate([ROWS, np.zeros((100, ROWS.shape[1]))])
    assert row_hashes(among_zeros)[: len(ROWS)].tolist() == row_hashes(ROWS).tolist()
