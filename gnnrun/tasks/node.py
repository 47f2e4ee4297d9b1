"""Predicting a class or a number for each node of one network."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS, Network
from gnnrun.data.splits import Items
from gnnrun.errors import InputError
from gnnrun.graphs.network import NetworkGraphs
from gnnrun.graphs.statistics import describe_graph, describe_homophily
from gnnrun.models.encoder import Encoder
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.objectives import ClassWeights, Metric, Regress, fit_objective, make_objective
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Task, Validation, wrong_record


class View(NamedTuple):
    """The graph that scores a part, where the part's nodes are in it, and their targets."""

    graph: Graph
    nodes: Tensor
    targets: Tensor


class NodeTask(Task):
    """For classes the encoder's last layer is the output. A number gets a linear head, since MAD means nothing on
    one column.

    An inductive split trains on the graph without validation and test nodes, and validates without test nodes.
    """

    node_level = True

    def __init__(self, inputs: Inputs, *, metric: Metric = "auto", class_weights: ClassWeights = "none") -> None:
        super().__init__(inputs)
        if not isinstance(network := inputs.record, Network):
            raise wrong_record("node", network, "Leave task out to get the data set's own.")
        self.network = network
        graphs = NetworkGraphs(network, inputs.builder, self.fitted.get("features"))
        visible: dict[str, np.ndarray] = {}
        if inputs.split is not None:
            if network.labels is None:
                raise InputError(
                    "task=node needs labels. For your own files, name the column with dataset.label=COLUMN."
                )
            self.parts = inputs.split(Items.labelled(network.labels, network.splits))
            if inputs.split.inductive:
                visible["val"] = np.setdiff1d(np.arange(len(network)), self.parts.test)
                visible["train"] = np.setdiff1d(visible["val"], self.parts.val)
            if not self.fitted:
                graphs.fit(self.parts.train, visible.get("train"))
                objective = fit_objective(network.labels, self.parts, metric, class_weights)
                self.fitted = {"features": graphs.fitted, "objective": objective}
        self.objective = make_objective(network.labels, self.fitted["objective"], inputs.device)
        self.score, self.shown = self.objective.score, self.objective.shown
        self.uses_width = isinstance(self.objective, Regress)
        self.out_channels = inputs.width if self.uses_width else self.objective.width
        self.head = nn.Linear(inputs.width, self.objective.width) if self.uses_width else nn.Identity()
        self.graph = graphs.build().to(inputs.device)
        self.notes += graphs.notes()
        if inputs.split is not None:
            self.views = {part: self._view(graphs, self.parts[part], visible.get(part)) for part in PARTS}

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        graph, nodes, targets = self.views["train"]
        return self.objective.loss(self.head(encoder(graph).output.index_select(0, nodes)), targets)

    def validate(self, encoder: Encoder) -> Validation:
        train, val = self.views["train"], self.views["val"]
        encoding = encoder(val.graph)
        seen_in_training = encoding if train.graph is val.graph else encoder(train.graph)
        output = self.head(encoding.output.index_select(0, val.nodes))
        fit = self.head(seen_in_training.output.index_select(0, train.nodes))
        metrics = {"val/loss": self.objective.loss(output, val.targets).item()}
        metrics |= self.objective.scores("train", fit, self.parts.train, every=False)
        metrics |= self.objective.scores("val", output, self.parts.val, every=False)
        return Validation(metrics, encoding.layers[-1], val.graph)

    def evaluate(self, encoder: Encoder) -> Metrics:
        outputs = {graph: self.head(encoder(graph).output) for graph in {view.graph for view in self.views.values()}}
        metrics = self.objective.baseline(self.parts.test)
        for part, (graph, nodes, _) in self.views.items():
            metrics |= self.objective.scores(part, outputs[graph][nodes], self.parts[part])
        return metrics

    def predict(self, encoder: Encoder) -> Predictions:
        output, layers = encoder(self.graph)
        split = "" if self.inputs.split is None else self.parts.names(len(self.network))
        table = pd.DataFrame({"id": self.network.ids, "split": split} | self.objective.columns(self.head(output)))
        # Class scores are already in the table, so the embedding is the last layer that is not them.
        scores_last = layers[-1] is output and len(layers) > 1 and not self.uses_width
        return in_file_order(self.network, table, layers[-2 if scores_last else -1])

    def describe(self) -> dict[str, str]:
        facts, labels = describe_graph(self.graph) | self.objective.describe(), self.network.labels
        if labels is not None and labels.classes is not None:
            facts |= describe_homophily(self.graph, labels.values)
        return facts | super().describe()

    def warnings(self) -> list[str]:
        assert self.network.labels is not None
        rows, names = np.concatenate([self.parts.train, self.parts.val]), self.fitted["features"]["names"]
        return copied_labels(self.graph.x, names, self.network.labels, rows) + self.objective.warnings(self.parts)

    def skill(self, part: str, score: float) -> float:
        return self.objective.skill(score, self.parts[part])

    def _view(self, graphs: NetworkGraphs, rows: np.ndarray, visible: np.ndarray | None) -> View:
        device = self.inputs.device
        graph = self.graph if visible is None else graphs.build(visible).to(device)
        nodes = rows if visible is None else np.searchsorted(visible, rows)
        return View(graph, torch.from_numpy(nodes).to(device), self.objective.targets(rows))


def in_file_order(network: Network, table: pd.DataFrame, embeddings: Tensor) -> Predictions:
    order = slice(None) if network.file_order is None else network.file_order
    return Predictions(table.iloc[order], network.ids[order], embeddings.cpu()[order])
