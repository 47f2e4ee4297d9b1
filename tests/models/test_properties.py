from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import graph, random_graph
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.samples import Packed
from gnnrun.models import stack
from gnnrun.models.encoders.baselines.mlp import MLP
from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.filter import Filter
from gnnrun.models.encoders.convolution.filter_gnn import FilterGNN
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.convolution.gcnii import GCNII
from gnnrun.models.encoders.convolution.graph_unet import GraphUNet
from gnnrun.models.encoders.convolution.sgc import SGC
from gnnrun.models.encoders.convolution.simple import Simple
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.gatv2 import GATv2
from gnnrun.models.encoders.messages.general import General
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.mpnn import MPNN
from gnnrun.models.encoders.messages.pointnet import PointNet
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.encoders.typed.rgcn import RGCN
from gnnrun.models.encoders.typed.typed_gat import TypedGAT
from gnnrun.models.layers import aggregation
from gnnrun.models.layers.remedies import drop_edges
from gnnrun.models.readout.coarsening import make_pooling

ENCODERS = [
    *((model, {}) for model in (GCN, Simple, MLP, GAT, GATv2, GIN, MPNN, SGC, APPNP, GCNII)),
    *((SAGE, {"aggregation": name}) for name in ("sum", "mean", "max", "min", "set")),
    *((General, {"update": name, "message": "mlp"}) for name in ("none", "add", "concat")),
    *((model, {"skip": name}) for model in (GCN, SGC) for name in ("residual", "initial", "concat")),
    *((GCN, {"feature_norm": name}) for name in ("batch", "layer", "pair")),
    (GraphUNet, {"layers": 5}),
    (FilterGNN, {}),
    (FilterGNN, {"scaled": False, "shift": "laplacian", "normalization": "symmetric"}),
    (RGCN, {"relations": 2}),
    (TypedGAT, {"relations": 2, "node_types": 2}),
    (PointNet, {"dimensions": 2}),
]
each_encoder = pytest.mark.parametrize(
    ("model", "options"),
    ENCODERS,
    ids=lambda value: getattr(value, "__name__", None) or "-".join(map(str, value.values())),
)
POOLINGS = ["sum", "mean", "max", "min", "attention", "topk", "sag", "edge", "diff"]


def build(model, options):
    torch.manual_seed(0)
    return model(**{"in_channels": 5, "out_channels": 3, "layers": 2} | options).eval()


def furnished(g):
    torch.manual_seed(1)
    types = {"edge_type": torch.randint(2, (g.num_edges,)), "node_type": torch.randint(2, (g.num_nodes,))}
    return replace(g, **types, num_relations=2, num_node_types=2, pos=torch.randn(g.num_nodes, 2))


@each_encoder
@settings(max_examples=5)
@given(seed=st.integers(0, 999))
def test_encoders_are_permutation_equivariant(model, options, seed):
    encoder, g = build(model, options), furnished(random_graph(seed))
    order = torch.randperm(12, generator=torch.Generator().manual_seed(seed))
    shuffled = g.keep_nodes(order).keep_edges(torch.randperm(g.num_edges))
    torch.testing.assert_close(encoder(shuffled).output, encoder(g).output[order], atol=1e-4, rtol=1e-4)


@each_encoder
def test_a_row_depends_on_what_is_in_reach_and_nothing_beyond(model, options):
    encoder = build(model, options)
    g = furnished(graph(torch.randn(12, 5).tolist(), [(node, node + 1) for node in range(11)]))
    assert len(encoder(g).layers) == options.get("layers", 2)
    if encoder.reach is not None:
        x = g.x.requires_grad_()
        (gradient,) = torch.autograd.grad(encoder(g).output[0].square().sum(), x)
        assert gradient.abs().sum(1).nonzero().max() == encoder.reach


def test_janossy_is_repeatable_and_equivariant_in_expectation(monkeypatch):
    encoder, g, order = build(SAGE, {"aggregation": "janossy", "layers": 1}), random_graph(0), torch.randperm(12)
    shuffled = g.keep_nodes(order).keep_edges(torch.randperm(g.num_edges))
    assert torch.equal(encoder(g).output, encoder(g).output)
    gaps = []
    for permutations in (1, 1000):
        monkeypatch.setattr("gnnrun.models.layers.janossy.EVALUATION_PERMUTATIONS", permutations)
        with torch.no_grad():
            gaps.append((encoder(shuffled).output - encoder(g).output[order]).abs().max().item())
    assert gaps[1] < 0.02 < gaps[0]


