"""Outputs and gradients equal those of PyG's layers with the same weights."""

from dataclasses import replace

import pytest
import torch
from helpers import random_graph
from torch_geometric import nn as pyg
from torch_geometric.utils import remove_self_loops, to_dense_adj

from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.gcnii import GCNII
from gnnrun.models.encoders.convolution.graph_unet import GraphUNet
from gnnrun.models.encoders.convolution.sgc import SGC
from gnnrun.models.encoders.messages.gatv2 import GATv2Layer
from gnnrun.models.encoders.messages.gin import GINLayer
from gnnrun.models.encoders.messages.pointnet import PointNetLayer
from gnnrun.models.encoders.messages.sage import SAGELayer
from gnnrun.models.encoders.typed.rgcn import RGCNLayer
from gnnrun.models.features import node_features
from gnnrun.models.layers.conv.attention import AttentionOptions
from gnnrun.models.layers.conv.gat_layer import GATLayer
from gnnrun.models.layers.conv.gcn_layer import GCNLayer
from gnnrun.models.layers.conv.simple_layer import SimpleLayer
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.layers.two_hops import two_hop_subgraph
from gnnrun.models.readout.diff_pool import soft_clusters
from gnnrun.models.sparse import SparseMatrix

TWO_HEADS = AttentionOptions(heads=2, output_heads=2, dropout=0.0, self_loops=True)


