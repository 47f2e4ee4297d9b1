import math
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import graph
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist

from gnnrun.probes import mad as mad_module
from gnnrun.probes.depth.geometry import Geometry
from gnnrun.probes.mad import MadCurve, mad
from gnnrun.tasks.task import Validation


def test_mad_by_hand():
    assert mad(torch.tensor([[1.0, 0], [0, 1], [1, 1]])).value == pytest.approx((2**0.5 + 2 * (2 - 2**0.5) ** 0.5) / 3)


def test_collapsed_rows_give_zero_and_tiny_ones_do_not():
    row = torch.randn(1, 16)
    assert mad(row * torch.rand(2708, 1).add(0.5)).value < 1e-6
    assert mad(torch.eye(2) * 1e-30).value == pytest.approx(2**0.5)


@given(st.integers(2, 700), st.integers(1, 9))
def test_mad_equals_scipys(count, width):
    z = np.random.default_rng(count).standard_normal((count, width))
    assert mad(torch.from_numpy(z)).value == pytest.approx(
        pdist(z / np.linalg.norm(z, axis=1, keepdims=True)).mean(), abs=1e-6
    )


def test_above_the_limit_it_is_an_estimate_with_an_honest_error(monkeypatch):
    z = torch.randn(10_001, 4).relu()
    estimate = mad(z)
    monkeypatch.setattr(mad_module, "EXACT_UP_TO", 20_000)
    exact = mad(z)
    assert exact.standard_error == 0 < estimate.standard_error < 0.002
    assert abs(estimate.value - exact.value) < 4 * estimate.standard_error


def test_in_a_batch_only_pairs_within_a_graph_count():
    z = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, -1], [5, 5]])
    assert mad(z, torch.tensor([0, 0, 1, 1, 2])).value == pytest.approx(1)


def test_half_zero_rows_look_healthy_but_are_counted():
    found = Geometry(graph([0] * 100, [(0, 1)])).measure(torch.cat([torch.zeros(50, 3), torch.ones(50, 3)]))
    assert (found.mad, found.zero_rows, found.effective_rank) == pytest.approx((2500 / 4950, 0.5, 1), abs=1e-5)


def test_depth_measures_against_dense_formulas():
    ring = nx.cycle_graph(30)
    z = np.random.default_rng(0).standard_normal((30, 20))
    found = Geometry(graph([0] * 30, list(ring.edges))).measure(torch.from_numpy(z))
    cosine = cdist(z, z, "cosine")
    hops = nx.floyd_warshall_numpy(ring)
    laplacian = np.eye(30) - (nx.to_numpy_array(ring) + np.eye(30)) / 3
    shares = np.linalg.svd(z)[1] / np.linalg.svd(z)[1].sum()
    expected = {
        "cosine_mad": pdist(z, "cosine").mean(),
        "madgap": cosine[hops >= 8].mean() - cosine[(hops > 0) & (hops <= 3)].mean(),
        "dirichlet_energy": np.trace(z.T @ laplacian @ z) / np.square(z).sum(),
        "effective_rank": np.exp(-(shares * np.log(shares)).sum()),
        "activation_norm": np.linalg.norm(z, axis=1).mean(),
    }
    assert {name: getattr(found, name) for name in expected} == pytest.approx(expected, abs=1e-5)


def test_embeddings_that_overflowed_have_an_infinite_norm_and_no_other_measure():
    found = Geometry(graph([0] * 2, [(0, 1)])).measure(torch.tensor([[math.inf], [1.0]]))
    assert found.activation_norm == math.inf
    assert math.isnan(found.mad) and math.isnan(found.zero_rows)


@pytest.mark.parametrize(("batch", "expected"), [([0, 0, 1, 1, 2], 1.0), ([0, 1, 2, 3, 4], math.nan)])
def test_the_curve_of_a_batch_pairs_nodes_within_their_graphs(batch, expected):
    """The first pair points one way, and the second in opposite ways: the distances are 0 and 2."""
    z = torch.tensor([[1.0, 0], [1, 0], [0, 1], [0, -1], [5, 5]])
    batched = replace(graph([0] * 5, [(0, 1)]), batch=torch.tensor(batch))
    assert MadCurve()(Validation({}, z, batched))["mad"] == pytest.approx(expected, nan_ok=True)
