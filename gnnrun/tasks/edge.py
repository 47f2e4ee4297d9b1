"""Predicting a class or a number for each edge that exists."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.label_copies import label_copies, note_on_copies, refuse_types_that_copy
from gnnrun.data.records import PARTS, Links, RawColumns
from gnnrun.data.repeats import repeated_edge_rows
from gnnrun.data.splits.split import Items
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.readout.decoders import PairMLP
from gnnrun.tasks.items import HELD_OUT_SKETCH, SEEN_SKETCH, find_item, find_pair
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.links.pairs import pair_keys, require_links
from gnnrun.tasks.network_task import NetworkTask
from gnnrun.tasks.objectives.choice import choose_objective
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, PositiveClass
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Subject, Validation


class EdgeTask(NetworkTask):
    """Each row of the edge table is an item. Every edge passes messages, and only labels are held out. The head reads
    both ends and the row's own features."""

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        class_weights: ClassWeights = "none",
        positive: PositiveClass = None,
    ) -> None:
        super().__init__(inputs)
        network, given = self.network, require_links(self.network, inputs.split)
        given = given if network.edge_rows is None else network.edge_rows.links
        if inputs.split is not None:
            if given.labels is None:
                raise InputError(
                    "task=edge needs labels on edges. For your own files, name the column with "
                    "dataset.edge_label=COLUMN."
                )
            pairs = pair_keys(given.index, len(network))
            self.parts = inputs.split(
                Items.labelled(given.labels, given.splits, pairs, repeated_edge_rows(network, given))
            )
            if network.drops_label_copies:
                refuse_types_that_copy(given.type, given.labels, self.parts.train, "dataset.edge_type")
            self.fit_features(np.unique(given.index[:, self.parts.train]), trained_edge_rows=self.parts.train)
            if not inputs.fitted and self._weight_copies_the_label(given):
                self.graphs.fitted["without_weights"] = True
        if self.graphs.fitted.get("without_weights"):
            self.notes += note_on_copies(["the edges' weight"])
        self.links = self.graphs.given_edge_rows() or given
        self.graph = self.graphs.build().to(inputs.device)
        self.notes += self.graphs.notes()
        columns = [np.empty((len(given), 0))] + ([] if self.links.attr is None else [self.links.attr])
        columns += [] if self.links.weight is None else [np.arcsinh(self.links.weight)[:, None]]
        columns += [] if self.links.type is None else [np.eye(len(self.links.type_names))[self.links.type]]
        self.own = torch.from_numpy(np.concatenate(columns, axis=1)).float().to(inputs.device)
        self.ends = torch.from_numpy(self.links.index).to(inputs.device)
        self.objective = choose_objective(self, given.labels, metric, class_weights, positive)
        self.score, self.shown = self.objective.score, self.objective.shown
        self.out_channels, self.uses_width = inputs.width, True
        self.head = PairMLP(inputs.width, given.directed, self.objective.width, self.own.shape[1])

    def _weight_copies_the_label(self, rows: Links) -> bool:
        may_drop = self.network.edge_rows is not None and self.network.edge_rows.drops_copied_weight
        if not may_drop or rows.weight is None or rows.labels is None:
            return False
        weights = RawColumns(["weight"], rows.weight[:, None], np.ones(1, dtype=bool))
        return bool(label_copies(weights, rows.labels, self.parts.train))

    def content_key(self, rows: np.ndarray) -> float:
        return super().content_key(self.links.index[:, rows].ravel()) + self.own[rows].double().sum(1).mean().item()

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
        metrics: Metrics = {}
        for part in self.with_fresh_items(parts):
            metrics |= self.objective.scores(part, self.outputs(rows, self.parts[part]), self.parts[part])
        return metrics

    def baselines(self) -> Metrics:
        return self.objective.baseline(self.parts.test)

    def predict(self, encoder: Encoder) -> Predictions:
        rows = encoder(self.graph).output
        split = "" if self.inputs.split is None else self.parts.names(len(self.links))
        columns = self.end_columns(self.links.index) | {"id": self._ids(), "split": split}
        table = pd.DataFrame(columns | self.objective.columns(self.outputs(rows, slice(None))))
        return Predictions(table.iloc[self._file_order()], self.network.ids, rows)

    def _file_order(self) -> np.ndarray:
        rows = self.network.edge_rows
        return np.arange(len(self.links)) if rows is None or rows.file_order is None else rows.file_order

    def _ids(self) -> np.ndarray:
        """`SOURCE,TARGET`, and `SOURCE,TARGET#2` for the second row of the file with those ends."""
        order = self._file_order()
        ids = pd.Series(self.end_columns(self.links.index)["id"][order], order, "str")
        if self.network.edge_rows is not None:
            repeat = ids.groupby(ids).cumcount()
            ids = ids.mask(repeat > 0, ids + "#" + (repeat + 1).astype(str))
        return ids.sort_index().to_numpy(dtype=object)

    def describe(self) -> dict[str, str]:
        return super().describe() | self.objective.describe()

    def warnings(self) -> list[str]:
        assert self.links.labels is not None
        names = getattr(self.fitted["features"].get("edges"), "names", [])
        copies = copied_labels(self.own[:, : len(names)], names, self.links.labels, self.parts.train)
        return super().warnings() + copies + self.objective.warnings(self.parts)

    def subject(self, item: str, encoder: Encoder) -> Subject:
        ids = self._ids()
        if not self.links.directed and not np.isin(ids, [item, item.removeprefix("'")]).any():
            target, source = self.network.ids[find_pair(self.network.ids, item)]
            item = f"{source},{target}" if f"{source},{target}" in ids else item
        edge = find_item(ids, item)

        def output(rows: Tensor) -> Tensor:
            return self.head.outputs(rows[0], rows[1], self.own[edge])

        return self.around(self.links.index[:, edge].tolist(), encoder, output, self.objective.outcome)

    def seen(self) -> dict[str, np.ndarray]:
        labelled = self.links.index[:, np.concatenate([self.parts.train, self.parts.val])]
        return self.hashes.of_edges(self.links.index, SEEN_SKETCH) | self.hashes.of_edges(
            labelled, SEEN_SKETCH, "label"
        )

    def held_out(self) -> dict[str, np.ndarray]:
        return self.hashes.of_edges(self.links.index[:, self.parts.test], HELD_OUT_SKETCH, "label")
