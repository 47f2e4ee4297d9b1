"""On a sampled neighbourhood, PyG's layers and the named models see the sums and degrees of the whole graph."""

from dataclasses import replace

import pytest
import torch
import torch_geometric.nn as pyg
from torch.testing import assert_close

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.gatv2 import GATv2
from gnnrun.models.encoders.messages.mpnn import MPNN
from gnnrun.models.encoders.named.dmpnn import DMPNN
from gnnrun.models.encoders.named.gated_gcn import GatedGCN
from gnnrun.models.encoders.named.gine import GINE
from gnnrun.models.encoders.named.pna import PNA
from gnnrun.models.encoders.pyg.arguments import Facts
from gnnrun.models.encoders.pyg.catalogue import CONVOLUTIONS
from gnnrun.models.encoders.pyg.stack import PyGStack
from gnnrun.models.encoders.pyg.whole import WholeModel

W = 8
HISTOGRAM = (1, 4, 2)
FACTS = Facts(edge_channels=2, relations=1, node_types=1, dimensions=2, degree_histogram=HISTOGRAM)
SIZES = {"in_channels": W, "out_channels": 3, "hidden": W}
ALL_OF_PNA = {
    "aggregators": ["sum", "mean", "max"],
    "scalers": ["identity", "amplification", "attenuation", "linear", "inverse_linear"],
}
WITHOUT_SAMPLING = {"ChebConv", "DirGNNConv", "EGConv", "FAConv", "GPSConv", "PDNConv"}  # On a directed graph.


def tiers(sizes=(2, 7, 13)):
    """Each node hears all of the next tier. A tier's nodes are alike, so a fair estimate from any of them is exact."""
    torch.manual_seed(0)
    tier = torch.repeat_interleave(torch.tensor(sizes))
    edge_index = (tier[:, None] == tier[None] + 1).nonzero().T
    return Graph(
        x=torch.randn(len(sizes), W)[tier],
        edge_index=edge_index,
        edge_attr=torch.rand(len(sizes), 2)[tier[edge_index[1]]],
        edge_type=torch.zeros_like(edge_index[0]),
        node_type=torch.zeros_like(tier),
        pos=torch.randn(len(sizes), 2)[tier],
        num_relations=1,
        num_node_types=1,
    )


def assert_a_sample_is_enough(encoder):
    graph = tiers()
    sample = NeighbourSampler(graph, fanout=3).sample(torch.tensor([0, 4]), encoder.capabilities.reach)
    assert sample.num_edges < graph.num_edges / 4
    assert_close(encoder.eval()(sample).output[:2], encoder(graph).output[[0, 4]], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("conv", "args"),
    [
        *((name, {}) for name in CONVOLUTIONS if name not in WITHOUT_SAMPLING),
        ("PNAConv", ALL_OF_PNA | {"towers": 2}),
        ("SAGEConv", {"aggr": ["sum", "mean"]}),
        ("RGCNConv", {"aggr": "sum"}),
        ("SimpleConv", {"combine_root": "self_loop"}),
    ],
)
def test_a_layer_of_pyg(conv, args):
    assert_a_sample_is_enough(PyGStack(conv=conv, args=args, **SIZES, **FACTS._asdict()))


@pytest.mark.parametrize("model", [GINE, GatedGCN, PNA, DMPNN])
def test_a_named_model(model):
    options = ALL_OF_PNA | {"degree_histogram": HISTOGRAM} if model is PNA else {}
    assert_a_sample_is_enough(model(**SIZES, edge_channels=2, layers=2, **options))


@pytest.mark.parametrize("model", [GAT, GATv2, MPNN])
def test_a_self_loop_has_the_share_that_it_has_in_the_whole_graph(model):
    assert_a_sample_is_enough(model(**SIZES, edge_channels=2, self_loops=True))


@pytest.mark.parametrize("name", ["GCN", "GraphSAGE", "GIN", "GAT", "PNA", "EdgeCNN"])
def test_a_whole_model(name):
    arguments = {"hidden_channels": W, "num_layers": 2} | (ALL_OF_PNA if name == "PNA" else {})
    assert_a_sample_is_enough(WholeModel(getattr(pyg, name), arguments, W, 3, FACTS))


def test_dmpnn_leaves_out_the_way_back_on_average():
    """Without a bend in the activation, the mean over samples is the output on the whole graph."""
    torch.manual_seed(0)
    graph = Graph(x=torch.ones(5, W), edge_index=(1 - torch.eye(5)).nonzero().T)
    encoder = DMPNN(**SIZES, layers=2).eval()
    for weights in encoder.parameters():
        weights.data.abs_()
    sampler = NeighbourSampler(graph, fanout=2)
    outputs = [encoder(sampler.sample(torch.tensor([0]), 2)).output[0] for _ in range(200)]
    assert_close(torch.stack(outputs).mean(0), encoder(graph).output[0], rtol=0.08, atol=0)


@pytest.mark.parametrize(("conv", "expected"), [("GINConv", 3.0), ("GraphConv", 1002.0)])
def test_only_a_layer_that_reads_weights_grows_by_them(conv, expected):
    star = Graph(x=torch.ones(4, 1), edge_index=torch.tensor([[1, 2, 3], [0, 0, 0]]))
    star = replace(star, edge_weight=torch.tensor([1.0, 1, 1000]))
    encoder = PyGStack(conv=conv, in_channels=1, out_channels=1, layers=1, edge_channels=1, has_edge_weights=True)
    sums = []
    encoder.blocks[0].layer.layer.conv.register_aggregate_forward_hook(lambda conv, inputs, out: sums.append(out[0]))
    torch.manual_seed(0)
    for _ in range(6):
        encoder(NeighbourSampler(star, fanout=1).sample(torch.tensor([0]), 1))
    assert_close(torch.cat(sums), torch.full((6,), expected))


@pytest.mark.parametrize(("conv", "messages"), [("PNAConv", 3), ("GINConv", 3), ("SAGEConv", 3), ("MFConv", 7)])
def test_edges_are_repeated_only_where_nothing_else_will_do(conv, messages):
    encoder = PyGStack(conv=conv, layers=1, **SIZES, **FACTS._asdict())
    counts = []
    layer = encoder.blocks[0].layer.layer.conv
    layer.register_message_forward_hook(lambda conv, inputs, out: counts.append(len(out)))
    encoder(NeighbourSampler(tiers(), fanout=3).sample(torch.tensor([0]), 1))
    assert counts == [messages]
    assert ("repeated" in encoder.capabilities.note_on_sampling) == (messages == 7)
