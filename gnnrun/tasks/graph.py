"""Predicting classes or numbers for whole graphs."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.sensors import Scans
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.windows import Cut, Windows
from gnnrun.models.encoder import Encoder
from gnnrun.models.readout.coarsening import make_pooling
from gnnrun.models.readout.pooling import Pooled, pool
from gnnrun.options import Count, Pooling, Rate, Share
from gnnrun.tasks.items import spread_sample
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.objectives.choice import choose_objective, no_labels
from gnnrun.tasks.objectives.classification import Classify
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, Objective, PositiveClass
from gnnrun.tasks.sample_task import SampleTask
from gnnrun.tasks.task import Inputs


class PooledTask(SampleTask):
    """The readout is a pooling and an MLP. Training leaves out each node with chance `drop_nodes`, but keeps one a
    graph."""

    def __init__(
        self,
        inputs: Inputs,
        cut: Cut,
        *,
        pooling: Pooling = "mean",
        levels: Count = 2,
        ratio: Share = 0.5,
        clusters: Count = 8,
        head_dropout: Rate = 0.0,
        drop_nodes: Rate = 0.0,
        **samples: Any,
    ) -> None:
        super().__init__(inputs, cut, **samples)
        if inputs.split is not None and self.samples.labels is None:
            raise no_labels(inputs.record)
        self.drop_nodes, self.averages = drop_nodes, pooling == "mean"
        if drop_nodes:
            self.example = replace(self.example, members=self.example.members._replace(share_edges=False))
        self.use(self.make_objective())
        self.pooling = make_pooling(pooling, inputs.width, levels, ratio, clusters)
        self.reads_edges = pooling in ("topk", "sag", "edge", "diff")
        pooled: int = self.pooling.width  # type: ignore[assignment]
        self.head = nn.Sequential(
            nn.Linear(pooled, inputs.width),
            nn.ReLU(),
            nn.Dropout(head_dropout),
            nn.Linear(inputs.width, self.objective.width),
        )
        for option, users in (("levels", ("topk", "sag", "edge")), ("ratio", ("topk", "sag")), ("clusters", ("diff",))):
            if pooling not in users:
                self.idle[f"task.{option}"] = f"it is for pooling={','.join(users)}"

    def make_objective(self) -> Objective:
        raise NotImplementedError

    def training_graph(self, rows: np.ndarray) -> Graph:
        graph = super().training_graph(rows)
        if not self.drop_nodes:
            return graph
        luck = torch.rand(graph.num_nodes, 1, device=graph.x.device)
        kept = (luck >= self.drop_nodes) | (luck == pool(luck, graph, "max")[graph.batch])
        return replace(graph.keep_nodes(kept.nonzero()[:, 0]), members=graph.members._replace(share_edges=False))

    def read_out(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Pooled]:
        pooled = self.pooling(rows, graph)
        return self.head(pooled.rows), pooled

    def encode_and_read_out(self, encoder: Encoder, graph: Graph) -> tuple[Tensor, Pooled]:
        if not self.averages:
            return super().encode_and_read_out(encoder, graph)
        means = encoder.mean_output(graph)
        return self.head(means), Pooled(means)


class GraphTask(PooledTask):
    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        class_weights: ClassWeights = "none",
        positive: PositiveClass = None,
        **pooled: Any,
    ) -> None:
        self.asked: tuple[Metric, ClassWeights, PositiveClass] = metric, class_weights, positive
        if isinstance(inputs.record, Scans):
            raise InputError("WiFi scans take task=locate.")
        super().__init__(inputs, Cut(), **pooled)
        if isinstance(self.objective, Classify):
            self.plots = ("confusion",)
        else:
            self.plots = ("series",) if isinstance(self.samples, Windows) else ("scatter",)

    def make_objective(self) -> Objective:
        return choose_objective(self, self.samples.labels, *self.asked)

    def warnings(self) -> list[str]:
        assert self.samples.labels is not None
        rows = spread_sample(self.parts.train, 1000)
        graph = self.samples.batch(rows)
        assert graph.batch is not None
        by_node = self.samples.labels.take(rows[graph.batch.numpy()])
        copies = copied_labels(graph.x, self.samples.feature_names, by_node, np.arange(graph.num_nodes))
        return super().warnings() + copies + self.objective.warnings(self.parts)
