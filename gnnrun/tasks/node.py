"""`task=node`: a class or a number for each node of one network."""

from collections.abc import Iterable
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.graphs.statistics import Homophily, describe_graph, describe_homophily, homophily_of
from gnnrun.models.encoder import Encoder
from gnnrun.models.shortcuts import has_only_known_classes
from gnnrun.models.speedups.shared_layers import with_team
from gnnrun.options import Share
from gnnrun.tasks import leaks
from gnnrun.tasks.boosting.neighbours import FeatureLayout
from gnnrun.tasks.boosting.network import NodeRival, Seen
from gnnrun.tasks.boosting.rival import BoostingChoice, is_wanted
from gnnrun.tasks.exposure import MOST_HELD_OUT, MOST_SEEN, Exposure, NetworkHashes
from gnnrun.tasks.inputs import Inputs, fit_network, fit_objective, require_labels
from gnnrun.tasks.items import graph_sizes, split_sizes
from gnnrun.tasks.needed_rows import NeededRows
from gnnrun.tasks.objectives.decisions.decision import DecisionOptions, Rare
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, PositiveClass
from gnnrun.tasks.objectives.supervision import Supervision
from gnnrun.tasks.predictors.network import NetworkData, as_network
from gnnrun.tasks.predictors.node import NodePredictor
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.sampling import Batch, at_batch, embeddings_at, training_batches
from gnnrun.tasks.splitting import nodes_without, split_nodes
from gnnrun.tasks.task import Scoring, Task, TaskCapabilities, Validation, nodes_for_curve, scored_parts


class View(NamedTuple):
    """The graph that scores a part, where the part's nodes are in it, and their targets."""

    graph: Graph
    nodes: Tensor
    targets: Tensor


