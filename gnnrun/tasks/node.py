"""Predicting a class or a number for each node of one network."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.label_copies import copies_among, refuse_types_that_copy
from gnnrun.data.records import PARTS, Network, Parts
from gnnrun.data.repeats import repeated_nodes
from gnnrun.data.splits.split import Items, Split
from gnnrun.graphs.statistics import describe_homophily
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.remedies import BatchNorm
from gnnrun.tasks.items import HELD_OUT_SKETCH, SEEN_SKETCH, find_item
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.network_task import NetworkTask
from gnnrun.tasks.objectives.choice import choose_objective, no_labels
from gnnrun.tasks.objectives.classification import Classify
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, PositiveClass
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

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        class_weights: ClassWeights = "none",
        positive: PositiveClass = None,
    ) -> None:
        super().__init__(inputs)
        network = self.network
        self.idle["dataset.edge_split"] = "task=node splits nodes"
        self.visible: dict[str, np.ndarray] = {}
        if inputs.split is not None:
            if network.labels is None:
                raise no_labels(network)
            self.parts = split_nodes(network, inputs.split)
            self.label_copies = node_label_copies(network, self.parts)
            self.visible = visible_nodes(network, self.parts) if inputs.split.inductive else {}
            self.fit_features(self.parts.train, self.visible.get("train"))
        self.graph = self.graphs.build().to(inputs.device)
        self.notes += self.graphs.notes()
        self.objective = choose_objective(self, network.labels, metric, class_weights, positive)
        self.score, self.shown = self.objective.score, self.objective.shown
        self.uses_width = inputs.pretrained or not isinstance(self.objective, Classify)
        self.out_channels = inputs.width if self.uses_width else self.objective.width
        self.head: nn.Module = nn.Linear(inputs.width, self.objective.width) if self.uses_width else nn.Identity()
        if inputs.pretrained:  # Nothing in pre-training sets the scale of the rows.
            self.head = nn.Sequential(BatchNorm(inputs.width, momentum=0.5, affine=False), self.head)
        if inputs.split is not None:
            scored = self.with_fresh_items(PARTS)
            self.views = {part: self._view(self.parts[part], self.visible.get(part)) for part in scored}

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
        views = {part: self.views[part] for part in self.with_fresh_items(parts)}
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
        table = pd.DataFrame(id_columns(self.network) | {"split": split} | self.objective.columns(self.head(output)))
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
        return super().warnings() + copies + self.objective.warnings(self.parts)

    def skill(self, part: str, score: float) -> float:
        return self.objective.skill(score, self.parts[part])

    def subject(self, item: str, encoder: Encoder) -> Subject:
        return self.around(
            [find_item(self.network.ids, item)], encoder, lambda rows: self.head(rows)[0], self.objective.outcome
        )

    def seen(self) -> dict[str, np.ndarray]:
        labels = self.hashes.of_labels(np.concatenate([self.parts.train, self.parts.val]), SEEN_SKETCH)
        return labels | self.hashes.of_edges(self.network.link_index[:, self._trained_links()], SEEN_SKETCH)

    def held_out(self) -> dict[str, np.ndarray]:
        labels = self.hashes.of_labels(self.parts.test, HELD_OUT_SKETCH)
        return labels | self.hashes.of_edges(self.network.link_index[:, ~self._trained_links()], HELD_OUT_SKETCH)

    def _trained_links(self) -> np.ndarray:
        """Which links the graph of training has."""
        index = self.network.link_index
        if not self.visible:
            return np.ones(index.shape[1], dtype=bool)
        return np.isin(index[0], self.visible["train"]) & np.isin(index[1], self.visible["train"])

    def _view(self, rows: np.ndarray, visible: np.ndarray | None) -> View:
        device = self.inputs.device
        graph = self.graph if visible is None else self.graphs.build(visible).to(device)
        nodes = rows if visible is None else np.searchsorted(visible, rows)
        return View(graph, torch.from_numpy(nodes).to(device), self.objective.targets(rows))


def split_nodes(network: Network, split: Split) -> Parts:
    assert network.labels is not None
    return split(Items.labelled(network.labels, network.splits, repeats=repeated_nodes(network)))


def node_label_copies(network: Network, parts: Parts) -> list[str]:
    if not network.drops_label_copies or network.labels is None:
        return []
    refuse_types_that_copy(network.node_type, network.labels, parts.train, "dataset.node_type")
    return copies_among(network.features, network.labels, parts.train)


def id_columns(network: Network) -> dict[str, np.ndarray]:
    """Where ids repeat between types, `id` is such as `user:1`, and its two halves follow."""
    if network.typed_ids is None:
        return {"id": network.ids}
    return {"id": network.ids, "node_type": network.type_of_nodes(), "node": network.typed_ids}


def visible_nodes(network: Network, parts: Parts) -> dict[str, np.ndarray]:
    """The nodes that training and validation may see under an inductive split."""
    before_test = np.setdiff1d(np.arange(len(network)), parts.test)
    return {"train": np.setdiff1d(before_test, parts.val), "val": before_test}
