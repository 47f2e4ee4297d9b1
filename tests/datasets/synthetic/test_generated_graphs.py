"""Each generated graph has the properties that its options promise."""

import numpy as np
import pytest

from gnnrun.datasets.synthetic.ba_shapes import BAShapes
from gnnrun.datasets.synthetic.graphon import Graphon
from gnnrun.datasets.synthetic.sbm import BlockModel


def test_a_block_model_has_exactly_the_degree_and_homophily_asked_for():
    network = BlockModel(size=101, classes=3, degree=8, homophily=0.25).read()
    source, target = network.links.index
    assert len(set(zip(source, target, strict=True))) == len(source) == 404
    assert (source < target).all()
    assert target.max() < 101
    assert (network.labels.values[source] == network.labels.values[target]).sum() == 101


def test_each_house_has_six_edges_and_hangs_by_one_more():
    network = BAShapes(base=10, houses=3).read()
    roles = network.labels.values
    assert np.bincount(roles).tolist() == [10, 6, 6, 3]
    num_ends_in_houses = (roles[network.links.index] > 0).sum(axis=0)
    assert np.bincount(num_ends_in_houses).tolist() == [5 + 4 * 5, 3, 3 * 6]
    assert (network.links.labels.values == (num_ends_in_houses == 2)).all()


def test_a_graphon_has_the_expected_number_of_edges():
    """The mean of W(u, v) = u v is 1/4."""
    network = Graphon(kind="product", size=2100, density=0.1).read()
    assert len(network.links) == pytest.approx(0.1 / 4 * 2100 * 2099 / 2, rel=0.1)


def test_a_smaller_graphon_has_the_first_nodes_of_a_larger_one():
    small = Graphon(size=20).read()
    large = Graphon(size=50).read()
    np.testing.assert_allclose(small.features.values, large.features.values[:20], atol=1e-6)
    np.testing.assert_allclose(small.labels.values, large.labels.values[:20], atol=1e-9)


def test_the_block_model_has_the_degree_and_homophily_asked_for(gnnrun):
    shown = gnnrun("check dataset=sbm dataset.size=1001 dataset.degree=6 dataset.homophily=0.3").out
    assert "mean 6.00" in shown
    assert "0.300 of edges" in shown
