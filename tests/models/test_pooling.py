"""From nodes to graphs."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import batch_of, graph
from hypothesis import given, settings
from hypothesis import strategies as st

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.messages.gin import GIN
from gnnrun.models.readout.choice import make_pooling
from gnnrun.models.readout.pooling import pool


@pytest.mark.parametrize(
    ("reduction", "expected"), [("sum", [4, -2]), ("mean", [2, -2]), ("max", [3, -2]), ("min", [1, -2])]
)
def test_flat_pooling_stays_within_each_graph(reduction, expected):
    g = replace(graph([1, 3, -2], []), batch=torch.tensor([0, 0, 1]), num_graphs=2)
    assert pool(g.x, g, reduction).flatten().tolist() == expected


@pytest.mark.parametrize("kind", ["sum", "mean", "max", "min", "attention", "topk", "sag", "edge", "diff"])
@settings(max_examples=8)
@given(seed=st.integers(0, 999), ties=st.booleans())
def test_pooling_ignores_numbering_and_the_rest_of_the_batch(kind, seed, ties):
    rng = np.random.default_rng(seed)
    sizes = np.array([7, 1, 9, 4])
    owner = np.arange(4).repeat(sizes)
    joined = np.triu(rng.random((21, 21)) < 0.4, 1) & (owner[:, None] == owner)
    x = torch.ones(21, 5) if ties else torch.from_numpy(rng.standard_normal((21, 5))).float()
    union = Graph(x, torch.from_numpy(np.stack((joined | joined.T).nonzero())))
    torch.manual_seed(0)
    encoder = GIN(in_channels=5, out_channels=6, feature_norm="layer" if ties else "pair").eval()
    pooling = make_pooling(kind, width=6, levels=2, ratio=0.5, clusters=3)

    def pooled(whole, members):
        batch = batch_of(whole, sizes, members)
        return pooling(encoder(batch).output, batch).rows

    together = pooled(union, [0, 1, 2, 3])
    renumbered = union.keep_nodes(torch.from_numpy(np.lexsort([rng.random(21), owner])))
    one_by_one = torch.cat([pooled(union, [member]) for member in range(4)])
    torch.testing.assert_close(pooled(renumbered, [0, 1, 2, 3]), together, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(one_by_one, together, atol=1e-4, rtol=1e-4)
