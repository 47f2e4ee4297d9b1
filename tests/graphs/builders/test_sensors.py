"""The graphs of recordings."""

from pathlib import Path

import numpy as np
import pytest
import sample_files
import torch
from helpers import assemble, text_table, trained


def test_a_spatiotemporal_graph_has_three_edge_types_in_the_right_places():
    samples = assemble(f"{sample_files.series()} graph=spatiotemporal graph.instants=4 graph.k=1 model=rgcn").task.data
    g = samples.batch(np.array([5]))
    instant, sensor = np.divmod(g.edge_index.numpy(), 3)
    instants_apart = np.abs(instant[0] - instant[1])
    is_same_sensor = sensor[0] == sensor[1]
    found = set(zip(g.edge_type.tolist(), instants_apart, is_same_sensor, strict=True))
    assert found == {(0, 0, False), (1, 1, True), (2, 1, False)}
    assert torch.equal(g.x[3 * 2 + 1, :4], samples.series.scaled[samples.windows.starts[5] + 4 :][:2, 1].flatten())


def test_markov_edges_are_transition_probabilities():
    single = assemble(sample_files.meter()).task.data.shared.single
    assert torch.zeros(8).index_add(0, single.edge_index[0], single.edge_weight).tolist() == pytest.approx([1] * 8)


def test_an_event_chain_joins_events_in_time_and_by_sensor():
    g = assemble(f"{sample_files.events()} graph.super_nodes=false").task.data.batch(np.array([9]))
    sensors = g.sensors.identity.tolist()
    repeats = {
        (first, sensors.index(sensors[first], first + 1))
        for first in range(6)
        if sensors[first] in sensors[first + 1 :]
    }
    assert set(map(tuple, g.edge_index.T.tolist())) == {(node, node + 1) for node in range(5)} | repeats


def test_check_draws_the_graph(gnnrun):
    gnnrun(f"check {sample_files.series()} graph=proximity graph.k=1")
    (folder,) = Path("outputs/checks").iterdir()
    assert (folder / "graph.png").exists()
    edges = text_table(folder / "graph.csv")[["source", "target"]].to_numpy()
    assert sorted(map(sorted, edges))[::2] == [["arm", "hip"], ["hip", "leg"]]


def test_the_similarity_of_one_sensor_is_no_graph_and_says_so():
    line = sample_files.meter(500).replace("graph=markov", "epochs=1")
    experiment, metrics = trained(f"{line} graph=similarity")
    assert any("as with graph=none" in note for note in experiment.notes)
    assert metrics == trained(f"{line} graph=none")[1]
