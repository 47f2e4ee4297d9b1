"""Sampled neighbourhoods."""

from dataclasses import replace

import pytest
import torch
from helpers import random_graph

from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.encoders.convolution.appnp import APPNP
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.models.encoders.messages.gat import GAT
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.encoders.messages.sage import SAGE
from gnnrun.models.operator import propagation

SEEDS = torch.tensor([4, 1])


def drawn(sampler, generator=None):
    sample = sampler.sample(SEEDS, 2, generator)
    return sample.x.tolist(), sample.edge_index.tolist()


def test_a_generator_alone_decides_the_sample():
    sampler = NeighbourSampler(random_graph(0, nodes=40), fanout=2)
    global_state = torch.get_rng_state()
    generator = torch.Generator().manual_seed(1)
    first = drawn(sampler, generator)
    assert drawn(sampler, generator) != first
    assert drawn(sampler, torch.Generator().manual_seed(1)) == first
    assert torch.equal(torch.get_rng_state(), global_state)


def test_without_a_generator_the_global_one_decides():
    sampler = NeighbourSampler(random_graph(0, nodes=40), fanout=2)
    torch.manual_seed(1)
    assert drawn(sampler) == drawn(sampler, torch.Generator().manual_seed(1))


def test_sampling_draws_distinct_edges_with_equal_chances():
    g = random_graph(0, nodes=30, density=0.4)
    sampler = NeighbourSampler(replace(g, edge_type=torch.arange(g.num_edges)), 5)  # So that each edge is known.
    degree = torch.bincount(g.edge_index[1])
    draws = [sampler.sample(torch.arange(30), hops=1).edge_type for _ in range(1500)]
    assert all(len(edges.unique()) == len(edges) == degree.clamp(max=5).sum() for edges in draws[:20])
    torch.testing.assert_close(
        torch.bincount(torch.cat(draws)) / 1500, (5 / degree[g.edge_index[1]]).clamp(max=1), atol=0.06, rtol=0
    )


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (GCN, {}),
        (GCN, {"skip": "concat"}),
        (GIN, {"skip": "residual"}),
        (SAGE, {"aggregation": "max"}),
        (GAT, {}),
        (APPNP, {}),
    ],
)
def test_with_room_for_every_neighbour_a_sample_gives_the_exact_rows(model, options):
    g = random_graph(1, nodes=80, weighted=model is not GAT, density=0.03)
    seeds = torch.tensor([7, 3, 50])
    encoder = model(in_channels=5, out_channels=3, layers=3, **options).eval()
    sample = NeighbourSampler(g, 99).sample(seeds, 3)
    torch.testing.assert_close(encoder(sample).output[:3], encoder(g).output[seeds], atol=1e-5, rtol=1e-4)


def test_a_sampled_sum_is_unbiased():
    g = random_graph(2, nodes=40, density=0.5)
    seeds = torch.arange(4)
    sampler = NeighbourSampler(g, 4)
    samples = (sampler.sample(seeds, 1) for _ in range(1000))
    mean = torch.stack([(propagation(sample, True, "symmetric") @ sample.x)[:4] for sample in samples]).mean(0)
    torch.testing.assert_close(mean, (propagation(g, True, "symmetric") @ g.x)[:4], atol=0.05, rtol=0)
