"""The layers that compute on each edge equal those of PyG, on awkward graphs and in chunks of any size."""

from contextlib import contextmanager
from dataclasses import replace
from typing import get_args
from unittest import mock

import pytest
import torch
from helpers import random_graph
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close
from torch_geometric import nn as pyg
from torch_geometric.explain.algorithm.utils import set_masks

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.within_reach import WithinReach
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.gatv2 import GATv2, GATv2Layer
from gnnrun.models.encoders.messages.general import General
from gnnrun.models.encoders.messages.mpnn import MPNN, MPNNLayer
from gnnrun.models.encoders.messages.pointnet import PointNet, PointNetLayer
from gnnrun.models.encoders.named.gated_gcn import GatedGCN
from gnnrun.models.encoders.named.gine import GINE
from gnnrun.models.encoders.named.gps import GPS
from gnnrun.models.encoders.named.pna import PNA, Aggregator, Scaler
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.conv.attention import AttentionOptions
from gnnrun.models.layers.conv.gat_layer import GATLayer
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.per_edge import recompute
from gnnrun.models.shortcuts import takes_shortcuts

TWO_HEADS = AttentionOptions(heads=2, output_heads=2, dropout=0.0, self_loops=False)
ALL_OF_PNA = {"degree_histogram": (1, 4, 2), "aggregators": get_args(Aggregator), "scalers": get_args(Scaler)}


@st.composite
def awkward_graphs(draw):
    """Directed and unsorted, with loops, repeated edges, nodes that hear nothing, and perhaps a hub or no edge."""
    torch.manual_seed(draw(st.integers(0, 999)))
    num_nodes = draw(st.integers(1, 7))
    num_edges = draw(st.sampled_from([20, 7, 1, 0]))
    edge_index = torch.randint(num_nodes, (2, num_edges))
    if draw(st.booleans()):
        edge_index[1, ::2] = num_nodes // 2

    def random(*shape):
        return torch.randn(*shape, dtype=torch.float64, requires_grad=True)

    return Graph(
        x=random(num_nodes, 4),
        pos=random(num_nodes, 3),
        edge_index=edge_index,
        edge_attr=random(num_edges, 2),
        message_scale=random(num_edges) if draw(st.booleans()) else None,
    )


def on_awkward_graphs(test):
    return settings(max_examples=12)(given(g=awkward_graphs(), floats=st.sampled_from([1, 20, 2**19]))(test))


@contextmanager
def chunks_of(floats):
    with mock.patch.object(recompute, "FLOATS_PER_CHUNK", floats):
        yield


def masked(conv, g):
    """PyG's layer, which multiplies its messages by the graph's scales."""
    if g.message_scale is not None:
        set_masks(conv, g.message_scale, g.edge_index, apply_sigmoid=False)
    return conv.double()


def agree(ours, theirs, g, layer):
    """So do the gradients of the weights and of all that the graph holds."""
    assert_close(ours, theirs)
    of_graph = [tensor for tensor in (g.x, g.pos, g.edge_attr, g.message_scale) if tensor is not None]
    inputs = [*of_graph, *layer.parameters()]
    direction = torch.randn_like(ours)
    assert_close(*(torch.autograd.grad(out, inputs, direction, materialize_grads=True) for out in (ours, theirs)))


@pytest.mark.parametrize("is_output", [False, True])
@on_awkward_graphs
def test_gat(is_output, g, floats):
    ours = GATLayer(4, 6, is_output, TWO_HEADS, edge_channels=2).double()
    conv = pyg.GATConv(4, 6 if is_output else 3, heads=2, concat=not is_output, edge_dim=2, add_self_loops=False)
    weights = dict(zip(["att_src", "att_dst", "att_edge"], ours.attend[:, None], strict=True))
    weights |= {"lin.weight": ours.sender.weight, "lin_edge.weight": ours.edge.weight, "bias": ours.bias}
    theirs = torch.func.functional_call(masked(conv, g), weights, (g.x, g.edge_index, g.edge_attr))
    agree(ours(g.x, g), theirs, g, ours)


