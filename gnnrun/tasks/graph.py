"""Predicting classes or numbers for whole graphs."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.errors import InputError
from gnnrun.graphs.sampling import samples_of
from gnnrun.models.coarsening import make_pooling
from gnnrun.models.encoder import Encoder
from gnnrun.models.pooling import Pooled
from gnnrun.options import Count, Pooling, Rate, Share
from gnnrun.tasks.leaks import copied_labels
from gnnrun.tasks.objectives import ClassWeights, Metric, Objective, fit_objective, make_objective
from gnnrun.tasks.references import Reference, reference_output
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Subject, Task, Validation, find_item, hashed, in_file_order

MOST_KEPT_NODES = 500_000


class SampleTask(Task):
    """Mini-batches of samples, a readout and an objective. Subclasses say what the readout and the objective are."""

    objective: Objective

    def __init__(self, inputs: Inputs, *, batch_size: Count = 64, reference: Reference = "none") -> None:
        super().__init__(inputs)
        self.batch_size, self.reference = batch_size, reference
        self.samples = samples_of(inputs.record, inputs.builder, inputs.split, self.fitted.get("features"))
        self.fitted["features"] = self.samples.fitted
        self.notes += self.samples.notes
        self.out_channels, self.uses_width = inputs.width, True
        self.references = () if reference == "none" else (reference,)
        example = np.arange(len(self.samples))
        if hasattr(self.samples, "parts"):
            self.parts, example = self.samples.parts, self.samples.parts.val
        self.graph = self.batch(example[:: -(-len(example) // batch_size)])

    def read_out(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Pooled]:
        """The output for each sample, and its embedding."""
        raise NotImplementedError

    def use(self, objective: Objective) -> None:
        self.objective, self.score, self.shown = objective, objective.score, objective.shown

    def batch(self, rows: np.ndarray) -> Graph:
        return self.samples.batch(rows).to(self.inputs.device)

    def batches(self) -> Iterable[np.ndarray]:
        return shuffled_batches(self.parts.train, self.batch_size)

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        graph = self.perturb(self.batch(batch)) if self.training else self.batch(batch)
        output, pooled = self.read_out(encoder(graph).output, graph)
        return self.objective.loss(output, self.objective.targets(batch)) + pooled.penalty

    def perturb(self, graph: Graph) -> Graph:
        """Augmentation of a training batch."""
        return graph

    def validate(self, encoder: Encoder) -> Validation:
        rows, outputs = self.parts.val, []
        for graph in self._validation_graphs or self._graphs(rows):
            encoding = encoder(graph)
            outputs.append(self.read_out(encoding.output, graph)[0])
            if len(outputs) == 1:
                measured = encoding.layers[-1], graph
        output = torch.cat(outputs)
        metrics = {"val/loss": self.objective.loss(output, self.objective.targets(rows)).item()}
        return Validation(metrics | self.objective.scores("val", output, rows, every=False), *measured)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        metrics: Metrics = {}
        for part in parts:
            metrics |= self.objective.scores(part, self._apply_to(encoder, self.parts[part])[0], self.parts[part])
        return metrics

    def baselines(self) -> Metrics:
        test, metrics = self.parts.test, self.objective.baseline(self.parts.test)
        if self.reference != "none":
            output = reference_output(self.reference, self.samples, self.objective, self.inputs.seed)
            metrics |= self.objective.scores(self.reference, output, test)
        return metrics

    def predict(self, encoder: Encoder) -> Predictions:
        samples = self.samples
        output, embeddings = self._apply_to(encoder, np.arange(len(samples)))
        split = "" if self.inputs.split is None else self.parts.names(len(samples))
        table = pd.DataFrame({"id": samples.ids, "split": split} | self.objective.columns(output))
        return in_file_order(samples.file_order, Predictions(table, samples.ids, embeddings))

    def headline(self) -> str:
        return f"{self.samples.describe()['samples']}; {self.split_sizes()}"

    def describe(self) -> dict[str, str]:
        return self.samples.describe() | self.objective.describe() | super().describe()

    def subject(self, item: str, encoder: Encoder) -> Subject:
        row = find_item(self.samples.ids, item)

        def output(graph: Graph) -> Tensor:
            return self.read_out(encoder(graph).output, graph)[0][0]

        graph = self.batch(np.array([row]))
        return Subject(graph, self.samples.node_names(row), self.samples.feature_names, output, self.objective.outcome)

    def seen(self) -> dict[str, np.ndarray]:
        return {"labels": hashed(self.samples.ids[np.concatenate([self.parts.train, self.parts.val])])}

    def held_out(self) -> dict[str, np.ndarray]:
        return {"labels": hashed(self.samples.ids[self.parts.test])}

    @cached_property
    def _validation_graphs(self) -> list[Graph]:
        """Kept with their operators, unless they are many."""
        nodes = len(self.parts.val) * self.graph.num_nodes / self.graph.num_graphs
        small = nodes * (1 + self.graph.x.shape[1] / 64) < MOST_KEPT_NODES
        return list(self._graphs(self.parts.val)) if small else []

    def _graphs(self, rows: np.ndarray) -> Iterable[Graph]:
        return (self.batch(rows[start : start + self.batch_size]) for start in range(0, len(rows), self.batch_size))

    def _apply_to(self, encoder: Encoder, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        results = [self.read_out(encoder(graph).output, graph) for graph in self._graphs(rows)]
        return torch.cat([output for output, _ in results]), torch.cat([pooled.rows for _, pooled in results])


class PooledTask(SampleTask):
    """The readout is a pooling and an MLP."""

    def __init__(
        self,
        inputs: Inputs,
        *,
        pooling: Pooling = "mean",
        levels: Count = 2,
        ratio: Share = 0.5,
        clusters: Count = 8,
        head_dropout: Rate = 0.0,
        **samples: object,
    ) -> None:
        super().__init__(inputs, **samples)  # type: ignore[arg-type]
        if inputs.split is not None and self.samples.labels is None:
            raise InputError("This task needs labels. For your own files, name the column with dataset.label=COLUMN.")
        self.use(self.make_objective())
        self.pooling = make_pooling(pooling, inputs.width, levels, ratio, clusters)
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

    def read_out(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Pooled]:
        pooled = self.pooling(rows, graph)
        return self.head(pooled.rows), pooled


class GraphTask(PooledTask):
    def __init__(
        self, inputs: Inputs, *, metric: Metric = "auto", class_weights: ClassWeights = "none", **pooled: object
    ) -> None:
        self.asked: tuple[Metric, Literal["none", "balanced"]] = metric, class_weights
        super().__init__(inputs, **pooled)  # type: ignore[arg-type]

    def make_objective(self) -> Objective:
        labels = self.samples.labels
        if "objective" not in self.fitted:
            assert labels is not None
            self.fitted["objective"] = fit_objective(labels, self.parts, *self.asked)
        return make_objective(labels, self.fitted["objective"], self.inputs.device)

    def warnings(self) -> list[str]:
        assert self.samples.labels is not None
        rows = self.parts.train[:: 1 + len(self.parts.train) // 1000]
        graph = self.samples.batch(rows)
        assert graph.batch is not None
        by_node = self.samples.labels.take(rows[graph.batch.numpy()])
        copies = copied_labels(graph.x, self.samples.feature_names, by_node, np.arange(graph.num_nodes))
        return copies + self.objective.warnings(self.parts)


def shuffled_batches(rows: np.ndarray, size: int) -> list[np.ndarray]:
    """A last batch of one sample joins the one before it: it would give batch norm nothing to go on."""
    order = rows[torch.randperm(len(rows)).numpy()]
    return np.split(order, range(size, len(order) - (size > 1), size))
