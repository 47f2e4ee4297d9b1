"""A large graph takes leaner paths. Here a small one is called large, and must give what it gives on the usual ones."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import random_graph, text_table
from hypothesis import given
from hypothesis import strategies as st

from gnnrun.data import large
from gnnrun.data.arrays import merge_links
from gnnrun.data.many_links import merge_many_links
from gnnrun.data.records import Links
from gnnrun.graphs.edges import graph_of
from gnnrun.models.large_operator import LargeOperator
from gnnrun.models.operator import propagation
from gnnrun.probes.depth.geometry import Geometry

NUM_NODES = 150


def call_everything_large(patch):
    patch.setattr(large, "MOST_USUAL_EDGES", 10)
    patch.setattr(large, "CELLS_IN_A_STRETCH", 97)
    patch.setattr(large, "FEWEST_MAPPED_BYTES", 0)


@pytest.fixture
def arrays():
    """With repeats, self-loops, blanks and a node without edges, as an .npz file and as a folder."""
    rng = np.random.default_rng(0)
    y = np.arange(NUM_NODES) % 3
    x = (rng.standard_normal((NUM_NODES, 6)) + y[:, None]).astype(np.float32)
    x[3, 2] = np.nan
    named = {"x": x, "y": y, "edge_index": rng.integers(NUM_NODES - 1, size=(2, 900), dtype=np.int32)}
    np.savez("graph.npz", **named)
    Path("graph").mkdir()
    for name, values in named.items():
        np.save(f"graph/{name}.npy", values)


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), min_size=1, max_size=200), st.booleans())
def test_many_links_are_merged_as_few_are(pairs, directed):
    index = np.array(pairs).T
    x = torch.zeros(12, 1)
    expected, _, _ = merge_links(Links(index, directed), 12)
    with pytest.MonkeyPatch.context() as patch:
        call_everything_large(patch)
        links = merge_many_links(index, 12, directed)
    assert np.array_equal(links.index, expected.index)
    assert torch.equal(graph_of(x, links).edge_index, graph_of(x, expected).edge_index)


@pytest.mark.parametrize("normalization", ["none", "mean", "symmetric"])
@pytest.mark.parametrize("self_loops", [False, True])
def test_the_large_operator_is_the_usual_one(monkeypatch, self_loops, normalization):
    usual = propagation(random_graph(1, nodes=40), self_loops, normalization, loop_weight=2)
    call_everything_large(monkeypatch)
    lean = propagation(random_graph(1, nodes=40), self_loops, normalization, loop_weight=2)
    assert isinstance(lean, LargeOperator)
    x = torch.randn(40, 7)
    torch.testing.assert_close(lean @ x, usual @ x)
    torch.testing.assert_close(lean.scaled(0.3) @ x, 0.3 * (usual @ x))
    assert lean.num_entries == usual.num_entries
    x.requires_grad_()
    torch.testing.assert_close(*(torch.autograd.grad((each @ x).square().sum(), x) for each in (lean, usual)))


def test_the_energy_of_a_sample_of_edges_is_near_that_of_all(monkeypatch):
    links, _, _ = merge_links(Links(np.random.default_rng(0).integers(60, size=(2, 300)), False), 60)
    graph = graph_of(torch.randn(60, 4), links.take(links.index[0] != links.index[1]))
    exact = Geometry(graph).measure(graph.x)
    call_everything_large(monkeypatch)
    sampled = Geometry(graph).measure(graph.x)
    assert sampled.dirichlet_energy == pytest.approx(exact.dirichlet_energy, rel=0.01)
    assert sampled.madgap == pytest.approx(exact.madgap, nan_ok=True)


@pytest.mark.parametrize(
    "options",
    [
        "model=sage trainer=sampled trainer.fanout=3",
        "model=gcn trainer=sampled dataset.directed=true dataset.scaling=rows",
        "model=gat trainer=sampled",
        "model=appnp task.compute=all",
        "task=link trainer=sampled",
    ],
)
def test_a_folder_that_is_large_gives_the_results_of_a_small_file(gnnrun, arrays, without_plots, monkeypatch, options):
    line = f"dataset=npz epochs=3 {options}"
    usual = gnnrun(f"{line} dataset.path=graph.npz")
    saved = {path: path.read_bytes() for path in Path("graph").iterdir()}
    call_everything_large(monkeypatch)
    lean = gnnrun(f"{line} dataset.path=graph")
    curves = [pd.read_csv(outcome.run / "history.csv")[["train/loss", "val/loss"]] for outcome in (lean, usual)]
    pd.testing.assert_frame_equal(*curves, rtol=1e-4)
    gnnrun("predict", lean.run, "--out", "again.csv")
    assert len(text_table("again.csv"))
    assert {path: path.read_bytes() for path in saved} == saved


def test_a_damaged_file_in_a_folder_is_named(gnnrun, arrays):
    Path("graph/x.npy").write_bytes(Path("graph/x.npy").read_bytes()[:200])
    assert "x.npy" in gnnrun("dataset=npz dataset.path=graph", status=2).err


@pytest.mark.parametrize("directed", [False, True])
def test_check_describes_a_large_graph_as_a_small_one(gnnrun, monkeypatch, directed):
    """With few edges there are many components, which the stretches join bit by bit."""
    edge_index = np.random.default_rng(0).integers(400, size=(2, 300))
    np.savez("sparse.npz", x=np.random.default_rng(1).random((400, 2)), y=np.arange(400) % 2, edge_index=edge_index)
    graph = nx.empty_graph(400)
    graph.add_edges_from(edge_index.T.tolist())
    sizes = [len(component) for component in nx.connected_components(graph)]
    call_everything_large(monkeypatch)
    out = " ".join(gnnrun(f"check dataset=npz dataset.path=sparse.npz dataset.directed={directed}").out.split())
    assert f"components {len(sizes)}; the largest has {max(sizes)} nodes" in out
    assert f"isolated nodes {sizes.count(1)} " in out


@pytest.mark.parametrize("limit", [1000, 1500], ids=["as listed", "with the mirrors"])
def test_a_graph_past_the_limit_is_refused(gnnrun, arrays, monkeypatch, limit):
    monkeypatch.setattr(large, "MOST_NODES_AND_EDGES", limit)
    outcome = gnnrun("dataset=npz dataset.path=graph", status=2)
    assert f"the limit is {limit:,} for both together" in " ".join(outcome.err.split())
    assert not outcome.runs
