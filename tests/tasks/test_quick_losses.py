"""The losses that go by chunks, or by sparse products, equal their plain formulas in value and gradients."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from helpers import assemble
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.shared import SharedGraph
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.features import node_features, scale_features
from gnnrun.models.heads.triples import TripleHead
from gnnrun.models.layers.conv.copies import Copies
from gnnrun.models.layers.conv.shift import Shift
from gnnrun.models.operator import propagation
from gnnrun.models.readout.decoders import Distance, Dot, PairMLP, Roles
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups import row_chunks
from gnnrun.tasks.links.pair_scorer import ranking_metric
from gnnrun.tasks.predictors.links.key_set import KeySet
from gnnrun.tasks.unlabelled.contrastive import info_nce
from gnnrun.tasks.unlabelled.draws import Draws, fixed_randomness
from gnnrun.tasks.unlabelled.views import with_shuffled_features
from gnnrun.tasks.unlabelled.walks import WalkPairs

CPU = torch.device("cpu")
SEEDS = st.integers(0, 99)


@pytest.fixture(autouse=True, scope="module")
def small_chunks():
    with mock.patch.object(row_chunks, "FLOATS_PER_CHUNK", 100):
        yield


def agree(ours, plain, inputs, **tolerances):
    direction = torch.randn_like(plain)
    torch.testing.assert_close(ours, plain, **tolerances)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, direction, retain_graph=True, materialize_grads=True),
        torch.autograd.grad(plain, inputs, direction, materialize_grads=True),
        **tolerances,
    )


def embeddings(*shape):
    return torch.randn(*shape, dtype=torch.float64, requires_grad=True)


def plain_roles(decoder, s, t):
    f, g = decoder.as_source(s), decoder.as_target(t)
    return ((s * t).sum(1) + (f[:, 1:] * g[:, 1:]).sum(1)) / 2 + f[:, 0] + g[:, 0]


@pytest.mark.parametrize(
    ("make", "plain"),
    [
        (Dot, lambda _, s, t: (s * t).sum(1)),
        (Distance, lambda decoder, s, t: decoder.radius - (s - t).square().sum(1)),
        (lambda: Roles(4), plain_roles),
        (lambda: PairMLP(4, True), lambda decoder, s, t: decoder.mlp(torch.cat([s * t, s + t, s - t], 1))[:, 0]),
        (lambda: PairMLP(4, False), lambda decoder, s, t: decoder.mlp(torch.cat([s * t, s + t, abs(s - t)], 1))[:, 0]),
    ],
)
@settings(max_examples=15)
@given(num_nodes=st.integers(1, 8), num_pairs=st.integers(0, 40), seed=SEEDS)
def test_decoders_score_alike_in_all_three_ways(make, plain, num_nodes, num_pairs, seed):
    torch.manual_seed(seed)
    decoder = make().double()
    z = embeddings(num_nodes, 4)
    source, target = torch.randint(num_nodes, (2, num_pairs))
    inputs = [z, *decoder.parameters()]

    pairs = Pattern(source, target, (num_nodes, num_nodes))
    agree(decoder.among(z, pairs)[0], plain(decoder, z[source], z[target]), inputs)
    expected = plain(decoder, z[source], z[target])
    torch.testing.assert_close(decoder(z[source], z[target]), expected)
    torch.testing.assert_close(decoder.against_all(z, z)[source, target], expected)


def test_distances_stay_precise_far_from_the_origin():
    z = 1000 + torch.tensor([[0.0, 0.0], [0.5, 0.0], [0.0, 1.0]])
    (logits,) = Distance().among(z, Pattern(torch.tensor([0, 1]), torch.tensor([1, 2]), (3, 3)))
    assert logits.tolist() == pytest.approx([1.75, 0.75], abs=1e-4)


def test_an_edges_own_features_reach_its_mlp():
    decoder = PairMLP(4, False, outputs=3, extra=2).double()
    z, extra = embeddings(6, 4), embeddings(30, 2)
    source, target = torch.randint(6, (2, 30))
    s, t = z[source], z[target]
    plain = decoder.mlp(torch.cat([s * t, s + t, abs(s - t), extra], 1))
    agree(decoder.outputs_among(z, Pattern(source, target, (6, 6)), extra), plain, [z, extra, *decoder.parameters()])


@pytest.mark.parametrize("width", [4, 5])
def test_turned_triples_score_as_any_others(width):
    head = TripleHead(2, width, "complex").double()
    torch.nn.init.normal_(head.bias)
    z = embeddings(7, width)
    relation = torch.tensor([3, 0, 1])
    question, answer = torch.randint(3, (9,)), torch.randint(4, (9,))
    ours = head.turned(z[:3], relation, z[3:], Pattern(question, answer, (3, 4)))
    agree(ours, head(z, torch.stack([3 + answer, question, relation[question]])), [z, *head.parameters()])


@given(st.lists(st.integers(0, 2**62) | st.integers(0, 30)), st.lists(st.integers(0, 2**62) | st.integers(0, 300)))
def test_a_key_set_is_exact(keys, others):
    asked = [*others, *keys]
    found = KeySet(torch.tensor(keys, dtype=torch.long)).has(torch.tensor(asked, dtype=torch.long))
    assert found.tolist() == [key in keys for key in asked]


@pytest.mark.parametrize("options", ["", "task.candidates=any", "dataset.homophily=0"])
def test_no_training_link_is_drawn_as_a_negative(options):
    task = assemble(
        f"dataset=sbm dataset.size=40 dataset.classes=2 dataset.degree=8 task=link task.negatives=5 {options}"
    ).task
    seen = []

    def embed(nodes):
        seen.append(nodes)
        return torch.zeros(40, 2), nodes

    task.scorer.loss(embed, slice(None))
    links = task.scorer.positive["train"].T.tolist()
    negatives = seen[0].T.tolist()
    assert len(negatives) > len(links)
    assert not set(map(frozenset, links)) & set(map(frozenset, negatives))
    assert all(source != target for source, target in negatives)


def test_links_train_beside_a_virtual_node():
    experiment = assemble("dataset=sbm dataset.size=99 task=link transform=virtual_node")
    experiment.task.loss(experiment.encoder, slice(None)).backward()
    assert all(parameter.grad.any() for parameter in experiment.encoder.parameters())


@settings(max_examples=20)
@given(*[st.lists(st.integers(0, 5), min_size=1, max_size=20)] * 2)
def test_roc_auc_from_ranks_counts_ties_as_half(positive, negative):
    expected = roc_auc_score([1] * len(positive) + [0] * len(negative), positive + negative)
    assert ranking_metric("roc_auc", np.array(positive), np.array(negative)) == pytest.approx(expected)


def test_info_nce_by_groups():
    first, second = embeddings(23, 3), embeddings(23, 3)
    with fixed_randomness(CPU, 0):
        ours = info_nce(first, second, 0.3, group_size=6, same_view=False)
    with fixed_randomness(CPU, 0):
        groups = torch.randperm(23)[:20].view(4, 5)
    logits = first[groups] @ second[groups].mT / 0.3
    matches = torch.arange(5).expand(4, 5)
    agree(ours, (F.cross_entropy(logits, matches) + F.cross_entropy(logits.mT, matches)) / 2, [first, second])


@pytest.mark.parametrize(("length", "context"), [(2, 1), (6, 2), (4, 10)])
def test_a_walks_loss_reads_each_pair_once_for_both_orders(length, context):
    z = embeddings(9, 3)
    nodes = torch.randint(9, (11, length + 2))
    pairs = WalkPairs(length, context, 2, CPU)
    ours = row_chunks.sum_chunks(lambda chosen, _: pairs.loss(chosen), z, nodes) / 11

    logits = z[nodes[:, :length]] @ z[nodes].mT
    apart = (torch.arange(length)[:, None] - torch.arange(length)).abs()
    within = logits[..., :length][:, (apart > 0) & (apart <= context)]
    agree(ours, F.softplus(-within).mean() + F.softplus(logits[..., length:]).mean(), [z], rtol=1e-6, atol=1e-6)


def network_with_words(undirected):
    """It has a loop, a repeated edge, an isolated node and a node without words."""
    torch.manual_seed(0)
    edges = torch.cat([torch.randint(11, (2, 30)), torch.tensor([[1, 2, 2], [1, 3, 3]])], 1)
    if undirected:
        edges = torch.cat([edges, edges[:, edges[0] != edges[1]].flip(0)], 1)
    x = torch.randn(12, 130) * (torch.rand(12, 130) < 0.05)
    x[::3] = 0
    return Graph(x, edges, undirected=undirected)


@pytest.mark.parametrize("undirected", [False, True])
@pytest.mark.parametrize("is_dense", [False, True])
def test_reconstruction_equals_its_formulas(undirected, is_dense):
    experiment = assemble("dataset=sbm dataset.size=99 dataset.dimensions=130 task=reconstruct hidden=6 dropout=0")
    task, encoder = experiment.task, experiment.encoder
    graph = network_with_words(undirected)
    graph = graph.with_features(graph.x + is_dense)
    with fixed_randomness(CPU, 1):
        ours = task.loss_on(encoder, graph)

    with fixed_randomness(CPU, 1):
        pair = (graph.edge_index.amin(0) * 12 + graph.edge_index.amax(0)).unique(return_inverse=True)[1]
        is_hidden_edge = (torch.rand(graph.num_edges) < task.edge_rate)[pair]
        is_hidden = torch.rand(12) < task.node_rate
        source, target = graph.edge_index[:, is_hidden_edge]
        stranger = torch.randint_like(source, 2**31) % 12
    z = task.head.of_nodes(encoder, scale_features(graph, (~is_hidden).float()).keep_edges(~is_hidden_edge))
    positive, negative = (task.edge_decoder(z[source] * z[other]) for other in (target, stranger))
    of_edges = (F.softplus(-positive).mean() + F.softplus(negative).mean()) / 2
    guess = task.feature_decoder(propagation(graph, True, "symmetric") @ (z * ~is_hidden[:, None]))
    of_features = (1 - F.cosine_similarity(guess, graph.x))[is_hidden].pow(3).mean()
    agree(ours, of_edges + of_features, [*encoder.parameters(), *task.parameters()])


def test_moving_the_edges_is_shuffling_the_features():
    graph = network_with_words(undirected=False)
    encoder = GCN(in_channels=130, out_channels=3)
    with fixed_randomness(CPU, 0):
        shuffled = with_shuffled_features(graph, encoder)
    with fixed_randomness(CPU, 0):
        order = torch.randperm(12)
    assert node_features(shuffled) is node_features(graph)
    torch.testing.assert_close(encoder(shuffled).output[order], encoder(graph.with_features(graph.x[order])).output)


def test_validation_draws_once_and_what_follows_stays_the_same():
    draw = Draws(CPU)
    rounds = []
    for _ in range(2):
        with draw.of_validation():
            rounds.append((draw(lambda: torch.rand(3)), torch.rand(3)))
    with fixed_randomness(CPU, 0):
        expected = torch.rand(3), torch.rand(3)
    assert rounds[0][0] is rounds[1][0]
    torch.testing.assert_close(rounds, [expected, expected])
    assert draw(lambda: "new") == "new"


@pytest.mark.parametrize("shift", [Shift(False, False, "none", True), Shift(True, True, "mean", False)])
@pytest.mark.parametrize("width", [1, 3, 16])
def test_copies_of_a_graph_multiply_as_the_whole_batch(shift, width):
    single = replace(network_with_words(undirected=False), edge_weight=torch.rand(33))
    batch = SharedGraph(single).carrying(torch.empty(4, 12, 0))
    changed = batch.with_edges(edge_weight=torch.rand(4 * 33))
    x = torch.randn(48, width, requires_grad=True)
    for graph in (batch, changed, batch.keep_edges(torch.arange(4, 4 * 33))):
        operator = shift.operator(graph)
        assert isinstance(operator, Copies) == (graph is batch)
        agree(operator @ x, operator.to_dense() @ x, [x])