@on_awkward_graphs
def test_gatv2(g, floats):
    ours = GATv2Layer(4, 6, False, TWO_HEADS, edge_channels=2).double()
    conv = pyg.GATv2Conv(4, 3, heads=2, edge_dim=2, add_self_loops=False, bias=False)
    conv.lin_l, conv.lin_r, conv.lin_edge, conv.att = ours.sender, ours.receiver, ours.edge, ours.attend
    with chunks_of(floats):
        agree(ours(g.x, g), masked(conv, g)(g.x, g.edge_index, g.edge_attr) + ours.bias, g, ours)


class PlainMPNN(pyg.MessagePassing):
    def __init__(self, layer, aggregation):
        super().__init__(aggregation)
        self.layer = layer

    def forward(self, g):
        target, source, own = self.layer.ends(g.x).chunk(3, dim=1)
        received = self.propagate(g.edge_index, target=target, source=source, edge_attr=g.edge_attr)
        return self.layer.update((own + self.layer.received(self.layer.aggregate.after_sum(received))).relu())

    def message(self, target_i, source_j, edge_attr):
        message = self.layer.message((target_i + source_j + self.layer.edge(edge_attr)).relu())
        return self.layer.aggregate.before_sum(message)


@pytest.mark.parametrize("aggregation", ["sum", "mean", "max", "min", "set"])
@on_awkward_graphs
def test_mpnn(aggregation, g, floats):
    ours = MPNNLayer(4, 5, 3, Neighbourhood(aggregation, False, None), edge_channels=2).double()
    theirs = masked(PlainMPNN(ours, "sum" if aggregation == "set" else aggregation), g)
    with chunks_of(floats):
        agree(ours(g.x, g), theirs(g), g, ours)


@on_awkward_graphs
def test_pointnet(g, floats):
    ours = PointNetLayer(4, 6, 3, Neighbourhood("max", False, None), dimensions=3).double()

    def mlp(features_and_offsets):
        x, offsets = features_and_offsets.split([4, 3], 1)
        return ours.message((ours.sender(x) + ours.offset(offsets)).relu())

    theirs = masked(pyg.PointNetConv(mlp, add_self_loops=False), g)
    with chunks_of(floats):
        agree(ours(g.x, g), theirs(g.x, g.pos, g.edge_index), g, ours)


@pytest.mark.parametrize("edge_channels", [0, 2])
@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GINE, {"learn_epsilon": True}),
        (GatedGCN, {}),
        (PNA, ALL_OF_PNA | {"hidden": 4, "towers": 2}),  # The towers share the channels.
        (PNA, ALL_OF_PNA | {"hidden": 6, "towers": 2}),  # Each tower reads them all.
    ],
)
@on_awkward_graphs
def test_a_named_layer(model, options, edge_channels, g, floats):
    g = g if edge_channels else replace(g, edge_attr=None)
    encoder = model(in_channels=4, out_channels=3, edge_channels=edge_channels, layers=1, skip="none", **options)
    ours = encoder.blocks[0].layer.layer.double()
    edges = (g.edge_index, g.edge_attr) if edge_channels else (g.edge_index,)
    with chunks_of(floats):
        agree(ours(g.x, g), masked(ours.conv, g)(g.x, *edges), g, ours)


