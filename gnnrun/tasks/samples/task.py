"""Training and scoring in mini-batches of samples, with any head and any objective."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.graphs.batching.order import in_batches, shuffled_batches, spread_sample
from gnnrun.graphs.batching.samples import Drawing, Samples
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.samples import SampleHead
from gnnrun.tasks import exposure
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.items import split_sizes
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.supervision import Supervision, Truth
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.samples.predictor import SamplePredictor
from gnnrun.tasks.samples.augmentation import Augmentation, with_own_edges
from gnnrun.tasks.samples.preparation import SplitSamples
from gnnrun.tasks.samples.references import Reference, reference_scores, require_suitable
from gnnrun.tasks.signs import with_random_signs
from gnnrun.tasks.task import Scoring, Task, TaskCapabilities, Validation, scored_parts

MOST_KEPT_NODES = 500_000
FEATURES_LIKE_A_NODE = 64
"""So many features count against `MOST_KEPT_NODES` as one more node does."""


class SampleTask(Task):
    """A subclass only chooses: it prepares the samples, and makes the predictor, which has the head and objective."""

    predictor: SamplePredictor
    data: Samples
    head: SampleHead

    def __init__(
        self,
        inputs: Inputs,
        prepared: SplitSamples,
        predictor: SamplePredictor,
        truth: Truth,
        augmentation: Augmentation,
        plots: tuple[str, ...],
        reference: Reference = "none",
    ) -> None:
        super().__init__(inputs, predictor, prepared.samples, prepared.split, prepared.label_copies)
        self.head = predictor.make_head(self.shape)
        self.head.to(inputs.device).eval()  # In training mode, `graph` would draw a learned graph at random.
        self.augmentation = augmentation
        require_suitable(reference, self.data)
        self.reference = reference
        self.objective = predictor.objective
        self.supervision = Supervision(self.objective, truth, self.parts, inputs.device)
        self.capabilities = TaskCapabilities(reads_edges=self.head.reads_edges, divides_batches=True)
        self.scoring = Scoring(
            score=self.objective.score,
            shown=self.objective.shown,
            references=() if reference == "none" else (reference,),
            plots=plots,
        )
        self._kept_batches: dict[int, Graph] = {}
        examples = self.parts.val if self.parts.holds_out else self.parts.train
        self._example = self._batch(spread_sample(examples, predictor.batch_size))
        if augmentation.drop_nodes:
            self._example = with_own_edges(self._example)

    @property
    def graph(self) -> Graph:
        return self.head.prepare(self._example)

    def training_graphs(self) -> Iterable[Graph]:
        for samples in in_batches(self.parts.train, self.predictor.batch_size):
            yield self.head.prepare(self._batch(samples))

    def batches(self, generator: torch.Generator) -> Iterable[np.ndarray]:
        return shuffled_batches(self.parts.train, self.predictor.batch_size, generator)

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        graph = self.head.prepare(self._batch(batch))
        if self.training:
            graph = self.augmentation(with_random_signs(graph, encoder), num_measured=len(self.data.feature_names))
        output = self.head.read_out(encoder, graph)
        return self.supervision.loss(output.values, batch) + output.penalty

    def weight_in_loss(self, batch: np.ndarray) -> float:
        return self.supervision.weight_in_loss(batch)

    def validate(self, encoder: Encoder) -> Validation:
        def output_of(number: int) -> Tensor:
            graph = self.head.prepare(self._validation_batch(number))
            return self.head(encoder(graph).output, graph).values

        first = self.head.prepare(self._validation_batch(0))
        encoding = encoder(first)  # MAD is measured on the first batch.
        outputs = [self.head(encoding.output, first).values]
        outputs += self.team.in_turns(output_of, range(1, len(self._validation_samples)), self.inputs.device)
        return Validation(self.supervision.validation_scores(torch.cat(outputs)), encoding.layers[-1], first)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        metrics: Metrics = {}
        for part in scored_parts(self.parts, parts):
            metrics |= self._scores(part, self._output(encoder, part))
        return metrics

    def baselines(self) -> Metrics:
        metrics = self.supervision.baseline()
        if self.reference != "none":
            metrics |= reference_scores(self.reference, self.data, self.supervision, self.inputs.seed)
        return metrics

    def test_output(self, encoder: Encoder) -> Tensor:
        return self._output(encoder, "test")

    def predict(self, encoder: Encoder) -> Predictions:
        return self.predictor.predict(self.model_with(encoder), self.data, self.parts)

    def exposure(self) -> exposure.Exposure:
        return exposure.of_samples(self.data, self.parts)

    def headline(self) -> str:
        return f"{self.data.headline()}; {split_sizes(self.parts)}"

    def describe(self) -> dict[str, str]:
        return {
            "samples": self.data.headline(),
            **describe_graph(self.data.graph_to_describe()),
            **self.predictor.describe_targets(self.data),
            "split": split_sizes(self.parts),
        }

    def unused_options(self) -> dict[str, str]:
        unused = self.predictor.unused_options()
        if not self.shape.identities:
            unused |= dict.fromkeys(("task.sensor_width", "task.jitter"), "it is for sensor data")
        return unused

    def drawing(self) -> Drawing | None:
        drawing = self.data.drawing()
        if drawing is None or drawing.graph is not None:
            return drawing
        return drawing._replace(graph=self.head.prepare(self._batch(np.array([0]))))

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        return self.data.reestimated(share)

    def _scores(self, part: str, output: Tensor) -> Metrics:
        return self.supervision.scores(part, output)

    def _output(self, encoder: Encoder, part: str) -> Tensor:
        model = self.model_with(encoder)
        batches = in_batches(self.parts[part], self.predictor.batch_size)
        return torch.cat(
            self.team.in_turns(lambda batch: model(self._batch(batch)).values, batches, self.inputs.device)
        )

    def _batch(self, samples: np.ndarray) -> Graph:
        return self.data.batch(samples).to(self.inputs.device)

    def _validation_batch(self, number: int) -> Graph:
        """It is kept from epoch to epoch, with its operators, unless validation's batches are many."""
        if number in self._kept_batches:
            return self._kept_batches[number]
        batch = self._batch(self._validation_samples[number])
        num_nodes = len(self.parts.val) * self._example.num_nodes / self._example.num_graphs
        weight_of_node = 1 + self._example.x.shape[1] / FEATURES_LIKE_A_NODE
        if num_nodes * weight_of_node < MOST_KEPT_NODES:
            self._kept_batches[number] = batch
        return batch

    @cached_property
    def _validation_samples(self) -> list[np.ndarray]:
        return in_batches(self.parts.val, self.predictor.batch_size)
