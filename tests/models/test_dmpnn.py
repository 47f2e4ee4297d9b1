"""The D-MPNN against its formula, written out edge by edge."""

from dataclasses import replace

import pytest
import torch
from helpers import graph
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.errors import InputError
from gnnrun.models.encoders.named.dmpnn import DMPNN

HIDDEN = 6


def by_the_formula(model, g, layers):
    edges = g.edge_index.T.tolist()
    start = [model.source.weight @ g.x[source] for source, _ in edges]
    if g.edge_attr is not None:
        start = [row + model.edge.weight @ features for row, features in zip(start, g.edge_attr, strict=True)]

    def entering(states, node, but_from=None):
        found = [h for h, (source, target) in zip(states, edges, strict=True) if target == node and source != but_from]
        return sum(found, torch.zeros(HIDDEN))

    states = [row.relu() for row in start]
    for _ in range(layers - 1):
        messages = [entering(states, source, but_from=target) for source, target in edges]
        states = [(row + model.message.weight @ m).relu() for row, m in zip(start, messages, strict=True)]
    received = torch.stack([entering(states, node) for node in range(g.num_nodes)])
    return model.output_projection((model.own(g.x) + model.received(received)).relu())


@given(
    edges=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=8),
    both_ways=st.booleans(),
    edge_channels=st.sampled_from([0, 2]),
    layers=st.integers(1, 4),
)
def test_outputs_and_gradients_follow_the_formula(edges, both_ways, edge_channels, layers):
    """The edges may be one-way, repeated or loops, and there may be none."""
    torch.manual_seed(0)
    g = graph(torch.randn(4, 3).tolist(), edges, both_ways)
    if edge_channels:
        g = replace(g, edge_attr=torch.randn(g.num_edges, edge_channels))
    model = DMPNN(in_channels=3, out_channels=2, edge_channels=edge_channels, layers=layers, hidden=HIDDEN)

    def with_gradients(out):
        return out, torch.autograd.grad(out.square().sum(), list(model.parameters()), materialize_grads=True)

    expected = with_gradients(by_the_formula(model, g, layers))
    torch.testing.assert_close(with_gradients(model(g).output), expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(model.mean_output(g), expected[0].mean(0, keepdim=True))


def test_no_message_returns_along_its_bond():
    """With one bond there is nowhere else to go, so further rounds change nothing."""
    g = graph([[1.0, 0.0], [0.0, 1.0]], [(0, 1)])
    first, *later = DMPNN(in_channels=2, out_channels=2, layers=4, hidden=HIDDEN)(g).layers[:-1]
    for embedding in later:
        torch.testing.assert_close(embedding, first)


def test_states_that_cannot_fit_in_memory_are_refused():
    g = graph([[1.0]], [(0, 0)])
    huge = replace(g, edge_index=g.edge_index.expand(2, 10**11))
    with pytest.raises(InputError, match=r"a state for each edge.*Lower hidden"):
        DMPNN(in_channels=1, out_channels=1).conflicts(huge)