@pytest.mark.parametrize("local", ["gine", "gated_gcn", "none"])
@on_awkward_graphs
def test_gps(local, g, floats):
    g = replace(g, message_scale=None, batch=torch.arange(g.num_nodes) // 3)
    encoder = GPS(in_channels=4, out_channels=3, edge_channels=2, hidden=4, heads=2, local=local)
    ours = encoder.layers[0].double()
    with chunks_of(floats):
        agree(ours(g.x, g), ours.conv(g.x, g.edge_index, g.batch, edge_attr=g.edge_attr), g, ours)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GAT, {"edge_channels": 2}),
        (GATv2, {"edge_channels": 2, "skip": "residual"}),
        (MPNN, {"edge_channels": 2, "self_loops": True}),
        (MPNN, {"normalization": "symmetric"}),
        (PointNet, {"dimensions": 3, "aggregation": "max", "self_loops": True}),
        (General, {}),
        (GINE, {"edge_channels": 2, "layers": 2}),
        (GatedGCN, {"edge_channels": 2, "layers": 2}),
        (PNA, {"edge_channels": 2, "layers": 2, **ALL_OF_PNA}),
    ],
)
@on_awkward_graphs
def test_the_neighbourhood_of_a_node_is_enough_for_it(model, options, g, floats):
    g = Graph(g.x.detach(), g.edge_index, edge_attr=g.edge_attr.detach(), pos=g.pos.detach())
    encoder = model(in_channels=4, out_channels=2, hidden=8, **options).double()
    assert takes_shortcuts(encoder)
    last = g.num_nodes - 1
    part, number = WithinReach.of(g, torch.tensor([last]), encoder.capabilities.reach).cut_from(g)

    def output_and_gradients(graph, row):
        output = encoder(graph).output[row]
        return output, torch.autograd.grad(output.sin().sum(), list(encoder.parameters()), materialize_grads=True)

    with chunks_of(floats):
        # The operator's weights have single precision.
        assert_close(output_and_gradients(part, number[last]), output_and_gradients(g, last), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GAT, {"attention_dropout": 0.5}),
        (GATv2, {}),
        (MPNN, {}),
        (PointNet, {"dimensions": 3, "aggregation": "max"}),
        (GatedGCN, {}),
        (PNA, ALL_OF_PNA),
    ],
)
def test_a_layer_keeps_no_more_for_an_edge_than_it_says(model, options):
    encoder = model(in_channels=4, out_channels=2, hidden=64, layers=2, **options)

    def floats_kept(num_edges):
        g = Graph(torch.randn(10, 4), torch.randint(10, (2, num_edges)), pos=torch.randn(10, 3))
        kept = []

        def keep(tensor):
            kept.append(tensor.untyped_storage())
            return tensor

        with chunks_of(20_000), torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
            encoder(g)
        return sum({storage.data_ptr(): storage.nbytes() for storage in kept}.values()) / 4

    per_edge_and_layer = (floats_kept(2000) - floats_kept(1000)) / 1000 / 2
    assert per_edge_and_layer <= encoder.capabilities.floats_per_edge < 32


def test_neighbours_that_tie_for_the_max_share_its_gradient():
    x = torch.tensor([[2.0], [2.0], [1.0], [0.0]], requires_grad=True)
    star = Graph(x, torch.tensor([[0, 1, 2], [3, 3, 3]]))
    Aggregate(Neighbourhood("max", False, None), 1)(x, star).sum().backward()
    assert x.grad.flatten().tolist() == [0.5, 0.5, 0, 0]


@pytest.mark.parametrize("model", [GAT, GATv2])
def test_attention_survives_scores_that_are_far_apart(model):
    g = random_graph(0)
    encoder = model(in_channels=5, out_channels=3, layers=1)
    large = g.x * torch.logspace(0, 5, g.num_nodes)[:, None]
    out = encoder(g.with_features(large)).output
    assert_close(out, encoder.double()(g.with_features(large.double())).output.float(), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GAT, {}),
        (GATv2, {}),
        (MPNN, {}),
        (MPNN, {"aggregation": "max"}),
        (GINE, {}),
        (GatedGCN, {}),
        (PNA, ALL_OF_PNA),
        (GPS, {}),
    ],
)
@pytest.mark.parametrize("floats", [2000, 2**19])
def test_mixed_precision_gives_nearly_the_same_gradients(model, options, floats):
    torch.manual_seed(0)
    g = random_graph(0, nodes=40, weighted=True)
    encoder = model(in_channels=5, out_channels=3, edge_channels=1, **options)

    def gradients(is_mixed):
        with chunks_of(floats), torch.autocast("cpu", torch.bfloat16, enabled=is_mixed):
            loss = encoder(g).output.float().square().sum()
        return torch.cat([gradient.flatten() for gradient in torch.autograd.grad(loss, list(encoder.parameters()))])

    assert torch.cosine_similarity(gradients(True), gradients(False), dim=0) > 0.99


def test_gatv2_has_the_gradient_of_an_attention_vector_that_is_zero():
    g = random_graph(0)
    ours = GATv2Layer(g.x.shape[1], 4, True, TWO_HEADS, 0)
    theirs = pyg.GATv2Conv(g.x.shape[1], 4, heads=2, concat=False, add_self_loops=False, bias=False)
    with torch.no_grad():
        ours.attend.zero_()
        theirs.att.zero_()
        theirs.lin_l.weight.copy_(ours.sender.weight)
        theirs.lin_r.weight.copy_(ours.receiver.weight)
    ours(g.x, g).square().sum().backward()
    theirs(g.x, g.edge_index).square().sum().backward()
    assert theirs.att.grad.any()
    assert_close(ours.attend.grad, theirs.att.grad)
