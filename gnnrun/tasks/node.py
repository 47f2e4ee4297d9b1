"""Predicting a class or a number for each node of one network."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS, Network, Parts
from gnnrun.data.splits import Items
from gnnrun.errors import InputError
from gnnrun.graphs.statistics import describe_homophily
from gnnrun.models.encoder import Encoder
from gnnrun.models.remedies import BatchNorm
from gnnrun.tasks.classification import Classify
from gnnrun.tasks.items import find_item, hashed
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.network_task import NetworkTask
from gnnrun.tasks.objectives import ClassWeights, Metric
from gnnrun.tasks.supervision import choose_objective
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Subject, Validation, in_file_order


class View(NamedTuple):
    """The graph that scores a part, where the part's nodes are in it, and their targets."""

    graph: Graph
    nodes: Tensor
    targets: Tensor


class NodeTask(NetworkTask):
    """For classes the encoder's last layer is the output. Numbers get a linear head, since MAD means nothing on one
    column, and so does a pre-trained encoder.

    An inductive split trains on the graph without validation and test nodes, and validates without test nodes.
    """

    samples_neighbours = True

    def __init__(self, inputs: Inputs, *, metric: Metric = "auto", class_weights: ClassWeights = "none") -> None:
        super().__init__(inputs)
        network = self.network
        self.visible: dict[str, np.ndarray] = {}
        if inputs.split is not None:
            if network.labels is None:
                raise InputError(
                    "task=node needs labels. For your own files, name the column with dataset.label=COLUMN."
                )
            self.parts = inputs.split(Items.labelled(network.labels, network.splits))
            self.visible = visible_nodes(network, self.parts) if inputs.split.inductive else {}
            self.fit_features(self.parts.train, self.visible.get("train"))
        self.objective = choose_objective(self, network.labels, metric, class_weights)
        self.score, self.shown = self.objective.score, self.objective.shown
        self.uses_width = inputs.pretrained or not isinstance(self.objective, Classify)
        self.out_channels = inputs.width if self.uses_width else self.objective.width
        self.head: nn.Module = nn.Linear(inputs.width, self.objective.width) if self.uses_width else nn.Identity()
        if inputs.pretrained:  # Nothing in pre-training sets the scale of the rows.
            self.head = nn.Sequential(BatchNorm(inputs.width, momentum=0.5, affine=False), self.head)
        self.graph = self.graphs.build().to(inputs.device)
        self.notes += self.graphs.notes()
        if inputs.split is not None:
            self.views = {part: self._view(self.parts[part], self.visible.get(part)) for part in PARTS}

    def batches(self) -> Iterable[Any]:
        return self.batches_of(len(self.parts.train))

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        graph, nodes, targets = self.views["train"]
        return self.objective.loss(self.head(self.rows_at(encoder, graph, nodes[batch])), targets[batch])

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

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        views = {part: self.views[part] for part in parts}
        outputs = {graph: self.head(encoder(graph).output) for graph in {view.graph for view in views.values()}}
        metrics: Metrics = {}
        for part, (graph, nodes, _) in views.items():
            metrics |= self.objective.scores(part, outputs[graph][nodes], self.parts[part])
        return metrics

    def baselines(self) -> Metrics:
        return self.objective.baseline(self.parts.test)

    def predict(self, encoder: Encoder) -> Predictions:
        output, layers = encoder(self.graph)
        split = "" if self.inputs.split is None else self.parts.names(len(self.network))
        table = pd.DataFrame({"id": self.network.ids, "split": split} | self.objective.columns(self.head(output)))
        # Class scores are already in the table, so the embedding is the last layer that is not them.
        scores_last = layers[-1] is output and len(layers) > 1 and not self.uses_width
        return in_file_order(
            self.network.file_order, Predictions(table, self.network.ids, layers[-2 if scores_last else -1])
        )

    def describe(self) -> dict[str, str]:
        facts, labels = super().describe() | self.objective.describe(), self.network.labels
        return facts | (describe_homophily(self.graph, labels.values) if labels and labels.classes else {})

    def warnings(self) -> list[str]:
        assert self.network.labels is not None
        rows = np.concatenate([self.parts.train, self.parts.val])
        copies = copied_labels(self.graph.x, self.graphs.feature_names, self.network.labels, rows)
        return copies + self.objective.warnings(self.parts)

    def skill(self, part: str, score: float) -> float:
        return self.objective.skill(score, self.parts[part])

    def subject(self, item: str, encoder: Encoder) -> Subject:
        return self.around(
            [find_item(self.network.ids, item)], encoder, lambda rows: self.head(rows)[0], self.objective.outcome
        )

    def seen(self) -> dict[str, np.ndarray]:
        labelled = np.concatenate([self.parts.train, self.parts.val])
        return {"labels": hashed(self.network.ids[labelled]), "edges": self.link_hashes(self._inside("train"))}

    def held_out(self) -> dict[str, np.ndarray]:
        return {"labels": hashed(self.network.ids[self.parts.test]), "edges": self.link_hashes(~self._inside("train"))}

    def _inside(self, part: str) -> np.ndarray:
        """Which links a part's graph has."""
        index = np.empty((2, 0)) if self.network.links is None else self.network.links.index
        return (
            np.isin(index[0], self.visible[part]) & np.isin(index[1], self.visible[part])
            if self.visible
            else np.ones(index.shape[1], dtype=bool)
        )

    def _view(self, rows: np.ndarray, visible: np.ndarray | None) -> View:
        device = self.inputs.device
        graph = self.graph if visible is None else self.graphs.build(visible).to(device)
        nodes = rows if visible is None else np.searchsorted(visible, rows)
        return View(graph, torch.from_numpy(nodes).to(device), self.objective.targets(rows))


def visible_nodes(network: Network, parts: Parts) -> dict[str, np.ndarray]:
    """The nodes that training and validation may see under an inductive split."""
    before_test = np.setdiff1d(np.arange(len(network)), parts.test)
    return {"train": np.setdiff1d(before_test, parts.val), "val": before_test}
