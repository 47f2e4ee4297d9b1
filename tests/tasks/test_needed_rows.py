"""Leaving out rows that no loss reaches, and sharing validation's pass, must change no result."""

import copy
from dataclasses import replace

import pytest
import torch
from helpers import assemble
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.within_reach import WithinReach
from gnnrun.models.encoders.baselines.mlp import MLP
from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.convolution.gcnii import GCNII
from gnnrun.models.encoders.convolution.sgc import SGC
from gnnrun.models.encoders.convolution.simple import Simple
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.features import features_at, node_features
from gnnrun.models.shortcuts import takes_shortcuts
from gnnrun.models.sparse import SparseMatrix
from gnnrun.probes.mad import MadCurve
from gnnrun.training.loop import Training

ENCODERS = [
    (GCN, {}),
    (GCN, {"skip": "concat", "normalization": "mean"}),
    (GCN, {"skip": "learned", "feature_norm": "layer", "feed_forward": True}),
    (SAGE, {"skip": "residual"}),
    (SAGE, {"aggregation": "max", "self_loops": True}),
    (SAGE, {"aggregation": "set"}),
    (GIN, {"learn_epsilon": True, "skip": "initial"}),
    (GIN, {}),
    (Simple, {"normalization": "symmetric"}),
    (APPNP, {"dropout": 0.0, "skip": "concat"}),
    (GCNII, {"dropout": 0.0, "hidden": 8, "skip": "residual"}),
    (SGC, {"skip": "initial"}),
    (MLP, {}),
]
FEW_LABELS = "dataset=sbm dataset.size=1500 dataset.degree=3 split=random split.train=0.02 split.val=0.03 epochs=6"


@st.composite
def graphs_and_seeds(draw):
    """Directed, with loops, repeated edges and isolated nodes. Wide features are sparse."""
    num_nodes = draw(st.integers(1, 30))
    node = st.integers(0, num_nodes - 1)
    edges = torch.tensor(draw(st.lists(st.tuples(node, node), max_size=60)), dtype=torch.long).view(-1, 2).t()
    torch.manual_seed(draw(st.integers(0, 99)))
    width = draw(st.sampled_from([3, 130]))
    x = torch.randn(num_nodes, width).double() * (torch.rand(num_nodes, width) < 9 / width)
    weight = torch.rand(edges.shape[1]).double() if draw(st.booleans()) else None
    return Graph(x, edges, weight), torch.tensor(draw(st.lists(node, min_size=1, max_size=5)))


@pytest.mark.parametrize(("model", "options"), ENCODERS)
@settings(max_examples=15, deadline=None, derandomize=True)
@given(graphs_and_seeds(), st.integers(1, 5))
def test_the_neighbourhood_gives_the_output_and_gradients_of_the_whole_graph(model, options, case, layers):
    graph, seeds = case
    encoder = model(in_channels=graph.x.shape[1], out_channels=2, layers=layers, **options).double()
    assert takes_shortcuts(encoder)
    part, number = WithinReach.of(graph, seeds, encoder.capabilities.reach).cut_from(graph)

    def output_and_gradients(graph, rows):
        output = encoder(graph).output[rows]
        return output, torch.autograd.grad(output.sin().sum(), list(encoder.parameters()), materialize_grads=True)

    torch.testing.assert_close(output_and_gradients(part, number[seeds]), output_and_gradients(graph, seeds))


def test_each_layer_computes_only_the_rows_that_the_next_reads():
    path = Graph(torch.randn(9, 2), torch.tensor([range(8), range(1, 9)]))
    part, _ = WithinReach.of(path, torch.tensor([5]), 3).cut_from(path)
    encoder = SAGE(in_channels=2, out_channels=2, layers=3)
    shapes = []
    for block in encoder.blocks:
        block.layer.register_forward_hook(lambda _, inputs, out: shapes.append((len(inputs[0]), len(out))))
    encoder(part)
    assert shapes == [(4, 3), (3, 2), (2, 1)]


