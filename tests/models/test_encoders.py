"""What holds for every encoder, and what each says about itself."""

import inspect
from dataclasses import replace
from typing import Unpack

import pytest
import torch
from helpers import graph, random_graph
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.models.encoder import Capabilities
from gnnrun.models.encoders.baselines.mlp import MLP
from gnnrun.models.encoders.convolution.appnp import APPNP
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
from gnnrun.models.stack import Wiring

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


def describe(value):
    return value.__name__ if isinstance(value, type) else "-".join(map(str, value.values()))


each_encoder = pytest.mark.parametrize(("model", "options"), ENCODERS, ids=describe)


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
    encoder = build(model, options)
    g = furnished(random_graph(seed))
    order = torch.randperm(12, generator=torch.Generator().manual_seed(seed))
    shuffled = g.keep_nodes(order).keep_edges(torch.randperm(g.num_edges))
    torch.testing.assert_close(encoder(shuffled).output, encoder(g).output[order], atol=1e-4, rtol=1e-4)


@each_encoder
def test_a_row_depends_on_what_is_in_reach_and_nothing_beyond(model, options):
    encoder = build(model, options)
    g = furnished(graph(torch.randn(12, 5).tolist(), [(node, node + 1) for node in range(11)]))
    assert len(encoder(g).layers) == options.get("layers", 2)
    if encoder.capabilities.reach is not None:
        x = g.x.requires_grad_()
        (gradient,) = torch.autograd.grad(encoder(g).output[0].square().sum(), x)
        assert gradient.abs().sum(1).nonzero().max() == encoder.capabilities.reach


@each_encoder
def test_an_encoder_names_all_of_its_options(model, options):
    """A stack may take some through `Wiring`, which names them and their types."""
    parameters = inspect.signature(model).parameters.values()
    kinds = {parameter.kind for parameter in parameters if parameter.annotation != Unpack[Wiring]}
    assert kinds == {inspect.Parameter.KEYWORD_ONLY}


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (GCN, {"layers": 3}, Capabilities(needs_degrees=True, reach=3, allows_shortcuts=True)),
        (GCN, {"normalization": "none", "feature_norm": "pair"}, Capabilities(reach=None, allows_shortcuts=True)),
        (MLP, {}, Capabilities(reads_edges=False, reach=0, allows_shortcuts=True)),
        (GAT, {}, Capabilities(floats_per_edge=18, floats_per_node=47, reach=2, allows_shortcuts=True)),
        (SGC, {}, Capabilities(needs_degrees=True, floats_per_node=2 * 3, reach=2, allows_shortcuts=True)),
        (FilterGNN, {"taps": 4, "scaled": False}, Capabilities(floats_per_node=4 * 16, reach=2 * 3)),
    ],
)
def test_capabilities_follow_the_options(model, options, expected):
    assert build(model, options).capabilities == expected


@pytest.mark.parametrize(
    ("model", "options", "expected"),
    [
        (GCN, {}, set()),
        (GCN, {"layers": 1}, {"hidden", "feature_norm", "model.activation"}),
        (GCN, {"layers": 1, "skip": "residual"}, set()),
        (GIN, {"layers": 1}, {"feature_norm", "model.activation"}),
        (SAGE, {"normalization": "symmetric"}, {"aggregation"}),
        (GAT, {"skip": "concat"}, {"model.output_heads"}),
        (GATv2, {"layers": 1}, {"hidden", "feature_norm", "model.activation", "model.heads"}),
        (GraphUNet, {"layers": 2}, {"skip", "model.ratio"}),
        (FilterGNN, {"shift": "laplacian"}, {"self_loops"}),
    ],
)
def test_unused_options_follow_the_options(model, options, expected):
    of_wiring = {f"model.{name}" for name in Wiring.__annotations__}  # tests/cli/test_wiring_options.py has these.
    assert build(model, options).unused_options().keys() - of_wiring == expected
