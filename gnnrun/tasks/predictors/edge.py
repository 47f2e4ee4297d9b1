"""Applying a model to each row of a network's edge table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.history import numbered_if_repeated
from gnnrun.data.leaks.label_copies import note_on_copies
from gnnrun.data.records import Links, Network, Parts, Record
from gnnrun.graphs.preprocessors.links import transform_edge_rows
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.models.heads.edge import EdgeHead, Edges
from gnnrun.models.model import Model, Shape
from gnnrun.tasks.items import find_item, find_pair
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.predictors.explanation import ExplanationTarget, target_around
from gnnrun.tasks.predictors.network import NetworkData, as_network, pair_columns, require_links
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, split_column


@dataclass(frozen=True, eq=False)
class EdgeData:
    """`rows` and `edges` both have an entry for each row of the edge table. `edges` is what the head reads."""

    nodes: NetworkData
    rows: Links
    edges: Edges

    @classmethod
    def of(cls, network: Network, preprocessor: NetworkPreprocessor, device: torch.device) -> "EdgeData":
        require_links(network)
        rows = transform_edge_rows(network, preprocessor.state.links)
        assert rows is not None
        edges = Edges(torch.from_numpy(rows.index).to(device), _own_features(rows).to(device))
        return cls(NetworkData.of(network, preprocessor, device), rows, edges)

    def content_key(self, rows: np.ndarray) -> float:
        of_ends = self.nodes.content_key(self.rows.index[:, rows].ravel())
        return of_ends + self.edges.features[rows].double().sum(1).mean().item()

    def file_order(self) -> np.ndarray:
        edge_rows = self.nodes.network.edge_rows
        if edge_rows is None or edge_rows.file_order is None:
            return np.arange(len(self.rows))
        return edge_rows.file_order

    def ids(self) -> np.ndarray:
        """`SOURCE,TARGET`, and `SOURCE,TARGET#2` for the second row of the file with those ends."""
        network = self.nodes.network
        ids = pair_columns(network, self.rows.index)["id"]
        return ids if network.edge_rows is None else numbered_if_repeated(ids, self.file_order())


def _own_features(rows: Links) -> Tensor:
    """[rows, columns]: the features, then the weight on a signed log scale, then the type."""
    blocks = [np.empty((len(rows), 0))]
    if rows.attr is not None:
        blocks.append(rows.attr)
    if rows.weight is not None:
        blocks.append(np.arcsinh(rows.weight)[:, None])
    if rows.type is not None:
        blocks.append(np.eye(len(rows.type_names))[rows.type])
    return torch.from_numpy(np.concatenate(blocks, axis=1)).float()


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgePredictor(Predictor[EdgeData]):
    preprocessor: NetworkPreprocessor
    objective: LabelObjective

    def prepare(self, record: Record) -> EdgeData:
        return EdgeData.of(as_network(record), self.preprocessor, self.device)

    def example(self, data: EdgeData) -> Graph:
        return data.nodes.graph

    def shape_of(self, data: EdgeData) -> Shape:
        return replace(super().shape_of(data), directed=data.rows.directed, edge_inputs=data.edges.features.shape[1])

    def make_head(self, shape: Shape) -> EdgeHead:
        return EdgeHead(self.width, self.objective.width, shape.edge_inputs, shape.directed)

    def predict(self, model: Model, data: EdgeData, parts: Parts | None = None) -> Predictions:
        network = data.nodes.network
        output = model(data.nodes.graph, data.edges)
        table = pd.DataFrame(
            {
                **pair_columns(network, data.rows.index),
                "id": data.ids(),
                "split": split_column(parts, len(data.rows)),
                **self.objective.columns(output.values, data.rows.labels),
            }
        )
        return Predictions(table.iloc[data.file_order()], network.ids, data.nodes.of_real_nodes(output.embeddings))

    def notes(self, data: EdgeData) -> list[str]:
        notes = self.preprocessor.notes(data.nodes.network)
        if self.preprocessor.state.links.drops_weights:
            return note_on_copies(["the edges' weight"]) + notes
        return notes

    def explanation_target(self, model: Model, data: EdgeData, item: str) -> ExplanationTarget:
        row = _find_row(data, item)
        features = data.edges.features[[row]]
        return target_around(
            data.nodes,
            data.rows.index[:, row].tolist(),
            model.encoder.capabilities.reach,
            output=lambda graph, ends: model(graph, Edges(ends[:, None], features)).values[0],
            outcome=self.objective.outcome,
        )


def _find_row(data: EdgeData, item: str) -> int:
    """An undirected edge may be named either way round."""
    ids = data.ids()
    if not data.rows.directed and not np.isin(ids, [item, item.removeprefix("'")]).any():
        node_ids = data.nodes.network.ids
        source, target = node_ids[find_pair(node_ids, item)]
        if f"{target},{source}" in ids:
            item = f"{target},{source}"
    return find_item(ids, item)
