"""`task=edge`: a class or a number for each edge that exists."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.leaks.label_copies import refuse_types_that_copy
from gnnrun.data.records import PARTS, Labels, Links, Network
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.options import Share
from gnnrun.tasks import leaks
from gnnrun.tasks.boosting.neighbours import FeatureLayout
from gnnrun.tasks.boosting.network import EdgeRival
from gnnrun.tasks.boosting.rival import BoostingChoice, is_wanted
from gnnrun.tasks.exposure import MOST_HELD_OUT, MOST_SEEN, Exposure, NetworkHashes
from gnnrun.tasks.inputs import Inputs, fit_network, fit_objective
from gnnrun.tasks.items import graph_sizes, split_sizes
from gnnrun.tasks.objectives.decisions.decision import DecisionOptions, Rare
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, PositiveClass
from gnnrun.tasks.objectives.supervision import Supervision
from gnnrun.tasks.predictors.edge import EdgeData, EdgePredictor
from gnnrun.tasks.predictors.network import as_network, require_links
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.signs import with_random_signs
from gnnrun.tasks.splitting import split_edge_rows
from gnnrun.tasks.task import Scoring, Task, TaskCapabilities, Validation, scored_parts


class EdgeTask(Task):
    """Each row of the edge table is an item. Every edge passes messages, and only labels are held out."""

    predictor_class = EdgePredictor
    capabilities = TaskCapabilities(on_one_network=True)
    predictor: EdgePredictor
    data: EdgeData

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        class_weights: ClassWeights = "none",
        positive: PositiveClass = None,
        rare: Rare = False,
        threshold: Share | None = None,
        reference: BoostingChoice = "none",
    ) -> None:
        network = as_network(inputs.record)
        links = require_links(network)
        rows = links if network.edge_rows is None else network.edge_rows.links
        if rows.labels is None:
            raise InputError(
                "task=edge needs labels on edges. For your own files, name the column with dataset.edge_label=COLUMN."
            )
        labels = rows.labels
        split = split_edge_rows(network, rows, labels, inputs.split)

        preprocessor = _fit_without_copies(inputs, network, rows, labels, split.parts.train)
        data = EdgeData.of(network, preprocessor, inputs.device)
        deciding = DecisionOptions(rare, threshold)
        objective = fit_objective(
            inputs, labels, split.parts, data.content_key, metric, class_weights, positive, loss, deciding
        )
        predictor = self.predictor_class(
            preprocessor=preprocessor, objective=objective, device=inputs.device, width=inputs.width
        )
        super().__init__(inputs, predictor, data, split)

        self.head = predictor.make_head(self.shape)
        self.labels = labels
        self.objective = objective
        self.supervision = Supervision(objective, objective.truth(labels), split.parts, inputs.device)
        self.scoring = Scoring(score=objective.score, shown=objective.shown)
        if is_wanted(reference, inputs, self.supervision):
            layout = FeatureLayout.of(preprocessor.state)
            self.rival = EdgeRival(data, layout, self.supervision, is_asked_for=reference == "boosting")
        self._edges = {part: data.edges.at(split.parts[part]) for part in scored_parts(split.parts)}
        self._train_targets = self.supervision.targets(split.parts.train)

    @property
    def graph(self) -> Graph:
        return self.data.nodes.graph

    def loss(self, encoder: Encoder, batch: None) -> Tensor:
        output = self._output(encoder(with_random_signs(self.graph, encoder)).output, "train")
        return self.objective.loss(output, self._train_targets)

    def validate(self, encoder: Encoder) -> Validation:
        z, layers = encoder(self.graph)
        return Validation(self.supervision.validation_scores(self._output(z, "val")), layers[-1], self.graph)

    def after_training(self, encoder: Encoder) -> None:
        self.supervision.decide(lambda: self._output(encoder(self.graph).output, "val"))

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        z = encoder(self.graph).output
        metrics: Metrics = {}
        for part in scored_parts(self.parts, parts):
            metrics |= self.supervision.scores(part, self._output(z, part))
        return metrics

    def baselines(self) -> Metrics:
        return self.supervision.baseline()

    def test_output(self, encoder: Encoder) -> Tensor:
        return self._output(encoder(self.graph).output, "test")

    def predict(self, encoder: Encoder) -> Predictions:
        return self.predictor.predict(self.model_with(encoder), self.data, self.parts)

    def exposure(self) -> Exposure:
        hashes = NetworkHashes(self.data.nodes.network, self.data.nodes.own_features)
        index = self.data.rows.index
        labelled = index[:, np.concatenate([self.parts.train, self.parts.val])]
        seen = hashes.of_edges(index, MOST_SEEN) | hashes.of_edges(labelled, MOST_SEEN, "label")
        return Exposure(seen, seen, hashes.of_edges(index[:, self.parts.test], MOST_HELD_OUT, "label"))

    def headline(self) -> str:
        return f"{graph_sizes(self.graph)}; {split_sizes(self.parts)}"

    def describe(self) -> dict[str, str]:
        return describe_graph(self.graph) | {"split": split_sizes(self.parts)} | self.objective.describe(self.labels)

    def notes(self) -> list[str]:
        return super().notes() + self.objective.notes()

    def warnings(self) -> list[str]:
        features = self.predictor.preprocessor.state.links.features
        names = [] if features is None else features.names
        values = self.data.edges.features[:, : len(names)]
        of_copies = leaks.warn_of_copies(values, names, self.labels, self.parts.train)
        return of_copies + self.objective.warnings(self.labels, self.parts)

    def unused_options(self) -> dict[str, str]:
        return dict(self.data.nodes.unused_options)

    def _output(self, z: Tensor, part: str) -> Tensor:
        return self.head(z, self._edges[part])


def _fit_without_copies(
    inputs: Inputs, network: Network, rows: Links, labels: Labels, train: np.ndarray
) -> NetworkPreprocessor:
    """Fitted on the training rows and their ends. Types that copy the label are refused, and such weights dropped."""
    if network.drops_label_copies:
        refuse_types_that_copy(rows.type, labels, train, "dataset.edge_type")
    preprocessor = fit_network(inputs, network, np.unique(rows.index[:, train]), train_edge_rows=train)
    if inputs.fitted.preprocessor is not None:
        return preprocessor
    first_fit_dropped_weights = isinstance(inputs.first_fit, NetworkState) and inputs.first_fit.links.drops_weights
    if not first_fit_dropped_weights and not leaks.weight_is_copy(network, rows, labels, train):
        return preprocessor
    state = preprocessor.state
    return replace(preprocessor, state=replace(state, links=replace(state.links, drops_weights=True)))
