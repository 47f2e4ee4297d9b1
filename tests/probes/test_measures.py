import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from gnnrun.probes import mad as mad_module
from gnnrun.probes.depth import Geometry
from gnnrun.probes.mad import mad


def test_mad_by_hand():
    assert mad(torch.tensor([[1.0, 0], [0, 1], [1, 1]])).value == pytest.approx((2**0.5 + 2 * (2 - 2**0.5) ** 0.5) / 3)


def test_collapsed_rows_give_zero_and_tiny_ones_do_not():
    row = torch.randn(1, 16)
    assert mad(row * torch.rand(2708, 1).add(0.5)).value < 1e-6
    assert mad(torch.eye(2) * 1e-30).value == pytest.approx(2**0.5)


@given(st.integers(2, 700), st.integers(1, 9))
def test_mad_equals_scipys(count, width):
    rows = np.random.default_rng(count).standard_normal((count, width))
    assert mad(torch.from_numpy(rows)).value == pytest.approx(
        pdist(rows / np.linalg.norm(rows, axis=1, keepdims=True)).mean(), abs=1e-6
    )


def test_above_the_limit_it_is_an_estimate_with_an_honest_error(monkeypatch):
    rows = torch.randn(10_001, 4).relu()
    estimate = mad(rows)
    monkeypatch.setattr(mad_module, "EXACT_UP_TO", 20_000)
    exact = mad(rows)
    assert exact.standard_error == 0 < estimate.standard_error < 0.002
    assert abs(estimate.value - exact.value) < 4 * estimate.standard_error


def test_in_a_batch_only_pairs_within_a_graph_count():
    rows = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, -1], [5, 5]])
    assert mad(rows, torch.tensor([0, 0, 1, 1, 2])).value == pytest.approx(1)


def test_half_zero_rows_look_healthy_but_are_counted():
    found = Geometry(graph([0] * 100, [(0, 1)])).measure(torch.cat([torch.zeros(50, 3), torch.ones(50, 3)]))
    assert (found["mad"], found["zero_rows"], found["effective_rank"]) == pytest.approx((2500 / 4950, 0.5, 1), abs=1e-5)


def test_depth_measures_against_dense_formulas():
    ring, rows = nx.cycle_graph(30), np.random.default_rng(0).standard_normal((30, 20))
    found = Geometry(graph([0] * 30, list(ring.edges))).measure(torch.from_numpy(rows))
    cosine, hops = cdist(rows, rows, "cosine"), nx.floyd_warshall_numpy(ring)
    laplacian = np.eye(30) - (nx.to_numpy_array(ring) + np.eye(30)) / 3
    shares = np.linalg.svd(rows)[1] / np.linalg.svd(rows)[1].sum()
    expected = {
        "cosine_mad": pdist(rows, "cosine").mean(),
        "madgap": cosine[hops >= 8].mean() - cosine[(hops > 0) & (hops <= 3)].mean(),
        "dirichlet_energy": np.trace(rows.T @ laplacian @ rows) / np.square(rows).sum(),
        "effective_rank": np.exp(-(shares * np.log(shares)).sum()),
        "activation_norm": np.linalg.norm(rows, axis=1).mean(),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-5)
