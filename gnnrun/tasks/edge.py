"""Predicting a class or a number for each edge that exists."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.records import PARTS
from gnnrun.data.splits import Items
from gnnrun.errors import InputError
from gnnrun.models.decoders import PairMLP
from gnnrun.models.encoder import Encoder
from gnnrun.tasks.items import find_pair
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.network_task import NetworkTask
from gnnrun.tasks.objectives import ClassWeights, Metric
from gnnrun.tasks.pairs import pair_keys, require_links
from gnnrun.tasks.supervision import choose_objective
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Subject, Validation


class EdgeTask(NetworkTask):
    """Every edge passes messages, and only labels are held out. The head reads both ends and the edge's own
    features."""

    def __init__(self, inputs: Inputs, *, metric: Metric = "auto", class_weights: ClassWeights = "none") -> None:
        super().__init__(inputs)
        given = require_links(self.network, inputs.split)
        if inputs.split is not None:
            if given.labels is None:
                raise InputError(
                    "task=edge needs labels on edges. For your own files, name the column with "
                    "dataset.edge_label=COLUMN."
                )
            self.parts = inputs.split(Items.labelled(given.labels, groups=pair_keys(given.index, len(self.network))))
            self.fit_features(np.unique(given.index[:, self.parts.train]), trained_links=self.parts.train)
        self.objective = choose_objective(self, given.labels, metric, class_weights)
        self.score, self.shown = self.objective.score, self.objective.shown
        self.links = self.graphs.given_links() or given
        self.graph = self.graphs.build().to(inputs.device)
        self.notes += self.graphs.notes()
        columns = [np.empty((len(given), 0))] + ([] if self.links.attr is None else [self.links.attr])
        columns += [] if self.links.weight is None else [np.arcsinh(self.links.weight)[:, None]]
        columns += [] if self.links.type is None else [np.eye(len(self.links.type_names))[self.links.type]]
        self.own = torch.from_numpy(np.concatenate(columns, axis=1)).float().to(inputs.device)
        self.ends = torch.from_numpy(self.links.index).to(inputs.device)
        self.out_channels, self.uses_width = inputs.width, True
        self.head = PairMLP(inputs.width, given.directed, self.objective.width, self.own.shape[1])

    def outputs(self, rows: Tensor, edges: np.ndarray | slice) -> Tensor:
        source, target = self.ends[:, edges]
        return self.head.outputs(rows.index_select(0, source), rows.index_select(0, target), self.own[edges])

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        return self.objective.loss(
            self.outputs(encoder(self.graph).output, self.parts.train), self.objective.targets(self.parts.train)
        )

    def validate(self, encoder: Encoder) -> Validation:
        (rows, layers), edges = encoder(self.graph), self.parts.val
        output = self.outputs(rows, edges)
        metrics = {"val/loss": self.objective.loss(output, self.objective.targets(edges)).item()}
        return Validation(metrics | self.objective.scores("val", output, edges, every=False), layers[-1], self.graph)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        rows = encoder(self.graph).output
        scores = (self.objective.scores(part, self.outputs(rows, self.parts[part]), self.parts[part]) for part in parts)
        return {key: value for part in scores for key, value in part.items()}

    def baselines(self) -> Metrics:
        return self.objective.baseline(self.parts.test)

    def predict(self, encoder: Encoder) -> Predictions:
        rows, (source, target) = encoder(self.graph).output, self.network.ids[self.links.index]
        split = "" if self.inputs.split is None else self.parts.names(len(self.links))
        columns = {"id": source + "," + target, "source": source, "target": target, "split": split}
        return Predictions(
            pd.DataFrame(columns | self.objective.columns(self.outputs(rows, slice(None)))), self.network.ids, rows
        )

    def describe(self) -> dict[str, str]:
        return super().describe() | self.objective.describe()

    def warnings(self) -> list[str]:
        assert self.links.labels is not None
        names = self.fitted["features"].get("edges", {}).get("names", [])
        return copied_labels(
            self.own[:, : len(names)], names, self.links.labels, self.parts.train
        ) + self.objective.warnings(self.parts)

    def subject(self, item: str, encoder: Encoder) -> Subject:
        nodes = find_pair(self.network.ids, item)
        nodes = nodes if self.links.directed else sorted(nodes)
        edges = np.flatnonzero(np.equal(self.links.index.T, nodes).all(1))
        if not len(edges):
            raise InputError(f"There is no edge {item!r}.")
        return self.around(
            nodes, encoder, lambda rows: self.head.outputs(rows[0], rows[1], self.own[edges[0]]), self.objective.outcome
        )

    def seen(self) -> dict[str, np.ndarray]:
        return {
            "edges": self.link_hashes(),
            "labels": self.link_hashes(np.concatenate([self.parts.train, self.parts.val])),
        }

    def held_out(self) -> dict[str, np.ndarray]:
        return {"labels": self.link_hashes(self.parts.test)}
