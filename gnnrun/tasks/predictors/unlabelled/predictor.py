"""Applying a model that was trained without labels, to a network's nodes or to a collection's graphs."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import Labels, Parts, Record
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.models.heads.embedding import ClusterHead, EmbeddingHead
from gnnrun.models.model import Model, Shape
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, split_column
from gnnrun.tasks.predictors.unlabelled.items import Embeddable, embeddable


@dataclass(frozen=True, eq=False, kw_only=True)
class EmbeddingPredictor(Predictor[Embeddable]):
    """The objective is that of the linear probe, if training had labels to score one."""

    preprocessor: NetworkPreprocessor
    objective: LabelObjective | None = None
    pooling: str = "mean"
    batch_size: int = 128

    def prepare(self, record: Record) -> Embeddable:
        return embeddable(record, self.preprocessor, self.batch_size, self.device)

    def example(self, data: Embeddable) -> Graph:
        return data.example

    def activation(self) -> nn.Module:
        """From the encoder's output to the embeddings."""
        return nn.ELU()

    def make_head(self, shape: Shape) -> EmbeddingHead:
        return EmbeddingHead(self.activation(), self.pooling, self.width, self.num_probe_outputs)

    @property
    def num_probe_outputs(self) -> int:
        return 0 if self.objective is None else self.objective.width

    def predict(self, model: Model, data: Embeddable, parts: Parts | None = None) -> Predictions:
        output = data.apply(model)
        columns = {"id": data.ids, "split": split_column(parts, len(data.ids))}
        table = pd.DataFrame(columns | self.columns(output.values, data.labels))
        return Predictions(table, data.ids, output.embeddings).in_order(data.file_order)

    def columns(self, values: Tensor, labels: Labels | None) -> dict[str, Any]:
        return {} if self.objective is None else self.objective.columns(values, labels)

    def notes(self, data: Embeddable) -> list[str]:
        return list(data.notes)


@dataclass(frozen=True, eq=False, kw_only=True)
class WalkPredictor(EmbeddingPredictor):
    def shape_of(self, data: Embeddable) -> Shape:
        return replace(super().shape_of(data), walks=True)

    def activation(self) -> nn.Module:
        return nn.Identity()


@dataclass(frozen=True, eq=False, kw_only=True)
class ContrastPredictor(EmbeddingPredictor):
    form: Literal["views", "summary"] = "views"

    def activation(self) -> nn.Module:
        return nn.PReLU(self.width) if self.form == "summary" else nn.ELU()


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusterPredictor(ContrastPredictor):
    method: Literal["kmeans", "modularity"] = "kmeans"
    clusters: int

    def activation(self) -> nn.Module:
        return nn.SELU() if self.method == "modularity" else super().activation()

    def make_head(self, shape: Shape) -> ClusterHead:
        assigns = self.method == "modularity"
        return ClusterHead(self.activation(), self.pooling, self.width, self.num_probe_outputs, self.clusters, assigns)

    def columns(self, values: Tensor, labels: Labels | None) -> dict[str, Any]:
        """Any labels, to compare the clusters with, and no prediction of them."""
        of_probe = super().columns(values.new_zeros(len(values), self.num_probe_outputs), labels)
        known = {name: column for name, column in of_probe.items() if name.startswith("label")}
        return known | {"cluster": values.argmax(1).cpu().numpy()}
