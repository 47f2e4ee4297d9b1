"""Outputs and gradients equal those of PyG's layers with the same weights."""

from dataclasses import replace

import pytest
import torch
from helpers import random_graph
from torch_geometric import nn as pyg
from torch_geometric.utils import remove_self_loops, to_dense_adj

from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.gcn import GCNLayer
from gnnrun.models.encoders.convolution.gcnii import GCNII
from gnnrun.models.encoders.convolution.sgc import SGC
from gnnrun.models.encoders.convolution.simple import SimpleLayer
from gnnrun.models.encoders.messages.gat import AttentionLayer
from gnnrun.models.encoders.messages.gin import GINLayer
from gnnrun.models.encoders.messages.pointnet import PointNetLayer
from gnnrun.models.encoders.messages.sage import SAGELayer
from gnnrun.models.encoders.typed.rgcn import RGCNLayer
from gnnrun.models.layers.aggregation import Neighbourhood
from gnnrun.models.readout.coarsening import DiffPool
from gnnrun.models.sparse import SparseMatrix, features


def agree(ours, theirs, *weights):
    torch.testing.assert_close(ours, theirs, atol=1e-5, rtol=1e-4)
    push = torch.randn_like(ours)
    torch.testing.assert_close(
        *(torch.autograd.grad((out * push).sum(), weights) for out in (ours, theirs)), atol=1e-4, rtol=1e-3
    )


def without_loops(g):
    return g.with_edges(edge_index=remove_self_loops(g.edge_index)[0])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("self_loops", [False, True])
@pytest.mark.parametrize("outputs", [3, 8])
def test_gcn(weighted, self_loops, outputs):
    g, ours, theirs = (
        random_graph(1, weighted=weighted),
        GCNLayer(5, outputs, self_loops, "symmetric"),
        pyg.GCNConv(5, outputs, add_self_loops=self_loops),
    )
    theirs.lin.weight, theirs.bias = ours.linear.weight, ours.bias
    x = g.x.requires_grad_()
    agree(ours(x, g), theirs(x, g.edge_index, g.edge_weight), x, ours.linear.weight)


def test_gcn_on_sparse_features():
    g, ours, theirs = random_graph(2, features=200), GCNLayer(200, 3, True, "symmetric"), pyg.GCNConv(200, 3)
    g = g.with_features(g.x * (g.x > 1.8))
    theirs.lin.weight = ours.linear.weight
    assert isinstance(features(g), SparseMatrix)
    agree(ours(features(g), g), theirs(g.x, g.edge_index), ours.linear.weight)


@pytest.mark.parametrize(("normalization", "aggregation"), [("mean", "mean"), ("none", "sum")])
def test_simple(normalization, aggregation):
    g, ours, theirs = random_graph(3), SimpleLayer(5, 4, False, normalization), pyg.GraphConv(5, 4, aggregation)
    theirs.lin_rel.weight, theirs.lin_rel.bias, theirs.lin_root.weight = (
        ours.neighbours.weight,
        ours.own.bias,
        ours.own.weight,
    )
    agree(ours(g.x, g), theirs(g.x, g.edge_index), *ours.parameters())


@pytest.mark.parametrize("aggregation", ["sum", "mean", "max", "min"])
def test_sage(aggregation):
    g, ours, theirs = (
        random_graph(4),
        SAGELayer(5, 0, 4, Neighbourhood(aggregation, False, None)),
        pyg.SAGEConv(5, 4, aggregation),
    )
    theirs.lin_l.weight, theirs.lin_l.bias, theirs.lin_r.weight = ours.neighbours.weight, ours.own.bias, ours.own.weight
    x = g.x.requires_grad_()
    agree(ours(x, g), theirs(x, g.edge_index), x, *ours.parameters())


@pytest.mark.parametrize("aggregation", ["sum", "max"])
def test_gin(aggregation):
    g, ours = random_graph(5), GINLayer(5, 6, 4, Neighbourhood(aggregation, False, None), False)
    theirs = pyg.GINConv(lambda rows: ours.second((ours.first(rows) + ours.bias).relu()), aggr=aggregation)
    agree(ours(g.x, g), theirs(g.x, g.edge_index), *ours.parameters())


