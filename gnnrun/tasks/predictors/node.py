"""Applying a model to the nodes of a network."""

from dataclasses import dataclass

import pandas as pd

from gnnrun.data.graph import Graph
from gnnrun.data.records import Parts, Record
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.models.heads.node import NodeHead
from gnnrun.models.model import Model, Shape
from gnnrun.tasks.items import find_item
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.predictors.explanation import ExplanationTarget, target_around
from gnnrun.tasks.predictors.network import NetworkData, as_network, node_columns
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, split_column


@dataclass(frozen=True, eq=False, kw_only=True)
class NodePredictor(Predictor[NetworkData]):
    preprocessor: NetworkPreprocessor
    objective: LabelObjective
    pretrained: bool = False

    @property
    def uses_width(self) -> bool:
        """For classes the encoder's last layer is the output. Numbers get a linear head, since MAD means nothing on
        one column, and so does a pre-trained encoder."""
        return self.pretrained or not isinstance(self.objective, Classification)

    @property
    def out_channels(self) -> int:
        return self.width if self.uses_width else self.objective.width

    def prepare(self, record: Record) -> NetworkData:
        return NetworkData.of(as_network(record), self.preprocessor, self.device)

    def example(self, data: NetworkData) -> Graph:
        return data.graph

    def make_head(self, shape: Shape) -> NodeHead:
        # Nothing in pre-training sets the scale of the embeddings.
        return NodeHead(self.width if self.uses_width else None, self.objective.width, normalises=self.pretrained)

    def predict(self, model: Model, data: NetworkData, parts: Parts | None = None) -> Predictions:
        network = data.network
        output = model(data.graph)
        table = pd.DataFrame(
            {
                **node_columns(network),
                "split": split_column(parts, len(network)),
                **self.objective.columns(data.of_real_nodes(output.values), network.labels),
            }
        )
        return Predictions(table, network.ids, data.of_real_nodes(output.embeddings)).in_order(network.file_order)

    def notes(self, data: NetworkData) -> list[str]:
        return self.preprocessor.notes(data.network)

    def explanation_target(self, model: Model, data: NetworkData, item: str) -> ExplanationTarget:
        return target_around(
            data,
            [find_item(data.network.ids, item)],
            model.encoder.capabilities.reach,
            output=lambda graph, focus: model(graph, focus).values[0],
            outcome=self.objective.outcome,
        )