def agree(ours, theirs, *inputs):
    """The two outputs are equal, and so are their gradients with respect to the `inputs`."""
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    direction = torch.randn_like(ours)
    our_gradients = torch.autograd.grad(ours, inputs, direction)
    their_gradients = torch.autograd.grad(theirs, inputs, direction)
    torch.testing.assert_close(our_gradients, their_gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("self_loops", [False, True])
@pytest.mark.parametrize("out_channels", [3, 8])
def test_gcn(weighted, self_loops, out_channels):
    g = random_graph(1, weighted=weighted)
    ours = GCNLayer(5, out_channels, self_loops, "symmetric")
    theirs = pyg.GCNConv(5, out_channels, add_self_loops=self_loops)
    theirs.lin.weight = ours.linear.weight
    theirs.bias = ours.bias
    x = g.x.requires_grad_()
    agree(ours(x, g), theirs(x, g.edge_index, g.edge_weight), x, ours.linear.weight)


def test_the_layers_of_graph_unet_count_a_node_double_on_every_level():
    g = random_graph(1)
    ours = GraphUNet(in_channels=5, out_channels=2).layers[0]
    theirs = pyg.GraphUNet(5, 32, 2, depth=3).down_convs[0]
    theirs.lin.weight = ours.linear.weight
    torch.testing.assert_close(ours(g.x, g), theirs(g.x, g.edge_index, torch.ones(g.num_edges)))

    kept = torch.arange(0, g.num_nodes, 2)
    coarse = two_hop_subgraph(g, kept, loop_weight=2.0)
    edges, _ = remove_self_loops(coarse.edge_index)
    torch.testing.assert_close(ours(g.x[kept], coarse), theirs(g.x[kept], edges, torch.ones(edges.shape[1])))


def test_gcn_on_sparse_features():
    g = random_graph(2, features=200)
    g = g.with_features(g.x * (g.x > 1.8))
    ours = GCNLayer(200, 3, True, "symmetric")
    theirs = pyg.GCNConv(200, 3)
    theirs.lin.weight = ours.linear.weight
    assert isinstance(node_features(g), SparseMatrix)
    agree(ours(node_features(g), g), theirs(g.x, g.edge_index), ours.linear.weight)


@pytest.mark.parametrize(("normalization", "aggregation"), [("mean", "mean"), ("none", "sum")])
def test_simple(normalization, aggregation):
    g = random_graph(3)
    ours = SimpleLayer(5, 4, False, normalization)
    theirs = pyg.GraphConv(5, 4, aggregation)
    theirs.lin_rel.weight = ours.neighbours.weight
    theirs.lin_rel.bias = ours.own.bias
    theirs.lin_root.weight = ours.own.weight
    agree(ours(g.x, g), theirs(g.x, g.edge_index), *ours.parameters())


@pytest.mark.parametrize("aggregation", ["sum", "mean", "max", "min"])
def test_sage(aggregation):
    g = random_graph(4)
    ours = SAGELayer(5, 4, Neighbourhood(aggregation, False, None))
    theirs = pyg.SAGEConv(5, 4, aggregation)
    theirs.lin_l.weight = ours.neighbours.weight
    theirs.lin_l.bias = ours.own.bias
    theirs.lin_r.weight = ours.own.weight
    x = g.x.requires_grad_()
    agree(ours(x, g), theirs(x, g.edge_index), x, *ours.parameters())


@pytest.mark.parametrize("aggregation", ["sum", "max"])
@pytest.mark.parametrize("hidden", [3, 6])
def test_gin(aggregation, hidden):
    g = random_graph(5)
    ours = GINLayer(5, hidden, 4, Neighbourhood(aggregation, False, None), learn_epsilon=False)
    theirs = pyg.GINConv(lambda x: ours.second((ours.first(x) + ours.bias).relu()), aggr=aggregation)
    agree(ours(g.x, g), theirs(g.x, g.edge_index), *ours.parameters())


@pytest.mark.parametrize("is_output", [False, True])
def test_gat(is_output):
    g = random_graph(6)
    edge_index, _ = remove_self_loops(g.edge_index)
    g = g.with_edges(edge_index=edge_index, edge_attr=torch.randn(edge_index.shape[1], 2))
    ours = GATLayer(5, 6, is_output, TWO_HEADS, edge_channels=2)
    theirs = pyg.GATConv(5, 6 if is_output else 3, heads=2, concat=not is_output, edge_dim=2, fill_value=0.0)
    theirs.lin.weight = ours.sender.weight
    theirs.lin_edge.weight = ours.edge.weight
    theirs.att_src.data, theirs.att_dst.data, theirs.att_edge.data = ours.attend.data[:, None]
    agree(ours(g.x, g), theirs(g.x, g.edge_index, g.edge_attr), ours.sender.weight, ours.edge.weight)


def test_gatv2():
    g = random_graph(7)
    ours = GATv2Layer(5, 6, False, TWO_HEADS, edge_channels=0)
    theirs = pyg.GATv2Conv(5, 3, heads=2, bias=False)
    theirs.lin_l.weight = ours.sender.weight
    theirs.lin_r.weight = ours.receiver.weight
    theirs.att = ours.attend
    agree(ours(g.x, g), theirs(g.x, g.edge_index), ours.sender.weight, ours.receiver.weight, ours.attend)


def test_sgc():
    g = random_graph(8)
    ours = SGC(in_channels=5, out_channels=3, layers=3)
    theirs = pyg.SGConv(5, 3, K=3, bias=False)
    theirs.lin.weight = ours.input_projection[1].weight
    agree(ours(g).output, theirs(g.x, g.edge_index), theirs.lin.weight)


def test_appnp():
    g = random_graph(8)
    ours = APPNP(in_channels=5, out_channels=3, layers=4, alpha=0.2).eval()
    theirs = pyg.APPNP(K=4, alpha=0.2)
    agree(ours(g).output, theirs(ours.mlp(g.x), g.edge_index), *ours.parameters())


def test_gcnii():
    g = random_graph(9)
    ours = GCNII(in_channels=5, out_channels=3, layers=3, hidden=4).eval()
    initial = ours.input_projection(g.x)
    x = initial
    for number, mapping in enumerate(ours.diffusion.updates, 1):
        theirs = pyg.GCN2Conv(4, alpha=0.1, theta=0.5, layer=number)
        theirs.weight1 = mapping.weight
        x = theirs(x, initial, g.edge_index).relu()
    agree(ours(g).output, ours.output_projection(x), *ours.parameters())


@pytest.mark.parametrize("bases", [None, 2])
def test_rgcn(bases):
    g = random_graph(10)
    g = replace(g, edge_type=torch.randint(3, (g.num_edges,)), num_relations=3)
    ours = RGCNLayer(5, 4, 3, bases)
    theirs = pyg.RGCNConv(5, 4, 3, bases)
    theirs.weight.data = ours.weights.data.transpose(0, 1).contiguous()
    theirs.root.data = ours.own.weight.data.T
    theirs.bias = ours.own.bias
    theirs.comp = ours.mix
    x = g.x.requires_grad_()
    agree(ours(x, g), theirs(x, g.edge_index, g.edge_type), x)


def test_pointnet():
    g = replace(random_graph(11), pos=torch.randn(12, 3))
    ours = PointNetLayer(5, 6, 4, Neighbourhood("max", True, None), dimensions=3)

    def mlp(features_and_offsets):
        x, offsets = features_and_offsets.split([5, 3], 1)
        return ours.message((ours.sender(x) + ours.offset(offsets)).relu())

    theirs = pyg.PointNetConv(mlp)
    agree(ours(g.x, g), theirs(g.x, g.pos, g.edge_index), *ours.parameters())


def test_diffpool():
    g = random_graph(12)
    logits = torch.randn(12, 3, requires_grad=True)
    clusters = soft_clusters(g.x, logits, g)
    ours = (clusters.x, clusters.adjacency, 12 * clusters.link_loss[0], clusters.entropy[0])
    theirs = pyg.dense_diff_pool(g.x, to_dense_adj(g.edge_index, max_num_nodes=12).mT, logits, normalize=False)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
