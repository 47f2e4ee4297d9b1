"""Super-nodes, `pooling=sensors`, and the learned similarity of sensors."""

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, refusal, write

from gnnrun.data.graph import IS_SUPER_NODE

LEARNED = "graph=behaviour graph.similarity=learned graph.k=2 model=gatv2 hidden=8"


def doors():
    """Every window of four events is door, lamp, door, tap, at 0, 10, 30 and 60 seconds."""
    time = (100 * np.arange(50)[:, None] + [0, 10, 30, 60]).ravel()
    activity = np.tile(np.repeat(["in", "out"], 4), 25)
    write("events.csv", time=time, sensor=["door", "lamp", "door", "tap"] * 50, value="ON", activity=activity)
    return "dataset=events dataset.path=events.csv dataset.window=4 dataset.stride=4"


def test_each_event_feeds_the_super_node_of_its_sensor_in_its_own_window():
    samples = assemble(doors()).task.data
    graph = samples.batch(np.array([0, 1]))
    assert samples.node_names(0)[4:] == ["lamp", "door", "tap"]
    assert graph.batch.tolist() == [0] * 7 + [1] * 7
    chain = {(0, 1): 10, (1, 2): 20, (2, 3): 30, (0, 2): 30}
    feeding = {(0, 5): 30, (1, 4): 0, (2, 5): 0, (3, 6): 0}
    expected = {(a + first, b + first): wait for (a, b), wait in (chain | feeding).items() for first in (0, 7)}
    waits = torch.expm1(4 * graph.edge_attr[:, 0]).round().tolist()
    assert dict(zip(map(tuple, graph.edge_index.T.tolist()), waits, strict=True)) == expected
    assert graph.x[:7, samples.feature_names.index("share of events")].tolist() == [0, 0, 0, 0, 0.25, 0.5, 0.25]


@pytest.mark.parametrize(("super_nodes", "door_lamp_tap"), [(True, [5, 4, 6]), (False, [0 + 2, 1, 3])])
def test_pooling_by_sensor_reads_super_nodes_or_else_sums(super_nodes, door_lamp_tap):
    task = assemble(f"{doors()} graph.super_nodes={super_nodes} pooling=sensors hidden=1").task
    graph = task.data.batch(np.array([0]))
    assert (IS_SUPER_NODE in graph.node_attributes) == super_nodes
    pooling = task.head.pooling
    pooled = pooling(torch.arange(graph.num_nodes).float()[:, None], graph).rows
    torch.testing.assert_close(pooled, pooling.linear(torch.tensor([[*door_lamp_tap, 0.0]])))


def test_a_sentence_names_events_and_no_super_node(gnnrun, without_plots):
    run = gnnrun(f"{doors()} pooling=sensors epochs=1 task.reference=none").run
    sentence = gnnrun(f"explain {run} --top 20 --steps 2 --item 60").out.partition("because of")[2]
    assert " ".join(sentence.split()).startswith(
        "door on at 0, then lamp on at 10, then door on at 30, then tap on at 60."
    )


def test_a_learned_similarity_joins_the_sensors_whose_trained_rows_are_most_alike(gnnrun, without_plots):
    line = f"{sample_files.events()} {LEARNED} epochs=3 task.reference=none"
    done = gnnrun(line)
    untrained = assemble(line).task
    rows = torch.load(done.run / "weights.pt")["task.head.sensor_inputs.0.rows"].numpy()[:-1]
    assert not np.allclose(rows, untrained.head.sensor_inputs[0].rows.detach()[:-1])
    names = untrained.data.node_names(0)[:-1]
    directions = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosine = pd.DataFrame(directions @ directions.T, names, names)
    expected = {
        (source, target): (1 + value) / 2
        for target in names
        for source, value in cosine[target].drop(target).nlargest(2).items()
    }
    edges = pd.read_csv(done.run / "graph.csv", index_col=["source", "target"])
    assert edges["weight"].to_dict() == pytest.approx(expected, abs=1e-5)

    gnnrun(f"predict {done.run} --out again.csv")
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), pd.read_csv(done.run / "predictions.csv"))


def test_options_that_could_not_work_are_refused(gnnrun):
    events = sample_files.events()
    assert "task.sensor_width" in refusal(f"{events} {LEARNED} task.sensor_width=0")
    assert "is for sensor data" in refusal(f"{sample_files.collection()} pooling=sensors")
    assert "reads no edges" in gnnrun(f"{events} graph=behaviour graph.similarity=learned model=mlp", status=2).err
    assert "windows of a series" in gnnrun(f"{events} task.window_features=statistics", status=2).err