@pytest.mark.parametrize("last", [False, True])
def test_gat(last):
    g = without_loops(random_graph(6))
    g = replace(g, edge_attr=torch.randn(g.num_edges, 2))
    ours = AttentionLayer(5, 6, last, 2, 0, True, 2, False)
    theirs = pyg.GATConv(5, 6 if last else 3, 2, concat=not last, edge_dim=2, fill_value=0.0)
    theirs.lin.weight, theirs.lin_edge.weight = ours.sender.weight, ours.edge.weight
    theirs.att_src.data, theirs.att_dst.data, theirs.att_edge.data = ours.attend.data[:, None]
    agree(ours(g.x, g), theirs(g.x, g.edge_index, g.edge_attr), ours.sender.weight, ours.edge.weight)


def test_gatv2():
    g, ours, theirs = (
        random_graph(7),
        AttentionLayer(5, 6, False, 2, 0, True, 0, True),
        pyg.GATv2Conv(5, 3, 2, bias=False),
    )
    theirs.lin_l.weight, theirs.lin_r.weight, theirs.att = ours.sender.weight, ours.receiver.weight, ours.attend
    agree(ours(g.x, g), theirs(g.x, g.edge_index), ours.sender.weight, ours.receiver.weight, ours.attend)


def test_sgc_and_appnp():
    g, sgc, theirs = random_graph(8), SGC(in_channels=5, out_channels=3, layers=3), pyg.SGConv(5, 3, 3, bias=False)
    theirs.lin.weight = sgc.entry[1].weight
    agree(sgc(g).output, theirs(g.x, g.edge_index), theirs.lin.weight)
    appnp = APPNP(in_channels=5, out_channels=3, layers=4, alpha=0.2).eval()
    agree(appnp(g).output, pyg.APPNP(4, 0.2)(appnp.entry(g.x), g.edge_index), *appnp.parameters())


def test_gcnii():
    g, ours = random_graph(9), GCNII(in_channels=5, out_channels=3, layers=3, hidden=4).eval()
    rows = first = ours.entry(g.x)
    for index, weight in enumerate(ours.weights, 1):
        theirs = pyg.GCN2Conv(4, 0.1, 0.5, index)
        theirs.weight1 = weight
        rows = theirs(rows, first, g.edge_index).relu()
    agree(ours(g).output, ours.head(rows), *ours.parameters())


@pytest.mark.parametrize("bases", [None, 2])
def test_rgcn(bases):
    g = random_graph(10)
    g = replace(g, edge_type=torch.randint(3, (g.num_edges,)), num_relations=3)
    ours, theirs = RGCNLayer(5, 4, 3, bases), pyg.RGCNConv(5, 4, 3, bases)
    theirs.weight.data, theirs.root.data, theirs.bias, theirs.comp = (
        ours.weights.data.transpose(0, 1).contiguous(),
        ours.own.weight.data.T,
        ours.own.bias,
        ours.mix,
    )
    x = g.x.requires_grad_()
    agree(ours(x, g), theirs(x, g.edge_index, g.edge_type), x)


def test_pointnet():
    g, ours = (
        replace(random_graph(11), pos=torch.randn(12, 3)),
        PointNetLayer(5, 6, 4, Neighbourhood("max", True, None), 3),
    )
    theirs = pyg.PointNetConv(lambda both: ours.message((ours.sender(both[:, :5]) + ours.offset(both[:, 5:])).relu()))
    agree(ours(g.x, g), theirs(g.x, g.pos, g.edge_index), *ours.parameters())


def test_diffpool():
    g, logits = random_graph(12), torch.randn(12, 3, requires_grad=True)
    theirs = pyg.dense_diff_pool(g.x, to_dense_adj(g.edge_index, max_num_nodes=12).mT, logits, normalize=False)
    rows, adjacency, link, entropy = DiffPool.coarsen(g.x, logits, g)
    torch.testing.assert_close((rows, adjacency, 12 * link[0], entropy[0]), theirs, atol=1e-4, rtol=1e-4)
