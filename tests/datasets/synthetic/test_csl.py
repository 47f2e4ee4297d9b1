import networkx as nx
import numpy as np
import pytest
from helpers import trained

from gnnrun.datasets.synthetic.csl import CSL


def test_each_graph_is_the_ring_of_its_class_and_is_tested_once():
    record = CSL().read()
    union = nx.Graph(record.network.links.index.T.tolist())
    for graph in range(0, 150, 7):
        skip = int(record.labels.classes[record.labels.values[graph]].removeprefix("skip "))
        own = union.subgraph(range(41 * graph, 41 * graph + 41))
        assert sorted(nx.adjacency_spectrum(own).real) == pytest.approx(
            sorted(nx.adjacency_spectrum(nx.circulant_graph(41, [1, skip])).real)
        )
    assert sorted(np.concatenate([parts.test for parts in record.splits])) == list(range(150))
    assert all(np.bincount(record.labels.values[parts.val]).tolist() == [3] * 10 for parts in record.splits)


def test_plain_message_passing_can_only_guess():
    _, metrics = trained("dataset=csl epochs=3")
    assert metrics["test/accuracy"] == pytest.approx(0.1)
