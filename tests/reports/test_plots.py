"""Plots are drawn from plain arrays and from the files of a run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TINY

from gnnrun.reports.plots.figures import figure
from gnnrun.reports.plots.graphs import draw_graph
from gnnrun.reports.plots.node_names import write_names
from gnnrun.store.built_graph import BuiltGraph


@pytest.mark.parametrize("positions", [None, np.array([[0.0], [1.0], [3.0]])], ids=["laid out", "on a line"])
def test_a_graph_is_saved_by_the_names_of_its_nodes(positions):
    edge_index = np.array([[0, 2], [1, 1]])
    edge_weight = np.array([0.5, -2.0])
    BuiltGraph(edge_index, edge_weight, ["a", "b", "c"], positions).save(Path())
    draw_graph(Path("graph.png"), "", BuiltGraph.load(Path()))
    assert pd.read_csv("graph.csv").to_numpy().tolist() == [["a", "b", 0.5], ["c", "b", -2.0]]
    assert Path("graph.png").read_bytes().startswith(b"\x89PNG")


def test_a_graph_without_edges_is_drawn():
    no_edges = np.empty((2, 0), dtype=int)
    BuiltGraph(no_edges, np.ones(0), ["a", "b"]).save(Path())
    draw_graph(Path("graph.png"), "", BuiltGraph.load(Path()))
    assert pd.read_csv("graph.csv").empty
    assert Path("graph.png").exists()


def test_a_filter_is_reported_though_its_spectrum_is_lost(gnnrun):
    run = gnnrun(f"{TINY} model=filter epochs=1").run
    assert (run / "response.png").exists()
    (run / "spectrum.csv").unlink()
    assert "Report:" in gnnrun(f"report {run}").out


def test_the_names_of_close_nodes_do_not_overlap():
    positions = np.array([[0, 0], [0.5, 0.5], [0.56, 0.5], [1, 1]])
    with figure(Path("names.png"), "") as (axes,):
        axes.scatter(*positions.T)
        write_names(axes, [f"orders:{number} (2024-01-01)" for number in range(4)], positions)
    boxes = [label.get_window_extent() for label in axes.texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1, 1, 1, 1]
