"""Further arrays of a record reach the encoder, each row with its own node or edge."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Labels, Links, Network, numbered
from gnnrun.data.splits.random import Random
from gnnrun.graphs.builders.builder import Given
from gnnrun.models.encoders.convolution.gcn import GCN
from gnnrun.tasks.edge import EdgeTask
from gnnrun.tasks.graph import GraphTask
from gnnrun.tasks.inputs import Inputs, Sampling
from gnnrun.tasks.links.link import LinkTask
from gnnrun.tasks.node import NodeTask
from gnnrun.tasks.unlabelled.contrast import ContrastTask

NUM_RINGS = 12
RING_SIZE = 6
SAMPLING = Sampling(fanout=1, batch_size=8)


def rings():
    """A node's `number` is also its only feature, and a link's `ends` are the numbers of its nodes."""
    nodes = np.arange(NUM_RINGS * RING_SIZE)
    index = np.sort([nodes, np.roll(nodes.reshape(NUM_RINGS, -1), 1, axis=1).ravel()], axis=0)
    return Network(
        ids=numbered(len(nodes)),
        features=ArrayFeatures(nodes[:, None].astype(float), scaling="none"),
        labels=Labels.of(nodes % 2),
        links=Links(index, labels=Labels.of(nodes % 2), attributes={"ends": index.T.copy()}),
        attributes={"number": nodes},
    )


def each_ring_a_graph():
    return Collection(
        ids=numbered(NUM_RINGS),
        network=replace(rings(), labels=None),
        sizes=np.full(NUM_RINGS, RING_SIZE),
        labels=Labels.of(np.arange(NUM_RINGS) % 2),
    )


class Checking(GCN):
    """Checks every graph that it is given, and notes its size."""

    def __init__(self, **options):
        super().__init__(**options)
        self.sizes = []

    def forward(self, graph):
        self.check(graph)
        return super().forward(graph)

    def mean_output(self, graph):
        self.check(graph)
        return super().mean_output(graph)

    def check(self, graph):
        number = graph.node_attributes["number"]
        assert not graph.x.any() or torch.equal(number.float(), graph.x[:, 0])  # A view may mask the feature.
        assert torch.equal(graph.edge_attributes["ends"], number[graph.edge_index].T.sort(1).values)
        self.sizes.append(graph.num_nodes)


@pytest.mark.parametrize(
    ("task_class", "record", "changes", "trains_on_all"),
    [
        pytest.param(NodeTask, rings, {}, True, id="node"),
        pytest.param(NodeTask, rings, {"split": Random(seed=0, inductive=True)}, False, id="inductive"),
        pytest.param(NodeTask, rings, {"sampling": SAMPLING}, False, id="sampled nodes"),
        pytest.param(LinkTask, rings, {}, True, id="link"),
        pytest.param(LinkTask, rings, {"sampling": SAMPLING}, False, id="sampled links"),
        pytest.param(EdgeTask, rings, {}, True, id="edge"),
        pytest.param(ContrastTask, rings, {}, True, id="views"),
        pytest.param(GraphTask, each_ring_a_graph, {}, False, id="batches"),
    ],
)
def test_attributes_reach_the_encoder(task_class, record, changes, trains_on_all):
    inputs = Inputs(record=record(), builder=Given(), split=Random(seed=0), device=torch.device("cpu"), width=4, seed=0)
    task = task_class(replace(inputs, **changes))
    encoder = Checking(in_channels=1, out_channels=task.predictor.out_channels)
    for batch in task.batches(torch.default_generator):
        task.loss(encoder, batch)
    assert (min(encoder.sizes) == NUM_RINGS * RING_SIZE) == trains_on_all
    with torch.no_grad():
        task.validate(encoder.eval())
        task.predict(encoder)
