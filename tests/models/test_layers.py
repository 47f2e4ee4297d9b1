"""Dropout, DropEdge, edge features and the aggregations."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import graph, random_graph

from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.layers import janossy
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.drop_edge import drop_edges
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.layers.neighbourhood import Neighbourhood


@pytest.mark.parametrize("rate", [0.1, 0.5, 0.9])
def test_dropout_drops_its_share_of_every_column_and_keeps_the_mean(rate):
    dropped = Dropout(rate)(torch.ones(50_000, 4))
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([rate] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.03)


def test_dropping_edges_keeps_a_graph_undirected():
    path = graph([0] * 2001, [(node, node + 1) for node in range(2000)])
    kept = drop_edges(path, 0.3)
    edges = {(source, target) for source, target in kept.edge_index.T.tolist()}
    assert edges == {(target, source) for source, target in edges}
    assert kept.num_edges / path.num_edges == pytest.approx(0.7, abs=0.04)


def test_edge_features_are_attributes_then_types_then_weight_and_zero_for_added_loops():
    g = replace(
        graph([0, 0], [(0, 1)], both_ways=False, weight=torch.tensor([1.0]).sinh()),
        edge_attr=torch.tensor([[7.0]]),
        edge_type=torch.tensor([1]),
        num_relations=2,
        node_type=torch.tensor([0, 1]),
        num_node_types=2,
    )
    assert edge_features(g, self_loops=False).flatten().tolist() == pytest.approx([7, 1])
    edge, *loops = edge_features(g, self_loops=True, with_types=True).tolist()
    assert edge == pytest.approx([7, 0, 1, 1, 0, 0, 1, 1])
    assert loops == [[0] * 8] * 2


@pytest.mark.parametrize(
    ("edges", "expected"), [([(0, 1), (1, 2)], [-2, -1, -2]), ([(0, 1)], [-2, -1, 0]), ([], [0, 0, 0])]
)
def test_the_max_of_negative_rows_is_zero_only_without_neighbours(edges, expected):
    g = graph([-1, -2, -3], edges)
    largest = Aggregate(Neighbourhood("max", False, None), 1)(g.x.requires_grad_(), g)
    assert largest.flatten().tolist() == expected
    assert torch.autograd.grad(largest.sum(), g.x)[0].sum() == np.count_nonzero(expected)


def test_janossy_is_repeatable_and_equivariant_in_expectation(monkeypatch):
    torch.manual_seed(0)
    encoder = SAGE(in_channels=5, out_channels=3, layers=1, aggregation="janossy").eval()
    g = random_graph(0)
    order = torch.randperm(12)
    shuffled = g.keep_nodes(order).keep_edges(torch.randperm(g.num_edges))
    assert torch.equal(encoder(g).output, encoder(g).output)

    @torch.no_grad()
    def gap(permutations):
        monkeypatch.setattr(janossy, "EVALUATION_PERMUTATIONS", permutations)
        return (encoder(shuffled).output - encoder(g).output[order]).abs().max().item()

    assert gap(1000) < 0.02 < gap(1)


def test_janossy_reads_each_nodes_own_messages():
    reader = Aggregate(Neighbourhood("janossy", False, None), 2)
    g = graph([[1, 2], [1, 2], [5, 0], [0, 0]], [(0, 3), (1, 3), (2, 0)], both_ways=False)
    expected = torch.stack([reader.lstm(g.x[[2]])[0][-1], torch.zeros(2), torch.zeros(2), reader.lstm(g.x[:2])[0][-1]])
    torch.testing.assert_close(reader(g.x, g), expected)
