"""`PyGStack`, against PyG's layers built and called by hand."""

from dataclasses import replace

import pytest
import torch
import torch_geometric.nn as pyg
from torch import nn
from torch.testing import assert_close
from torch_geometric.explain.algorithm.utils import set_masks

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.encoders.pyg import fitted
from gnnrun.models.encoders.pyg.catalogue import CONVOLUTIONS, REFUSED
from gnnrun.models.encoders.pyg.stack import PyGStack
from gnnrun.models.model import Shape
from gnnrun.models.speedups import chunks
from gnnrun.probes.reachability import why_no_messages

W = 24
EDGE_WIDTH = 3  # Two features and the weight.
DEGREES = (1, 4, 2)


def mlp(inputs, outputs=W):
    return nn.Sequential(nn.Linear(inputs, W), nn.ReLU(), nn.Linear(W, outputs))


def pna():
    aggregators, scalers = ["mean", "min", "max", "std"], ["identity", "amplification", "attenuation"]
    return pyg.PNAConv(W, W, aggregators, scalers, torch.tensor(DEGREES), edge_dim=EDGE_WIDTH)


# How each is made, and its arguments after x, in order.
BY_HAND = {
    "AGNNConv": (pyg.AGNNConv, "edges"),
    "AntiSymmetricConv": (lambda: pyg.AntiSymmetricConv(W), "edges weights"),
    "APPNP": (lambda: pyg.APPNP(10, 0.1), "edges weights"),
    "ARMAConv": (lambda: pyg.ARMAConv(W, W), "edges weights"),
    "CGConv": (lambda: pyg.CGConv(W, EDGE_WIDTH), "edges features"),
    "ChebConv": (lambda: pyg.ChebConv(W, W, 2), "edges weights"),
    "ClusterGCNConv": (lambda: pyg.ClusterGCNConv(W, W), "edges"),
    "DirGNNConv": (lambda: pyg.DirGNNConv(pyg.SAGEConv(W, W)), "edges"),
    "EdgeConv": (lambda: pyg.EdgeConv(mlp(2 * W)), "edges"),
    "EGConv": (lambda: pyg.EGConv(W, W), "edges"),
    "FAConv": (lambda: pyg.FAConv(W), "initial edges"),
    "FastRGCNConv": (lambda: pyg.FastRGCNConv(W, W, 3), "edges types"),
    "FeaStConv": (lambda: pyg.FeaStConv(W, W), "edges"),
    "FiLMConv": (lambda: pyg.FiLMConv(W, W, 3), "edges types"),
    "GATConv": (lambda: pyg.GATConv(W, W, edge_dim=EDGE_WIDTH), "edges features"),
    "GatedGraphConv": (lambda: pyg.GatedGraphConv(W, 1), "edges weights"),
    "GATv2Conv": (lambda: pyg.GATv2Conv(W, W, edge_dim=EDGE_WIDTH), "edges features"),
    "GCN2Conv": (lambda: pyg.GCN2Conv(W, 0.1), "initial edges weights"),
    "GCNConv": (lambda: pyg.GCNConv(W, W), "edges weights"),
    "GENConv": (lambda: pyg.GENConv(W, W, edge_dim=EDGE_WIDTH), "edges features"),
    "GeneralConv": (lambda: pyg.GeneralConv(W, W, EDGE_WIDTH), "edges features"),
    "GINConv": (lambda: pyg.GINConv(mlp(W)), "edges"),
    "GINEConv": (lambda: pyg.GINEConv(mlp(W), edge_dim=EDGE_WIDTH), "edges features"),
    "GMMConv": (lambda: pyg.GMMConv(W, W, EDGE_WIDTH, 3), "edges features"),
    "GPSConv": (lambda: pyg.GPSConv(W, pyg.GINEConv(mlp(W), edge_dim=EDGE_WIDTH)), "edges"),
    "GraphConv": (lambda: pyg.GraphConv(W, W), "edges weights"),
    "HEATConv": (lambda: pyg.HEATConv(W, W, 2, 3, 8, EDGE_WIDTH, 8), "edges node_types types features"),
    "LEConv": (lambda: pyg.LEConv(W, W), "edges weights"),
    "LGConv": (pyg.LGConv, "edges weights"),
    "MFConv": (lambda: pyg.MFConv(W, W), "edges"),
    "MixHopConv": (lambda: pyg.MixHopConv(W, W // 3), "edges weights"),
    "NNConv": (lambda: pyg.NNConv(W, W, mlp(EDGE_WIDTH, W * W)), "edges features"),
    "PDNConv": (lambda: pyg.PDNConv(W, W, EDGE_WIDTH, 16), "edges features"),
    "PNAConv": (pna, "edges features"),
    "PointGNNConv": (lambda: pyg.PointGNNConv(mlp(W, 2), mlp(W + 2), mlp(W)), "pos edges"),
    "PointNetConv": (lambda: pyg.PointNetConv(mlp(W + 2)), "pos edges"),
    "PointTransformerConv": (lambda: pyg.PointTransformerConv(W, W, mlp(2)), "pos edges"),
    "ResGatedGraphConv": (lambda: pyg.ResGatedGraphConv(W, W, edge_dim=EDGE_WIDTH), "edges features"),
    "RGATConv": (lambda: pyg.RGATConv(W, W, 3, edge_dim=EDGE_WIDTH), "edges types features"),
    "RGCNConv": (lambda: pyg.RGCNConv(W, W, 3), "edges types"),
    "SAGEConv": (lambda: pyg.SAGEConv(W, W), "edges"),
    "SGConv": (lambda: pyg.SGConv(W, W), "edges weights"),
    "SimpleConv": (pyg.SimpleConv, "edges weights"),
    "SSGConv": (lambda: pyg.SSGConv(W, W, 0.1), "edges weights"),
    "TAGConv": (lambda: pyg.TAGConv(W, W), "edges weights"),
    "TransformerConv": (lambda: pyg.TransformerConv(W, W, edge_dim=EDGE_WIDTH), "edges features"),
    "WLConvContinuous": (pyg.WLConvContinuous, "edges weights"),
}
WITHOUT_SAMPLING = {"DirGNNConv", "EGConv", "FAConv", "GPSConv", "PDNConv"}
WITHOUT_MASKS = {"FiLMConv", "RGCNConv"}
every_conv = pytest.mark.parametrize("name", CONVOLUTIONS)


def rich_graph(nodes=60, links=70, undirected=True, loops=0):
    """It has every kind of input."""
    ends = torch.combinations(torch.arange(nodes))
    ends = ends[torch.randperm(len(ends))[:links]].T
    copies = 2 if undirected else 1

    def of_edges(*shape):
        return torch.cat([*[torch.rand(links, *shape)] * copies, torch.rand(loops, *shape)])

    return Graph(
        x=torch.randn(nodes, W),
        edge_index=torch.cat([*[ends, ends.flip(0)][:copies], torch.arange(loops).repeat(2, 1)], 1),
        edge_weight=of_edges() + 0.5,
        edge_attr=of_edges(2),
        edge_type=(3 * of_edges()).long(),
        node_type=torch.arange(nodes) % 2,
        pos=torch.randn(nodes, 2),
        num_relations=3,
        num_node_types=2,
        undirected=undirected,
    )


def stack(conv, graph, out_channels=5, **options):
    facts = replace(Shape.of(graph), degree_histogram=DEGREES).encoder_facts()
    for name in ("steps", "channels", "nodes", "walks"):
        del facts[name]
    return PyGStack(conv=conv, out_channels=out_channels, **facts, **{"hidden": W} | options).eval()


def test_every_convolution_of_pyg_works_or_has_a_reason():
    assert set(pyg.conv.__all__) - {"MessagePassing"} == CONVOLUTIONS.keys() | REFUSED.keys()
    assert BY_HAND.keys() == CONVOLUTIONS.keys()


@every_conv
def test_outputs_and_gradients_equal_those_of_the_layer_called_directly(name):
    graph = rich_graph(undirected=False, loops=3)
    initial = torch.randn_like(graph.x)
    layer = stack(name, graph).blocks[0].layer
    make, order = BY_HAND[name]
    direct = make().eval()
    direct.load_state_dict(layer.layer.conv.state_dict())
    inputs = {
        "edges": graph.edge_index,
        "weights": graph.edge_weight,
        "features": torch.cat([graph.edge_attr, graph.edge_weight.asinh()[:, None]], 1),
        "types": graph.edge_type,
        "node_types": graph.node_type,
        "pos": graph.pos,
        "initial": initial,
    }
    passed_on = {"edge_attr": inputs["features"]} if name == "GPSConv" else {}

    x = graph.x.clone().requires_grad_()
    found = layer(x, replace(graph, node_attributes={"x_0": initial}))
    expected = direct(x, *[inputs[key] for key in order.split()], **passed_on)
    assert_close(found, expected)
    direction = torch.randn_like(found)
    assert_close(torch.autograd.grad(found, x, direction), torch.autograd.grad(expected, x, direction))


@every_conv
@pytest.mark.parametrize(("undirected", "loops"), [(True, 0), (True, 45), (False, 30)])
def test_a_full_neighbourhood_and_chunks_give_the_output_of_the_whole_graph(name, undirected, loops, monkeypatch):
    graph = rich_graph(undirected=undirected, loops=loops)
    encoder = stack(name, graph)
    reach = encoder.capabilities.reach
    assert (reach is None) == (name in WITHOUT_SAMPLING or (name == "ChebConv" and not undirected))
    with torch.no_grad():
        expected = encoder(graph).output
        monkeypatch.setattr(chunks, "FLOATS_PER_CHUNK", 1000)
        assert_close(encoder(graph).output, expected, atol=1e-4, rtol=1e-4)
    if reach is not None:
        seeds = torch.tensor([40, 7, 59])
        found = encoder.train()(NeighbourSampler(graph, fanout=100).sample(seeds, reach)).output
        if name != "GENConv":  # Its batch norm takes the statistics of the sample.
            assert_close(found, expected[seeds], atol=1e-4, rtol=1e-4)
        found.sum().backward()
        assert all(weights.grad is None or weights.grad.isfinite().all() for weights in encoder.parameters())


@pytest.mark.parametrize("name", ["GraphConv", "GINConv", "SAGEConv", "GCNConv", "TAGConv", "ChebConv"])
def test_a_few_drawn_neighbours_stand_for_all(name):
    """All nodes are alike, so any fair estimate is exact."""
    graph = Graph(x=torch.ones(30, W), edge_index=(1 - torch.eye(30)).nonzero().T, undirected=True)
    encoder = stack(name, graph, layers=1)
    sample = NeighbourSampler(graph, fanout=2).sample(torch.tensor([3]), encoder.capabilities.reach)
    assert_close(encoder(sample).output[0], encoder(graph).output[3], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["GCNConv", "TAGConv", "ChebConv"])
def test_a_loop_counts_whether_it_was_drawn_or_not(name):
    graph = Graph(x=torch.ones(30, W), edge_index=torch.ones(30, 30).nonzero().T, undirected=True)
    encoder = stack(name, graph, layers=1)
    sample = NeighbourSampler(graph, fanout=2).sample(torch.arange(30), encoder.capabilities.reach)
    assert_close(encoder(sample).output, encoder(graph).output, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("name", "args", "hops"),
    [("ChebConv", {"K": 4}, 3), ("SGConv", {"K": 5}, 5), ("ARMAConv", {"num_layers": 2}, 2), ("APPNP", {"K": 20}, 20)],
)
def test_the_reach_follows_the_arguments(name, args, hops):
    assert stack(name, rich_graph(), args=args, layers=3).capabilities.reach == 3 * hops


@every_conv
def test_the_probes_reach_the_messages_or_refuse(name):
    graph = rich_graph()
    assert (why_no_messages(graph, stack(name, graph), needs_gradient=True) is not None) == (name in WITHOUT_MASKS)


def test_message_scales_are_pygs_masks_and_do_not_outlast_the_call():
    graph = rich_graph()
    layer = stack("GCNConv", graph).blocks[0].layer
    plain = layer(graph.x, graph)
    scales = torch.rand(graph.num_edges)
    found = layer(graph.x, graph.with_edges(message_scale=scales))
    assert_close(layer(graph.x, graph), plain)
    set_masks(layer, scales, graph.edge_index, apply_sigmoid=False)
    assert_close(found, layer.layer.conv(graph.x, graph.edge_index, graph.edge_weight))


def test_masks_reach_a_subclass_whose_parent_was_made_first():
    class Mine(pyg.GraphConv):
        pass

    graph = rich_graph()
    stack("GraphConv", graph)
    assert why_no_messages(graph, stack(Mine, graph), needs_gradient=True) is None


def test_masks_meet_their_own_edges_when_every_node_has_a_loop():
    graph = Graph(x=torch.randn(2, W), edge_index=torch.tensor([[0, 1, 0], [0, 1, 1]]))
    layer = stack("GCNConv", graph).blocks[0].layer
    found = layer(graph.x, graph.with_edges(message_scale=torch.tensor([1.0, 1.0, 0.0])))
    assert_close(found, layer.layer.conv.lin(graph.x) * torch.tensor([[1.0], [0.5]]))


@every_conv
@pytest.mark.parametrize("loops", [0, 3])
def test_the_sparse_path_changes_nothing(name, loops, monkeypatch):
    graph = rich_graph(undirected=False, loops=loops)
    encoder = stack(name, graph)
    expected = encoder(graph).output
    monkeypatch.setattr(fitted, "SPARSE_FROM_EDGES", 0)
    assert_close(encoder(graph).output, expected, atol=1e-4, rtol=1e-4)


def test_the_sparse_path_is_taken_where_it_can_be(monkeypatch):
    monkeypatch.setattr(fitted, "SPARSE_FROM_EDGES", 0)
    graph = rich_graph()
    encoder = stack("GCNConv", graph, layers=1)
    layouts = []
    encoder.blocks[0].layer.layer.conv.register_propagate_forward_pre_hook(
        lambda conv, inputs: layouts.append(inputs[0].layout)
    )
    for one in (graph, rich_graph(loops=1), graph.keep_edges(torch.tensor([0, 0, 1]))):
        encoder(one)
    assert layouts == [torch.sparse_csr, torch.strided, torch.strided]


def test_heads_share_the_hidden_width_and_are_averaged_in_the_output():
    graph = Graph(x=torch.randn(60, 7), edge_index=rich_graph().edge_index)
    encoder = stack("GATConv", graph, args={"heads": 4})
    first, last = pyg.GATConv(7, W // 4, heads=4), pyg.GATConv(W, 5, heads=4, concat=False)
    for direct, block in zip((first, last), encoder.blocks, strict=True):
        direct.load_state_dict(block.layer.layer.conv.state_dict())
    assert_close(encoder(graph).output, last(first(graph.x, graph.edge_index).relu(), graph.edge_index))
    assert [z.shape[1] for z in stack("GATConv", graph, args={"heads": 5}).forward(graph).layers] == [W, 5]


def bag_of_words():
    return rich_graph().with_features((torch.rand(60, 200) < 0.02).float())


@every_conv
def test_sparse_features_give_the_same_output_and_gradients(name):
    graph = bag_of_words()
    encoder = stack(name, graph)

    def output_and_gradients(x):
        out = encoder(graph.with_features(x)).output
        return out, torch.autograd.grad(out.square().mean(), list(encoder.parameters()), materialize_grads=True)

    expected = output_and_gradients(graph.x.clone().requires_grad_())  # These stay dense.
    assert_close(output_and_gradients(graph.x), expected, atol=1e-4, rtol=1e-4)
    assert_close(output_and_gradients(graph.x.to_sparse()), expected, atol=1e-4, rtol=1e-4)


def test_an_own_layer_may_overwrite_sparse_features():
    class Shifted(pyg.GCNConv):
        def forward(self, x, edge_index):
            return self.lin(x.add_(1))

    graph = bag_of_words()
    encoder = stack(Shifted, graph, layers=1)
    expected = encoder.blocks[0].layer.layer.conv.lin(graph.x + 1)
    assert_close(encoder(graph.with_features(graph.x.to_sparse())).output, expected)


@every_conv
def test_every_layer_trains_in_mixed_precision(name):
    graph = rich_graph()
    encoder = stack(name, graph)
    expected = encoder(graph).output
    with torch.autocast("cpu", torch.bfloat16):
        out = encoder(graph).output.float()
    out.sum().backward()
    assert (out - expected).norm() < 0.1 * expected.norm()


def test_input_dropout_spares_the_projection_that_a_layer_reads_as_its_initial_input():
    graph = rich_graph()
    encoder = stack("GCN2Conv", graph, layers=1, input_dropout=0.5).train()
    seen = {}
    encoder.initial_projection.register_forward_hook(lambda _, x, out: seen.update(features=x[0], projected=out))
    encoder.blocks[0].layer.register_forward_pre_hook(lambda _, inputs: seen.update(given=inputs[0]))
    encoder(graph)
    assert (seen["features"] == 0).float().mean() == pytest.approx(0.5, abs=0.1)
    assert_close(seen["given"], seen["projected"].relu())


class Noisy(pyg.MessagePassing):
    def __init__(self, in_channels, out_channels, cached=True):
        super().__init__()
        self.linear = pyg.Linear(-1, out_channels)
        self.cached = cached

    def forward(self, x, edge_index):
        return nn.functional.dropout(self.propagate(edge_index, x=self.linear(x)))


def test_an_own_layer_has_no_lazy_weights_no_cache_and_one_output_in_evaluation():
    graph = rich_graph()
    encoder = stack(Noisy, graph)
    assert not any(map(nn.parameter.is_lazy, encoder.parameters()))
    assert not encoder.blocks[0].layer.layer.conv.cached
    state = torch.get_rng_state()
    assert torch.equal(encoder(graph).output, encoder(graph).output)
    assert torch.equal(state, torch.get_rng_state())
    encoder.train()
    assert not torch.equal(encoder(graph).output, encoder(graph).output)


def test_what_a_layer_cannot_take_or_do_without_is_said():
    graph = rich_graph()
    assert stack("GCNConv", graph).notes(graph) == [
        "GCNConv cannot take the data's edge features or edge types or node types."
    ]
    assert stack("HEATConv", graph).notes(graph) == []
    with pytest.raises(InputError, match="GINEConv needs edge features or weights"):
        stack("GINEConv", Graph(x=graph.x, edge_index=graph.edge_index))
    negative = graph.with_edges(edge_weight=-graph.edge_weight)
    assert "negative weight" in stack("GCNConv", graph).conflicts(negative)[0]
    assert stack("GraphConv", graph).conflicts(negative) == []
