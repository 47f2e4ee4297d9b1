"""GINE, GatedGCN, PNA and GPS against their formulas on dense matrices, and what holds for all named models."""

from dataclasses import replace

import pytest
import torch
import torch.nn.functional as F
from helpers import batch_of, graph, random_graph
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.data.graph import Graph, Members
from gnnrun.errors import InputError
from gnnrun.models.encoders.named.dmpnn import DMPNN
from gnnrun.models.encoders.named.gated_gcn import GatedGCN
from gnnrun.models.encoders.named.gine import GINE
from gnnrun.models.encoders.named.gps import GPS
from gnnrun.models.encoders.named.pna import PNA

HIDDEN = 8
DEGREES = (1, 0, 2, 1)
ONE_PLAIN_LAYER = {"layers": 1, "skip": "none", "feature_norm": "none"}

each_model = pytest.mark.parametrize("model", [GINE, GatedGCN, PNA, GPS, DMPNN])
with_and_without_edge_features = pytest.mark.parametrize("edge_channels", [0, 2])


def build(model, **options):
    torch.manual_seed(0)
    defaults = {"in_channels": 5, "out_channels": 3, "hidden": HIDDEN, "layers": 2}
    if model is PNA:
        defaults["degree_histogram"] = DEGREES
    return model(**defaults | options).eval()


def example(edge_channels, seed=0):
    g = random_graph(seed, density=0.15)
    return replace(g, edge_attr=torch.randn(g.num_edges, edge_channels)) if edge_channels else g


def all_pairs(g, x):
    """For each target i and source j: whether there is an edge, x_i, x_j and e_ji, each [nodes, nodes, channels]."""
    n = g.num_nodes
    source, target = g.edge_index
    is_edge = torch.zeros(n, n, 1).index_put((target, source), torch.ones(1))
    e = torch.zeros(n, n, 0)
    if g.edge_attr is not None:
        e = torch.zeros(n, n, g.edge_attr.shape[1]).index_put((target, source), g.edge_attr)
    return is_edge, x[:, None].expand(n, n, -1), x[None].expand(n, n, -1), e


def dense_gine(conv, g, x):
    is_edge, _, x_j, e = all_pairs(g, x)
    messages = x_j if g.edge_attr is None else (x_j + conv.lin(e)).relu()
    return conv.nn((1 + conv.eps) * x + (is_edge * messages).sum(1))


def dense_gated(conv, g, x):
    is_edge, x_i, x_j, e = all_pairs(g, x)
    of_target = torch.cat([x_i, e], 2)
    of_source = torch.cat([x_j, e], 2)
    gates = (conv.lin_key(of_target) + conv.lin_query(of_source)).sigmoid()
    return conv.lin_skip(x) + conv.bias + (is_edge * gates * conv.lin_value(of_source)).sum(1)


def dense_attention(attention, x, heads):
    projected = F.linear(x, attention.in_proj_weight, attention.in_proj_bias)
    queries, keys, values = projected.view(len(x), 3, heads, -1).permute(1, 2, 0, 3)
    weights = (queries @ keys.mT / queries.shape[2] ** 0.5).softmax(2)
    return attention.out_proj((weights @ values).transpose(0, 1).flatten(1))


@with_and_without_edge_features
@pytest.mark.parametrize(("model", "formula"), [(GINE, dense_gine), (GatedGCN, dense_gated)])
def test_a_layer_follows_its_formula(model, formula, edge_channels):
    g = example(edge_channels)
    encoder = build(model, edge_channels=edge_channels, **ONE_PLAIN_LAYER)
    torch.testing.assert_close(encoder(g).output, formula(encoder.blocks[0].layer.layer.conv, g, g.x))


@with_and_without_edge_features
def test_pna_follows_its_formula(edge_channels):
    g = example(edge_channels)
    encoder = build(PNA, edge_channels=edge_channels, **ONE_PLAIN_LAYER)
    conv = encoder.blocks[0].layer.layer.conv
    is_edge, x_i, x_j, e = all_pairs(g, g.x)
    messages = conv.pre_nns[0](torch.cat([x_i, x_j, conv.edge_encoder(e) if edge_channels else e], 2))
    mean_log_degree = torch.tensor([0.0, 2, 2, 3]).log1p().mean()  # Of the four nodes that `DEGREES` counts.

    rows = []
    for node in range(g.num_nodes):
        m = messages[node, is_edge[node, :, 0] > 0]
        if not len(m):
            rows.append(torch.zeros(12 * 5))
            continue
        aggregates = torch.cat([m.mean(0), m.amin(0), m.amax(0), m.std(0, correction=0)])
        amplification = torch.tensor(len(m)).log1p() / mean_log_degree
        rows.append(torch.cat([aggregates, aggregates * amplification, aggregates / amplification]))
    expected = conv.lin(conv.post_nns[0](torch.cat([g.x, torch.stack(rows)], 1))).relu()
    # PyG rounds a deviation below 0.003 to zero.
    torch.testing.assert_close(encoder(g).layers[0], expected, atol=1e-3, rtol=0)