class NodeTask(Task):
    """An inductive split trains on the graph without validation and test nodes, and validates without test nodes."""

    predictor_class = NodePredictor
    capabilities = TaskCapabilities(on_one_network=True, samples_neighbours=True)
    predictor: NodePredictor
    data: NetworkData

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
        compute: Literal["needed", "all"] = "needed",
        reference: BoostingChoice = "none",
    ) -> None:
        network = as_network(inputs.record)
        labels = require_labels(network.labels, network)
        split = split_nodes(network, labels, inputs.split)
        parts = split.parts
        visible = dict.fromkeys(scored_parts(parts), EVERYTHING)
        if inputs.split.inductive:
            visible["train"] = Visible(nodes_without(network, parts.val, parts.test))
            visible["val"] = Visible(nodes_without(network, parts.test))

        copies = inputs.copies_to_leave_out(leaks.node_copies(network, labels, parts.train))
        preprocessor = fit_network(inputs, network, parts.train, visible=visible["train"], label_copies=copies)
        data = inputs.last_graph.data_of(network, preprocessor, inputs.device)
        deciding = DecisionOptions(rare, threshold)
        objective = fit_objective(
            inputs, labels, parts, data.content_key, metric, class_weights, positive, loss, deciding
        )
        predictor = self.predictor_class(
            preprocessor=preprocessor,
            objective=objective,
            device=inputs.device,
            width=inputs.width,
            pretrained=inputs.pretrained,
        )
        super().__init__(inputs, predictor, data, split, copies)

        self.head = predictor.make_head(self.shape)
        self.labels = labels
        self.objective = objective
        self.supervision = Supervision(objective, objective.truth(labels), parts, inputs.device)
        self.scoring = Scoring(score=objective.score, shown=objective.shown)
        self.visible = visible
        self.views = {part: self._view(part) for part in visible}
        if is_wanted(reference, inputs, self.supervision):
            seen = {part: Seen(self.views[part].graph, visible[part].nodes) for part in PARTS}
            layout = FeatureLayout.of(preprocessor.state)
            self.rival = NodeRival(seen, layout, self.supervision, is_asked_for=reference == "boosting")
        self.computes_all = compute == "all"
        self._needed_rows: NeededRows | None = None

    @property
    def graph(self) -> Graph:
        return self.data.graph

    def training_graphs(self) -> Iterable[Graph]:
        return [self.views["train"].graph]

    def batches(self, generator: torch.Generator) -> Iterable[Batch]:
        return training_batches(len(self.parts.train), self.inputs.sampling, generator)

    def loss(self, encoder: Encoder, batch: Batch) -> Tensor:
        graph, nodes, targets = self.views["train"]
        if isinstance(batch, np.ndarray) and not nodes.is_cpu:  # The sampler works on the CPU.
            nodes = self._training_nodes_on_cpu
        z = self.rows_at(encoder, graph, nodes[batch])
        return self.objective.loss(self.head(z), at_batch(targets, batch))

    @cached_property
    def _training_nodes_on_cpu(self) -> Tensor:
        return self.views["train"].nodes.cpu()

    def weight_in_loss(self, batch: np.ndarray) -> float:
        return self.supervision.weight_in_loss(self.parts.train[batch])

    def rows_at(self, encoder: Encoder, graph: Graph, nodes: Tensor) -> Tensor:
        """The encoder's output at `nodes`, from the whole graph or, under `trainer=sampled`, a sample around them."""
        if self.inputs.sampling is None:
            graph, nodes = self._needed(encoder).to_train.around(graph, nodes)
        return embeddings_at(encoder, graph, nodes, self.inputs.sampling)

    def validate(self, encoder: Encoder) -> Validation:
        train = self.views["train"]
        val = self.views["val"]
        needed = self._needed(encoder)
        shares_graph = train.graph is val.graph
        asked = [val.nodes, self._curve_nodes, train.nodes if shares_graph else train.nodes[:0]]
        graph, rows = needed.to_validate.around(val.graph, torch.cat(asked))
        val_rows, curve_rows, train_rows = rows.split([len(nodes) for nodes in asked])
        encoding = train_encoding = encoder(with_team(graph, self.team))
        if not shares_graph:
            train_graph, train_rows = needed.to_train.around(train.graph, train.nodes)
            train_encoding = encoder(with_team(train_graph, self.team))
        val_output = self.head(encoding.output.index_select(0, val_rows))
        train_output = self.head(train_encoding.output.index_select(0, train_rows))
        supervision = self.supervision.for_epoch(val_output)
        metrics = {
            "val/loss": self.objective.loss(val_output, val.targets).item(),
            **supervision.epoch_scores("train", train_output),
            **supervision.epoch_scores("val", val_output),
        }
        embeddings = encoding.layers[-1]
        if graph is not val.graph:
            embeddings = embeddings.index_select(0, curve_rows)
        return Validation(metrics, embeddings, val.graph)

    def after_training(self, encoder: Encoder) -> None:
        self.supervision.decide(lambda: self._output(encoder, "val"))

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        outputs: dict[Graph, Tensor] = {}  # Parts may share a graph.
        metrics: Metrics = {}
        for part in scored_parts(self.parts, parts):
            graph, nodes, _ = self.views[part]
            if graph not in outputs:
                outputs[graph] = self.head(encoder(with_team(graph, self.team)).output)
            metrics |= self.supervision.scores(part, outputs[graph][nodes])
        return metrics

    def baselines(self) -> Metrics:
        return self.supervision.baseline()

    def test_output(self, encoder: Encoder) -> Tensor:
        return self._output(encoder, "test")

    def skill(self, part: str, score: float) -> float:
        return self.supervision.skill(part, score)

    def known_homophily(self) -> Homophily | None:
        if not self.labels.classes:
            return None
        known = np.concatenate([self.parts.train, self.parts.val])
        classes = np.full_like(self.labels.values, -1)
        classes[known] = self.labels.values[known]
        return homophily_of(self.data.among_real_nodes, classes)

    def predict(self, encoder: Encoder) -> Predictions:
        return self.predictor.predict(self.model_with(encoder), self.data, self.parts)

    def exposure(self) -> Exposure:
        network = self.data.network
        hashes = NetworkHashes(network, self.data.own_features)
        is_seen = np.zeros(network.link_index.shape[1], dtype=bool)
        sees_all = self.visible["train"] is EVERYTHING  # Picking all links out would copy them.
        is_seen[slice(None) if sees_all else self.visible["train"].links_in(network)] = True
        seen = hashes.of_labels(np.concatenate([self.parts.train, self.parts.val]), MOST_SEEN)
        seen |= hashes.of_edges(network.link_index if sees_all else network.link_index[:, is_seen], MOST_SEEN)
        held_out = hashes.of_labels(self.parts.test, MOST_HELD_OUT)
        held_out |= hashes.of_edges(network.link_index[:, ~is_seen], MOST_HELD_OUT)
        return Exposure(seen, seen, held_out)

    def headline(self) -> str:
        return f"{graph_sizes(self.graph)}; {split_sizes(self.parts)}"

    def describe(self) -> dict[str, str]:
        facts = describe_graph(self.graph) | {"split": split_sizes(self.parts)} | self.objective.describe(self.labels)
        if self.labels.classes:
            facts |= describe_homophily(self.data.among_real_nodes, self.labels.values)
        return facts

    def notes(self) -> list[str]:
        return super().notes() + self.objective.notes()

    def warnings(self) -> list[str]:
        known = np.concatenate([self.parts.train, self.parts.val])
        of_copies = leaks.warn_of_copies(self.graph.x, self.data.own_feature_names, self.labels, known)
        shared = self.predictor.preprocessor.state.links.shared_columns
        of_copies += leaks.warn_of_shared_copies(self.data.network, shared, self.labels, known)
        return of_copies + self.objective.warnings(self.labels, self.parts)

    def unused_options(self) -> dict[str, str]:
        return self.data.unused_options | {"dataset.edge_split": "task=node splits nodes"}

    @cached_property
    def _curve_nodes(self) -> Tensor:
        return nodes_for_curve(self.views["val"].graph.num_nodes).to(self.inputs.device)

    def _needed(self, encoder: Encoder) -> NeededRows:
        if self._needed_rows is None or self._needed_rows.encoder is not encoder:
            train = self.views["train"]
            val = self.views["val"]
            watched = torch.cat([val.nodes, self._curve_nodes])
            keep_all = self.computes_all or not has_only_known_classes(self)
            self._needed_rows = NeededRows(encoder, (train.graph, train.nodes), (val.graph, watched), keep_all)
        return self._needed_rows

    def _output(self, encoder: Encoder, part: str) -> Tensor:
        graph, nodes, _ = self.views[part]
        return self.head(encoder(with_team(graph, self.team)).output)[nodes]

    def _view(self, part: str) -> View:
        nodes = self.parts[part]
        targets = self.supervision.targets(nodes)
        graph = self.graph
        visible = self.visible[part]
        if visible.nodes is not None:
            graph = self.predictor.preprocessor.transform(self.data.network, visible).to(self.inputs.device)
            nodes = np.searchsorted(visible.nodes, nodes)
        return View(graph, torch.from_numpy(nodes).to(self.inputs.device), targets)
