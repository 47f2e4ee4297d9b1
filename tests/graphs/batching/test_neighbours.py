"""Where a sampler's random numbers come from."""

import torch
from helpers import random_graph

from gnnrun.graphs.batching.neighbours import NeighbourSampler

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