@with_and_without_edge_features
@pytest.mark.parametrize(("local", "formula"), [("gine", dense_gine), ("gated_gcn", dense_gated), ("none", None)])
def test_gps_follows_its_formula(local, formula, edge_channels):
    g = example(edge_channels)
    encoder = build(GPS, edge_channels=edge_channels, layers=1, local=local, heads=2, feature_norm="layer")
    conv = encoder.layers[0].conv
    x = encoder.input_projection(g.x)
    h = F.layer_norm(x + dense_attention(conv.attn, x, heads=2), [HIDDEN])
    if formula is not None:
        h = h + F.layer_norm(x + formula(conv.conv, g, x), [HIDDEN])
    expected = encoder.output_projection(F.layer_norm(h + conv.mlp(h), [HIDDEN]))
    torch.testing.assert_close(encoder(g).output, expected)


@each_model
@pytest.mark.parametrize("with_gradients", [True, False])  # Torch has an attention for each.
def test_a_graph_is_embedded_alike_alone_and_in_a_batch(model, with_gradients):
    union = graph(torch.randn(8, 5).tolist(), [(0, 1), (3, 4), (4, 5), (5, 6), (5, 7)])
    encoder = build(model)
    with torch.set_grad_enabled(with_gradients):
        together = encoder(batch_of(union, [2, 1, 5], [0, 1, 2])).output
        alone = [encoder(batch_of(union, [2, 1, 5], [member])).output for member in range(3)]
    torch.testing.assert_close(together, torch.cat(alone))


@each_model
@settings(max_examples=3)
@given(seed=st.integers(0, 999))
def test_the_order_of_nodes_and_edges_changes_nothing(model, seed):
    encoder = build(model, edge_channels=2)
    g = example(2, seed)
    order = torch.randperm(g.num_nodes)
    shuffled = g.keep_nodes(order).keep_edges(torch.randperm(g.num_edges))
    torch.testing.assert_close(encoder(shuffled).output, encoder(g).output[order], atol=1e-4, rtol=1e-4)


@each_model
def test_a_row_depends_on_what_is_in_reach_and_nothing_beyond(model):
    encoder = build(model, hidden=32)
    g = graph(torch.randn(12, 5).tolist(), [(node, node + 1) for node in range(11)])
    (gradient,) = torch.autograd.grad(encoder(replace(g, x=g.x.requires_grad_())).output[0].square().sum(), g.x)
    assert encoder.capabilities.reach == (None if model is GPS else 2)
    assert gradient.abs().sum(1).nonzero().max() == (11 if model is GPS else 2)


@pytest.mark.parametrize("model", [GINE, GatedGCN, GPS, DMPNN])  # PNA still counts the edge in its degrees.
def test_a_message_scaled_to_zero_is_an_edge_left_out(model):
    encoder = build(model, edge_channels=2)
    g = example(2)
    keep = torch.rand(g.num_edges) < 0.5
    torch.testing.assert_close(
        encoder(g.with_edges(message_scale=keep.float())).output, encoder(g.keep_edges(keep)).output
    )


@each_model
@with_and_without_edge_features
def test_a_single_node_without_edges_can_be_trained_on(model, edge_channels):
    g = graph([[1.0] * 5], [])
    if edge_channels:
        g = replace(g, edge_attr=torch.zeros(0, edge_channels))
    options = {"degree_histogram": (1,)} if model is PNA else {}
    encoder = build(model, edge_channels=edge_channels, **options).train()
    gradients = torch.autograd.grad(encoder(g).output.sum(), list(encoder.parameters()), materialize_grads=True)
    assert all(gradient.isfinite().all() for gradient in gradients)


def test_gps_refuses_a_batch_whose_scores_cannot_fit_in_memory():
    batch = Graph(torch.zeros(1, 5), torch.zeros(2, 0), num_graphs=10**5, members=Members(most_nodes=9000))
    with pytest.raises(InputError, match=r"attention of model=gps needs about .* Lower task\.batch_size"):
        build(GPS).conflicts(batch)