def test_a_loop_is_added_beside_weights_too_large_to_show_it():
    graph = Graph(torch.tensor([[1.0], [-1.0]]), torch.tensor([[1], [0]]), torch.tensor([1e9]))
    encoder = SAGE(in_channels=1, out_channels=1, layers=1, aggregation="max", self_loops=True)
    part, _ = WithinReach.of(graph, torch.tensor([0]), 1).cut_from(graph)
    torch.testing.assert_close(encoder(part).output[0], encoder(graph).output[0])


def trained(experiment, shortcuts):
    """The history, and how many nodes each forward pass was given."""
    encoder = experiment.encoder
    encoder.capabilities = replace(encoder.capabilities, allows_shortcuts=shortcuts)
    sizes = []
    encoder.register_forward_hook(lambda _, inputs, out: sizes.append(inputs[0].num_nodes))
    return list(Training(experiment.trainer, experiment.task, encoder).epochs(MadCurve())), sizes


@pytest.mark.parametrize(
    ("line", "num_passes", "is_smaller"),
    [
        (f"{FEW_LABELS} dropout=0", 12, True),
        (f"{FEW_LABELS} task.compute=all", 12, False),
        (f"{FEW_LABELS} dropout=0 split.inductive=true", 13, False),
        (f"{FEW_LABELS} dropout=0 feature_norm=batch", 12, True),
        (f"{FEW_LABELS} dropout=0 drop_edge=0.3", 12, True),
        ("dataset=sbm dataset.size=300 epochs=6 dropout=0", 7, False),
        ("dataset=sbm dataset.size=300 epochs=6 dropout=0 task=link", 7, False),
        ("dataset=sbm dataset.size=300 epochs=6 dropout=0 layers=5 trainer.precision=mixed", 12, False),
        ("dataset=sbm dataset.size=300 epochs=6 layers=5", 12, False),
    ],
)
def test_training_has_the_same_curves_from_less_work(line, num_passes, is_smaller):
    plain_history, plain_sizes = trained(assemble(line), shortcuts=False)
    history, sizes = trained(assemble(line), shortcuts=True)
    assert history == [pytest.approx(row, abs=1e-4) for row in plain_history]
    assert len(sizes) == num_passes
    assert (max(sizes[1::2]) < max(plain_sizes)) == is_smaller


@pytest.mark.parametrize("options", ["dropout=0", "dropout=0.5", "dropout=0 layers=9"])
def test_training_goes_on_from_its_state_to_the_bit(options):
    def training():
        experiment = assemble(f"{FEW_LABELS} {options}")
        return Training(experiment.trainer, experiment.task, experiment.encoder)

    first = training()
    epochs = first.epochs(MadCurve())
    for _ in range(3):
        next(epochs)
    state = copy.deepcopy(first.state_dict())
    rest = list(epochs)
    second = training()
    second.load_state_dict(state)
    assert list(second.epochs(MadCurve())) == rest


@pytest.mark.parametrize(
    ("density", "in_batch", "is_sparse"), [(0.3, False, True), (0.3, True, False), (0.6, False, False)]
)
def test_fuller_features_are_sparse_only_where_they_last(density, in_batch, is_sparse):
    x = torch.randn(40, 200) * (torch.rand(40, 200) < density)
    graph = Graph(x, torch.empty(2, 0).long(), batch=torch.zeros(40).long() if in_batch else None)
    rows = torch.tensor([7, 0, 39])
    assert isinstance(node_features(graph), SparseMatrix) == is_sparse
    assert torch.equal(node_features(graph).to_dense(), x)
    assert torch.equal(features_at(graph, rows).to_dense(), x[rows])


def test_a_subclass_of_the_users_takes_no_shortcuts():
    class Noisy(GCN):
        def forward(self, graph):
            return super().forward(graph.with_features(graph.x + self.training * torch.randn_like(graph.x)))

    assert not takes_shortcuts(Noisy(in_channels=2, out_channels=2))