def test_janossy_reads_each_nodes_own_messages():
    reader = aggregation.Aggregate(aggregation.Neighbourhood("janossy", False, None), 2)
    g = graph([[1, 2], [1, 2], [5, 0], [0, 0]], [(0, 3), (1, 3), (2, 0)], both_ways=False)
    expected = torch.stack([reader.lstm(g.x[[2]])[0][-1], torch.zeros(2), torch.zeros(2), reader.lstm(g.x[:2])[0][-1]])
    torch.testing.assert_close(reader(g.x, g), expected)


@pytest.mark.parametrize(("model", "options"), [(GAT, {}), (MPNN, {}), (SAGE, {"aggregation": "max"})])
def test_evaluation_in_blocks_is_exact(model, options, monkeypatch):
    encoder, g = build(model, options), random_graph(0, nodes=40)
    whole = encoder(g).output
    monkeypatch.setattr(stack, "BLOCK_FLOATS", 3000)
    with torch.no_grad():
        torch.testing.assert_close(encoder(g).output, whole)


def test_dropping_edges_keeps_a_graph_undirected():
    kept = drop_edges(graph([0] * 2001, [(node, node + 1) for node in range(2000)]), 0.3)
    assert {(a, b) for a, b in kept.edge_index.T.tolist()} == {(b, a) for a, b in kept.edge_index.T.tolist()}
    assert kept.num_edges / 4000 == pytest.approx(0.7, abs=0.04)


@pytest.mark.parametrize("kind", POOLINGS)
@settings(max_examples=8)
@given(seed=st.integers(0, 999), ties=st.booleans())
def test_pooling_ignores_numbering_and_the_rest_of_the_batch(kind, seed, ties):
    sizes, rng = np.array([7, 1, 9, 4]), np.random.default_rng(seed)
    owner = np.arange(4).repeat(sizes)
    joined = np.triu(rng.random((21, 21)) < 0.4, 1) & (owner[:, None] == owner)
    x = torch.ones(21, 5) if ties else torch.from_numpy(rng.standard_normal((21, 5))).float()
    union = Graph(x, torch.from_numpy(np.stack((joined | joined.T).nonzero())))
    encoder, pooling = (
        build(GIN, {"out_channels": 6, "feature_norm": "pair" if not ties else "layer"}),
        make_pooling(kind, 6, 2, 0.5, 3),
    )

    def pooled(whole, rows):
        batch = Packed(whole, sizes).batch(np.array(rows))
        return pooling(encoder(batch).output, batch).rows

    together = pooled(union, [0, 1, 2, 3])
    renumbered = union.keep_nodes(torch.from_numpy(np.lexsort([rng.random(21), owner])))
    torch.testing.assert_close(pooled(renumbered, [0, 1, 2, 3]), together, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(torch.cat([pooled(union, [row]) for row in range(4)]), together, atol=1e-4, rtol=1e-4)


def linear_filter(taps, **options):
    model = Filter(in_channels=1, out_channels=1, hidden=1, taps=len(taps), **options).eval()
    model.banks[0].weights.data = torch.tensor(taps).view(-1, 1, 1)
    return lambda g: model(g).layers[0].flatten()


@pytest.mark.parametrize("shift", ["adjacency", "laplacian"])
@pytest.mark.parametrize("scaled", [False, True])
def test_a_filter_equals_its_spectral_form(shift, scaled):
    matrix = torch.randn(8, 8).triu(1) * (torch.rand(8, 8) < 0.5)
    matrix = matrix + matrix.T
    g = Graph(torch.randn(8, 1), matrix.nonzero().T, matrix[matrix != 0])
    values, vectors = torch.linalg.eigh(matrix if shift == "adjacency" else matrix.abs().sum(1).diag() - matrix)
    values = values / values.abs().max() if scaled else values
    expected = vectors @ ((0.5 - values + 0.25 * values**2) * (vectors.T @ g.x.flatten()))
    torch.testing.assert_close(
        linear_filter([0.5, -1.0, 0.25], shift=shift, scaled=scaled)(g), expected, atol=1e-4, rtol=1e-4
    )


def test_a_filter_on_a_directed_cycle_is_a_convolution():
    x, taps = np.random.default_rng(0).standard_normal(10), [0.5, -1.0, 2.0]
    g = graph(x.tolist(), [(node, (node + 1) % 10) for node in range(10)], both_ways=False)
    assert linear_filter(taps)(g).tolist() == pytest.approx(np.convolve(np.tile(x, 2), taps)[10:20], abs=1e-5)


def test_the_lipschitz_penalty_is_the_largest_log_slope():
    model = Filter(in_channels=1, out_channels=1, hidden=1, taps=3, lipschitz=0.5)
    model.banks[0].weights.data = torch.tensor([9.0, -1.0, 2.0]).view(3, 1, 1)
    assert model.penalty().item() == pytest.approx(0.5 * 5)  # |−λ + 4λ²| at λ = −1
