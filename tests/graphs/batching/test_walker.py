"""node2vec's random walks."""

import numpy as np
import pytest
import torch
from helpers import graph

from gnnrun.graphs.batching.walker import Walker


def test_second_order_walks_have_node2vecs_probabilities():
    walks = Walker(graph([0] * 5, [(0, 1), (1, 2), (0, 2), (1, 3)])).walks(
        torch.zeros(20_000, dtype=torch.long), 3, 0.5, 4
    )
    after = walks[walks[:, 1] == 1, 2]
    assert (torch.bincount(after) / len(after)).tolist() == pytest.approx(np.array([2, 0, 1, 0.25]) / 3.25, abs=0.02)
