"""Applying a model to many small graphs, in batches."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import Parts, Record
from gnnrun.errors import InputError
from gnnrun.graphs.batching.order import in_batches, spread_sample
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.batching.scans import ScanSamples
from gnnrun.graphs.batching.windows import Cut
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.builders.events import Behaviour
from gnnrun.graphs.builders.sensors import Learned
from gnnrun.models.heads.samples import PooledHead, SampleHead
from gnnrun.models.layers.sensors import Identities, LearnedGraph, SimilarIdentities
from gnnrun.models.model import Model, Output, Shape
from gnnrun.options import Pooling
from gnnrun.tasks.items import find_item
from gnnrun.tasks.objectives.objective import LabelObjective, Objective
from gnnrun.tasks.objectives.position import Position
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, split_column
from gnnrun.tasks.predictors.samples.new_data import new_samples


def in_chunks(model: Model, samples: Samples, chosen: np.ndarray, batch_size: int, device: torch.device) -> Output:
    """The model's output for the `chosen` samples."""
    outputs = [model(samples.batch(batch).to(device)) for batch in in_batches(chosen, batch_size)]
    return Output(
        values=torch.cat([output.values for output in outputs]),
        embeddings=torch.cat([output.embeddings for output in outputs]),
    )


def _learns_similarity(builder: Builder) -> TypeGuard[Behaviour]:
    return isinstance(builder, Behaviour) and builder.similarity == "learned"


@dataclass(frozen=True, eq=False, kw_only=True)
class SamplePredictor(Predictor[Samples]):
    """A subclass says how windows are cut, and what the head is."""

    objective: Objective
    batch_size: int = 64
    sensor_width: int = 16

    @property
    def cut(self) -> Cut:
        return Cut()

    def prepare(self, record: Record) -> Samples:
        return new_samples(record, self.preprocessor, self.cut)

    def example(self, data: Samples) -> Graph:
        return data.batch(spread_sample(np.arange(len(data)), self.batch_size)).to(self.device)

    def shape_of(self, data: Samples) -> Shape:
        """As the encoder meets the graph, after `sensor_inputs`."""
        shape = Shape.of(data.batch(np.array([0])))
        if shape.identities:
            shape = replace(shape, in_channels=shape.in_channels + self.sensor_width)
        builder = self.preprocessor.builder
        if isinstance(builder, Learned) or _learns_similarity(builder):
            shape = replace(shape, edge_channels=1)  # The learned weight.
        return shape

    def sensor_inputs(self, shape: Shape) -> nn.Sequential:
        inputs = nn.Sequential()
        builder = self.preprocessor.builder
        if _learns_similarity(builder):
            if self.sensor_width < 2:
                raise InputError(
                    "graph.similarity=learned compares the directions of the sensors' learned rows. "
                    "Set task.sensor_width to 2 or more."
                )
            inputs.append(SimilarIdentities(shape.identities, self.sensor_width, builder.k))
        elif shape.identities and self.sensor_width:
            inputs.append(Identities(shape.identities, self.sensor_width))
        if isinstance(builder, Learned):
            inputs.append(LearnedGraph(shape.nodes, builder.k))
        return inputs

    @abstractmethod
    def make_head(self, shape: Shape) -> SampleHead: ...

    @abstractmethod
    def predict(self, model: Model, data: Samples, parts: Parts | None = None) -> Predictions: ...

    @abstractmethod
    def describe_targets(self, data: Samples) -> dict[str, str]: ...

    def unused_options(self) -> dict[str, str]:
        return {}

    def notes(self, data: Samples) -> list[str]:
        notes = list(data.notes)
        if _learns_similarity(self.preprocessor.builder):
            notes.append("The model learns which sensors to join, so the graph has no edges before training.")
        return notes

    def explanation_target(self, model: Model, data: Samples, item: str) -> ExplanationTarget:
        sample = find_item(data.ids, item)
        graph = model.head.prepare(data.batch(np.array([sample])).to(self.device))
        num_learned = graph.x.shape[1] - len(data.feature_names)
        learned_names = [f"which sensor it is ({number + 1})" for number in range(num_learned)]
        return ExplanationTarget(
            graph=graph,
            node_names=data.node_names(sample),
            feature_names=data.feature_names + learned_names,
            output=lambda masked: model.head(model.encoder(masked).output, masked).values[0],
            outcome=self.objective.outcome,
            sentence=partial(data.sentence, sample),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class PooledPredictor(SamplePredictor):
    """One row of outputs for each sample, from a pooling and an MLP."""

    objective: LabelObjective
    pooling: Pooling = "mean"
    levels: int = 2
    ratio: float = 0.5
    clusters: int = 8
    head_dropout: float = 0.0

    def make_head(self, shape: Shape) -> PooledHead:
        return PooledHead(
            self.sensor_inputs(shape),
            self.width,
            self.objective.width,
            pooling=self.pooling,
            levels=self.levels,
            ratio=self.ratio,
            clusters=self.clusters,
            dropout=self.head_dropout,
            num_sensors=shape.identities,
        )

    def predict(self, model: Model, data: Samples, parts: Parts | None = None) -> Predictions:
        output = in_chunks(model, data, np.arange(len(data)), self.batch_size, self.device)
        columns = {"id": data.ids, "split": split_column(parts, len(data)), **self.columns(output.values, data)}
        return Predictions(pd.DataFrame(columns), data.ids, output.embeddings).in_order(data.file_order)

    def columns(self, values: Tensor, data: Samples) -> dict[str, Any]:
        return self.objective.columns(values, data.labels)

    def describe_targets(self, data: Samples) -> dict[str, str]:
        return {} if data.labels is None else self.objective.describe(data.labels)

    def unused_options(self) -> dict[str, str]:
        poolings_that_use = {"levels": ("topk", "sag", "edge"), "ratio": ("topk", "sag"), "clusters": ("diff",)}
        return {
            f"task.{option}": f"it is for pooling={','.join(poolings)}"
            for option, poolings in poolings_that_use.items()
            if self.pooling not in poolings
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class PositionPredictor(PooledPredictor):
    objective: Position

    def columns(self, values: Tensor, data: Samples) -> dict[str, Any]:
        assert isinstance(data, ScanSamples)
        return super().columns(values, data) | self.objective.place_columns(values, data.places)
