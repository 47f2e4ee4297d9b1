"""Training without labels, by whatever loss a subclass makes up."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.graphs.batching.order import in_batches, shuffled_batches
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.heads.embedding import EmbeddingHead
from gnnrun.models.shortcuts import takes_shortcuts
from gnnrun.tasks.exposure import MOST_HELD_OUT, MOST_SEEN, Exposure, NetworkHashes, of_samples
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.items import split_sizes
from gnnrun.tasks.needed_rows import Needed
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.supervision import Supervision
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.unlabelled.items import Embeddable, EmbeddableGraphs, EmbeddableNodes
from gnnrun.tasks.predictors.unlabelled.predictor import EmbeddingPredictor
from gnnrun.tasks.signs import with_random_signs
from gnnrun.tasks.task import Scoring, Task, TaskCapabilities, Validation, nodes_for_curve, scored_parts
from gnnrun.tasks.unlabelled.draws import Draws, fixed_randomness
from gnnrun.tasks.unlabelled.linear_probe import fit_probe, probe_scores
from gnnrun.tasks.unlabelled.preparation import Unlabelled

SPLIT_OPTIONS = ("split", "split.train", "split.val", "split.folds", "split.inductive", "split.repeats")


class UnlabelledTask(Task):
    """Trains on every node of a network, or every graph of a collection. A subclass writes `loss_on`.

    The best epoch is the one with the lowest loss on one fixed draw of the task's randomness. Labels, if there are
    any, only score a linear probe afterwards. With a `metric`, the probe is fitted after every epoch, and that metric
    on the validation part picks the best.
    """

    predictor: EmbeddingPredictor
    data: Embeddable
    head: EmbeddingHead

    def __init__(
        self,
        inputs: Inputs,
        prepared: Unlabelled,
        predictor: EmbeddingPredictor,
        reads_edges: bool,
        metric: Metric = "auto",
    ) -> None:
        items = prepared.items
        super().__init__(inputs, predictor, items, prepared.split, prepared.label_copies)
        self.head = predictor.make_head(self.shape)
        self.visible = prepared.visible
        self.capabilities = TaskCapabilities(
            on_one_network=isinstance(items, EmbeddableNodes),
            reads_edges=reads_edges,
            divides_batches=isinstance(items, EmbeddableGraphs),
        )

        self.training_graph = items.example
        """Under an inductive split, it lacks the held-out nodes. Of a collection, it is the batch that validates."""
        if isinstance(items, EmbeddableNodes) and self.visible.nodes is not None:
            self.training_graph = prepared.preprocessor.transform(items.nodes.network, self.visible).to(inputs.device)

        self.supervision = None
        self.scoring = Scoring(score="loss", shown=("loss",))
        objective = prepared.objective
        if objective is not None and items.labels is not None:
            self.supervision = Supervision(objective, objective.truth(items.labels), self.parts, inputs.device)
            self.scoring = Scoring(score="loss", shown=objective.shown, references=("raw", "untrained"))
            if metric != "auto":  # The objective was fitted with it, and so shows it first.
                self.scoring = replace(self.scoring, score=objective.score)
        else:
            self.scoring = self.scoring.with_metric(metric, ("loss",), "a run that scores no labels")
        self._untrained_scores: Metrics = {}
        self.draw = Draws(inputs.device)
        self._around_curve: dict[int | None, tuple[Graph, Tensor]] = {}

    @property
    def graph(self) -> Graph:
        return self.data.example

    @abstractmethod
    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor: ...

    def training_graphs(self) -> Iterable[Graph]:
        if isinstance(self.data, EmbeddableGraphs):
            return map(self.data.samples.batch, in_batches(np.arange(len(self.data.ids)), self.predictor.batch_size))
        return [self.training_graph]

    def batches(self, generator: torch.Generator) -> Iterable[Any]:
        if isinstance(self.data, EmbeddableGraphs):
            return shuffled_batches(np.arange(len(self.data.ids)), self.predictor.batch_size, generator)
        return [None]

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        graph = self.training_graph
        if isinstance(self.data, EmbeddableGraphs):
            graph = self.data.samples.batch(batch).to(self.inputs.device)
        return self.loss_on(encoder, with_random_signs(graph, encoder))

    def validate(self, encoder: Encoder) -> Validation:
        graph = self.training_graph
        encodings: dict[Graph, Encoding] = {}

        def keep_if_plain(_: Encoder, given: tuple[Graph, ...], encoding: Encoding) -> None:
            if given and given[0] is graph:
                encodings[graph] = encoding

        with self.draw.of_validation(), encoder.register_forward_hook(keep_if_plain):
            metrics = {"val/loss": self.loss_on(encoder, graph).item()}
        if self.scoring.score != "loss":
            self.after_training(encoder)
            key = f"val/{self.scoring.score}"
            metrics[key] = self.evaluate(encoder, ["val"])[key]
        embeddings = encodings[graph].layers[-1] if encodings else self._embeddings_for_curve(encoder)
        return Validation(metrics, embeddings, graph)

    def embeddings(self, encoder: Encoder) -> Tensor:
        return self.data.apply(self.model_with(encoder)).embeddings

    def before_training(self, encoder: Encoder) -> None:
        if self.supervision is not None:
            embeddings = self.embeddings(encoder).cpu().numpy()
            self._untrained_scores = probe_scores("untrained", embeddings, self.supervision)

    def after_training(self, encoder: Encoder) -> None:
        if self.supervision is not None:
            probe = fit_probe(self.embeddings(encoder).cpu().numpy(), self.supervision)
            self.head.probe.copy_(torch.from_numpy(probe))

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        if self.supervision is None:
            return {"val/loss": self._fixed_loss(encoder, draw=0), "test/loss": self._fixed_loss(encoder, draw=1)}
        output = self.data.apply(self.model_with(encoder)).values
        metrics: Metrics = {}
        for part in scored_parts(self.parts, parts):
            metrics |= self.supervision.scores(part, output[self.parts[part]])
        return metrics

    def baselines(self) -> Metrics:
        if self.supervision is None:
            return {}
        metrics = self.supervision.baseline() | self._untrained_scores
        features = self.data.plain_features()
        if features is not None:
            metrics |= probe_scores("raw", features, self.supervision)
        return metrics

    def predict(self, encoder: Encoder) -> Predictions:
        parts = None if self.supervision is None else self.parts
        return self.predictor.predict(self.model_with(encoder), self.data, parts)

    def exposure(self) -> Exposure:
        """Labels reach only the linear probe, and not the encoder, unless they pick its best epoch."""
        if isinstance(self.data, EmbeddableGraphs):
            if self.supervision is None:
                return Exposure({}, {}, {})
            exposure = of_samples(self.data.samples, self.parts)
            return exposure if self._labels_pick_the_epoch() else exposure._replace(seen={})

        assert isinstance(self.data, EmbeddableNodes)
        network = self.data.nodes.network
        hashes = NetworkHashes(network, self.data.nodes.own_features)
        seen = hashes.of_edges(network.link_index[:, self.visible.links_in(network)], MOST_SEEN)
        if self.supervision is None:
            return Exposure(seen, seen, {})
        used = seen | hashes.of_labels(np.concatenate([self.parts.train, self.parts.val]), MOST_SEEN)
        if self._labels_pick_the_epoch():
            seen = used
        return Exposure(seen, used, hashes.of_labels(self.parts.test, MOST_HELD_OUT))

    def headline(self) -> str:
        return f"{self.data.headline()}; {self._split_sizes()}"

    def describe(self) -> dict[str, str]:
        facts = self.data.describe()
        if self.predictor.objective is not None and self.data.labels is not None:
            facts |= self.predictor.objective.describe(self.data.labels)
        return facts | {"split": self._split_sizes()}

    def notes(self) -> list[str]:
        objective = self.predictor.objective
        return super().notes() + ([] if objective is None else objective.notes())

    def unused_options(self) -> dict[str, str]:
        unused = {"refit": "this task trains without labels"}
        if isinstance(self.data, EmbeddableNodes):
            unused |= self.data.nodes.unused_options
            unused |= dict.fromkeys(("pooling", "task.batch_size"), "it is for collections of graphs")
        if self.supervision is None:
            unused["task.positive"] = "no labels are scored"
        if self.split is None:
            unused |= dict.fromkeys(SPLIT_OPTIONS, "there are no labels to split")
        return unused

    def _embeddings_for_curve(self, encoder: Encoder) -> Tensor:
        """The loss has embedded only changed graphs. Of one network, the curve reads few nodes."""
        whole = self.training_graph
        if whole.batch is not None or not takes_shortcuts(encoder):
            return encoder(whole).layers[-1]
        reach = encoder.capabilities.reach
        if reach not in self._around_curve:
            nodes = nodes_for_curve(whole.num_nodes).to(self.inputs.device)
            self._around_curve[reach] = Needed(whole, nodes, reach).around(whole, nodes)
        graph, rows = self._around_curve[reach]
        return encoder(graph).layers[-1].index_select(0, rows)

    def _labels_pick_the_epoch(self) -> bool:
        return self.scoring.score != "loss"

    def _split_sizes(self) -> str:
        return "no labels" if self.split is None else split_sizes(self.parts)

    def _fixed_loss(self, encoder: Encoder, draw: int) -> float:
        with fixed_randomness(self.inputs.device, draw):
            return self.loss_on(encoder, self.training_graph).item()
