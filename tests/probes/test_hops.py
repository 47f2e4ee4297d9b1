"""The search of many sources at once, against SciPy's shortest paths."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.probes.depth.geometry import reached_by_hops


@given(st.integers(1, 90), st.integers(0, 120), st.sampled_from([1, 8, 9, 33, 64]), st.integers(0, 99))
def test_the_nodes_within_each_number_of_hops(num_nodes, num_edges, num_sources, seed):
    rng = np.random.default_rng(seed)
    matrix = adjacency(rng.integers(num_nodes, size=(2, num_edges)), num_nodes)
    sources = rng.permutation(num_nodes)[:num_sources]
    targets = rng.permutation(num_nodes)
    hops = dijkstra(matrix, indices=sources, unweighted=True)[:, targets]
    expected = [hops <= most for most in range(8)]
    assert np.array_equal(reached_by_hops(matrix, sources, targets, 7), expected)
