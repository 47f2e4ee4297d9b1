"""What the supervised tasks on many samples share."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.graphs.builders.sensors import Learned
from gnnrun.graphs.preprocessors.sample_kinds import samples_of
from gnnrun.graphs.preprocessors.windows import Cut
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.sensors import Identities, LearnedGraph
from gnnrun.models.readout.pooling import Pooled
from gnnrun.options import Count, Natural, NonNegative
from gnnrun.tasks.items import (
    HELD_OUT_SKETCH,
    SEEN_SKETCH,
    find_item,
    in_batches,
    sample_hashes,
    shuffled_batches,
    spread_sample,
)
from gnnrun.tasks.objectives.objective import Objective
from gnnrun.tasks.references import Reference, reference_output
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Subject, Task, Validation, in_file_order

MOST_KEPT_NODES = 500_000


class SampleTask(Task):
    """Mini-batches of samples, a readout and an objective. Subclasses say what the readout and the objective are."""

    objective: Objective

    def __init__(
        self,
        inputs: Inputs,
        cut: Cut,
        *,
        batch_size: Count = 64,
        reference: Reference = "none",
        sensor_width: Natural = 16,
        jitter: NonNegative = 0.0,
    ) -> None:
        super().__init__(inputs)
        self.batch_size, self.reference, self.jitter = batch_size, reference, jitter
        self.samples = samples_of(inputs.record, inputs.builder, inputs.split, self.fitted.get("features"), cut)
        self.fitted["features"] = self.samples.fitted
        self.notes += self.samples.notes
        self.label_copies = self.samples.label_copies
        self.out_channels, self.uses_width = inputs.width, True
        self.references = () if reference == "none" else (reference,)
        example = np.arange(len(self.samples))
        if hasattr(self.samples, "parts"):
            self.parts, example = self.samples.parts, self.samples.parts.val
        self.example = self.samples.batch(spread_sample(example, batch_size)).to(inputs.device)
        self.feature_names, self.sensors_learned = list(self.samples.feature_names), nn.Sequential()
        if self.example.sensors is None:
            self.idle |= dict.fromkeys(("task.sensor_width", "task.jitter"), "it is for sensor data")
        elif sensor_width:
            self.sensors_learned.append(Identities(self.example.sensors.num_identities, sensor_width))
            self.feature_names += [f"which sensor it is ({number + 1})" for number in range(sensor_width)]
        if isinstance(inputs.builder, Learned):
            self.sensors_learned.append(LearnedGraph(self.example.members.most_nodes, inputs.builder.k))
        self.sensors_learned.to(inputs.device).eval()

    @property
    def graph(self) -> Graph:  # type: ignore[override]
        return self.sensors_learned(self.example)

    def read_out(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Pooled]:
        """The output for each sample, and its embedding."""
        raise NotImplementedError

    def encode_and_read_out(self, encoder: Encoder, graph: Graph) -> tuple[Tensor, Pooled]:
        return self.read_out(encoder(graph).output, graph)

    def use(self, objective: Objective) -> None:
        self.objective, self.score, self.shown = objective, objective.score, objective.shown

    def batch(self, rows: np.ndarray) -> Graph:
        return self.sensors_learned(self.samples.batch(rows).to(self.inputs.device))

    def batches(self) -> Iterable[np.ndarray]:
        return shuffled_batches(self.parts.train, self.batch_size)

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        graph = self.training_graph(batch) if self.training else self.batch(batch)
        output, pooled = self.encode_and_read_out(encoder, graph)
        return self.objective.loss(output, self.objective.targets(batch)) + pooled.penalty

    def training_graph(self, rows: np.ndarray) -> Graph:
        """Gives each channel of each node a random offset (sd `jitter`) and gain, as another wearer would."""
        graph = self.batch(rows)
        if not self.jitter or graph.sensors is None:
            return graph
        steps, channels = graph.sensors.steps or 1, graph.sensors.channels or self.example.x.shape[1]
        gain, offset = (self.jitter * torch.randn(2, graph.num_nodes, channels, device=graph.x.device)).repeat(
            1, 1, steps
        )
        readings, rest = graph.x.tensor_split([steps * channels], 1)
        return graph.with_features(torch.cat([readings * (gain / 4).exp() + offset, rest], 1))

    def validate(self, encoder: Encoder) -> Validation:
        rows, outputs = self.parts.val, []
        for graph in map(self.sensors_learned, self._validation_graphs or self._graphs(rows)):
            encoding = encoder(graph)
            outputs.append(self.read_out(encoding.output, graph)[0])
            if len(outputs) == 1:
                measured = encoding.layers[-1], graph
        output = torch.cat(outputs)
        metrics = {"val/loss": self.objective.loss(output, self.objective.targets(rows)).item()}
        return Validation(metrics | self.objective.scores("val", output, rows, every=False), *measured)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        metrics: Metrics = {}
        for part in self.with_fresh_items(parts):
            metrics |= self.objective.scores(part, self.apply_to(encoder, self.parts[part])[0], self.parts[part])
        return metrics

    def baselines(self) -> Metrics:
        test, metrics = self.parts.test, self.objective.baseline(self.parts.test)
        if self.reference != "none":
            output = reference_output(self.reference, self.samples, self.objective, self.inputs.seed)
            metrics |= self.objective.scores(self.reference, output, test)
        return metrics

    def predict(self, encoder: Encoder) -> Predictions:
        samples = self.samples
        output, embeddings = self.apply_to(encoder, np.arange(len(samples)))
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
        return Subject(graph, self.samples.node_names(row), self.feature_names, output, self.objective.outcome)

    def sentence(self, item: str, outcome: str, nodes: list[int]) -> str:
        return self.samples.sentence(find_item(self.samples.ids, item), outcome, nodes)

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        return self.samples.reestimated(share)

    def drawing(self) -> Drawing | None:
        drawing = self.samples.drawing()
        return drawing and drawing._replace(graph=drawing.graph or self.batch(np.array([0])))

    def content_key(self, rows: np.ndarray) -> float:
        return self.samples.content_key(rows)

    def seen(self) -> dict[str, np.ndarray]:
        return sample_hashes(self.samples, ["train", "val"], SEEN_SKETCH)

    def held_out(self) -> dict[str, np.ndarray]:
        return sample_hashes(self.samples, ["test"], HELD_OUT_SKETCH)

    @cached_property
    def _validation_graphs(self) -> list[Graph]:
        """Kept with their operators, unless they are many."""
        nodes = len(self.parts.val) * self.example.num_nodes / self.example.num_graphs
        small = nodes * (1 + self.example.x.shape[1] / 64) < MOST_KEPT_NODES
        return list(self._graphs(self.parts.val)) if small else []

    def _graphs(self, rows: np.ndarray) -> Iterable[Graph]:
        return (self.samples.batch(batch).to(self.inputs.device) for batch in in_batches(rows, self.batch_size))

    def apply_to(self, encoder: Encoder, rows: np.ndarray) -> tuple[Tensor, Tensor]:
        results = [self.encode_and_read_out(encoder, graph) for graph in map(self.sensors_learned, self._graphs(rows))]
        return torch.cat([output for output, _ in results]), torch.cat([pooled.rows for _, pooled in results])
