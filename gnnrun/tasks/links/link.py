"""`task=link`: which links exist, and with edge types, which triples."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.visible import Visible
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.links import NeighbourHead
from gnnrun.models.heads.triples import TripleHead
from gnnrun.models.readout.decoders import DecoderName
from gnnrun.models.speedups.shared_layers import with_team
from gnnrun.options import Count, NonNegative
from gnnrun.tasks.exposure import MOST_HELD_OUT, MOST_SEEN, Exposure, NetworkHashes
from gnnrun.tasks.inputs import Inputs, fit_network
from gnnrun.tasks.items import graph_sizes, split_sizes
from gnnrun.tasks.links.neighbour_scorer import NeighbourScorer
from gnnrun.tasks.links.pair_scorer import PairScorer
from gnnrun.tasks.links.scorer import Scorer
from gnnrun.tasks.links.triple_losses import LinkLoss
from gnnrun.tasks.links.triple_scorer import TripleScorer
from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.top_quality import MOST_ASKED, POPULARITY, TOP, sources_to_ask, top_quality
from gnnrun.tasks.popularity import by_popularity
from gnnrun.tasks.predictors.links.candidates import CandidateName
from gnnrun.tasks.predictors.links.data import LinkData
from gnnrun.tasks.predictors.links.predictor import LinkPredictor, link_table
from gnnrun.tasks.predictors.links.proposals import best_pairs
from gnnrun.tasks.predictors.links.scores import LinkScores
from gnnrun.tasks.predictors.network import as_network, require_links
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.top import ScoreAll
from gnnrun.tasks.sampling import embeddings_with
from gnnrun.tasks.splitting import pair_keys, split_links, training_links
from gnnrun.tasks.task import Task, TaskCapabilities, Validation, scored_parts

MOST_PRODUCTS = 10**8
"""To judge `--top`, about so many pairs are scored by a dot product."""
MOST_PASSES = 10**6
"""Or so many by an MLP."""
FEWEST_ASKED = 50
"""Of the sources, however large the graph."""


class LinkTask(Task):
    """Messages pass over the training links alone, in validation and in testing too."""

    predictor_class = LinkPredictor
    capabilities = TaskCapabilities(on_one_network=True, samples_neighbours=True)
    predictor: LinkPredictor
    data: LinkData

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        decoder: DecoderName = "auto",
        loss: LinkLoss = "auto",
        penalty: NonNegative = 0.005,
        negatives: Count = 1,
        candidates: CandidateName = "matching",
    ) -> None:
        network = as_network(inputs.record)
        links = require_links(network)
        if loss == "softmax" and links.type is None:
            raise InputError("task.loss=softmax is for links with types. Leave it out.")
        if decoder == "ncn" and inputs.sampling is not None:
            raise InputError("task.decoder=ncn needs all of each node's neighbours. Use trainer=full.")
        split = split_links(network, links, inputs.split)
        visible = Visible(links=training_links(links, split.parts))
        predictor = self.predictor_class(
            preprocessor=fit_network(inputs, network, np.arange(len(network)), visible=visible),
            device=inputs.device,
            width=inputs.width,
            decoder=decoder,
            candidates=candidates,
            trains_by_softmax=links.type is not None and loss != "binary",
        )
        super().__init__(inputs, predictor, predictor.prepare(network, visible), split)

        self.head = predictor.make_head(self.shape)
        self.visible = visible
        self.scorer: Scorer
        if isinstance(self.head, TripleHead):
            self.scorer = TripleScorer(inputs, self.data.known_triples, split.parts, self.head, penalty)
        elif isinstance(self.head, NeighbourHead):
            self.scorer = NeighbourScorer(inputs, self.data, split.parts, self.head, negatives)
        else:
            self.scorer = PairScorer(inputs, self.data, split.parts, self.head, negatives)
        self.scoring = self.scorer.scoring.with_metric(metric, self.scorer.metrics, "these links")
        if predictor.trains_by_softmax:
            self.kept_in_a_refit = ["head.calibration"]
        if isinstance(self.scorer, PairScorer):
            self.scorer.require_enough_rivals(self.scoring.score)

    @property
    def graph(self) -> Graph:
        return self.data.nodes.graph

    def batches(self, generator: torch.Generator) -> Iterable[Any]:
        return self.scorer.batches(generator)

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        def embed(nodes: Tensor) -> tuple[Tensor, Tensor]:
            z, rows = embeddings_with(encoder, self.scorer.graph_for(self.graph, batch), nodes, self.inputs.sampling)
            has_virtual_nodes = self.inputs.sampling is None and len(z) > len(self.data.nodes.network)
            return self.data.nodes.of_real_nodes(z) if has_virtual_nodes else z, rows

        return self.scorer.loss(embed, batch)

    def validate(self, encoder: Encoder) -> Validation:
        z, layers = encoder(with_team(self.graph, self.team))
        scores = self.scorer.validation_scores(self.scoring.score, self.data.nodes.of_real_nodes(z), self.team)
        metrics = {f"val/{name}": scores[name] for name in ("loss", self.scoring.score)}
        return Validation(metrics, layers[-1], self.graph)

    def after_training(self, encoder: Encoder) -> None:
        if isinstance(self.scorer, TripleScorer):
            self.scorer.calibrate(self._embeddings(encoder))

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        z = self._embeddings(encoder)
        metrics: Metrics = {}
        for part in scored_parts(self.parts, parts):
            scores = self.scorer.scores(part, z, self.team)
            del scores["loss"]
            metrics |= prefixed(part, scores)
        return metrics

    def top_quality(self, encoder: Encoder) -> Metrics:
        """Triples are ranked against all nodes anyway, and so their own metrics say it."""
        if isinstance(self.scorer, TripleScorer):
            return {}
        links = self.data.links.index
        candidates = self.data.candidates
        known = np.delete(links, self.parts.test, axis=1)
        wanted = candidates.as_matrix(links[:, self.parts.test])
        has_own_pass = self.predictor.decoder in ("mlp", "ncn")  # For each pair, which costs a hundred dot products.
        most_sources = (MOST_PASSES if has_own_pass else MOST_PRODUCTS) // candidates.num_nodes
        sources = sources_to_ask(wanted, int(np.clip(most_sources, FEWEST_ASKED, MOST_ASKED)))
        z = self._embeddings(encoder)
        scores = LinkScores(self.head, z, links[:, self.visible.links])

        def quality_of(score: ScoreAll) -> Metrics:
            return top_quality(best_pairs(score, sources, candidates, known, TOP), wanted, sources)

        popular = by_popularity(candidates.as_matrix(known).sum(0))
        return prefixed("test", quality_of(scores.against_all)) | prefixed(POPULARITY, quality_of(popular))

    def baselines(self) -> Metrics:
        return self.scorer.baselines()

    def predict(self, encoder: Encoder) -> Predictions:
        """The held-out links, and the pairs that they were ranked against. A refit has none, and proposes new links."""
        if not self.parts.holds_out:
            return self.predictor.predict(self.model_with(encoder), self.data)
        z = self._embeddings(encoder)
        scores = LinkScores(self.head, z, self.data.links.index[:, self.visible.links])
        tables = [
            link_table(self.data, links, scores.chances(links), split=part, label=label)
            for links, part, label in self.scorer.held_out()
        ]
        return Predictions(pd.concat(tables), self.data.nodes.network.ids, z)

    def exposure(self) -> Exposure:
        network = self.data.nodes.network
        hashes = NetworkHashes(network, self.data.nodes.own_features)
        visible = self.data.links.index[:, self.visible.links]
        held_out = self.data.links.index[:, np.concatenate([self.parts.val, self.parts.test])]
        is_new = ~np.isin(pair_keys(held_out, len(network)), pair_keys(visible, len(network)))
        seen = hashes.of_edges(visible, MOST_SEEN)
        return Exposure(seen, seen, hashes.of_edges(held_out[:, is_new], MOST_HELD_OUT))

    def headline(self) -> str:
        return f"{graph_sizes(self.graph)}; {split_sizes(self.parts)}"

    def describe(self) -> dict[str, str]:
        return describe_graph(self.graph) | {"split": split_sizes(self.parts)}

    def warnings(self) -> list[str]:
        if isinstance(self.scorer, NeighbourScorer) and not self.scorer.closes_triangles():
            return [
                "No training link has a common neighbour, as in a bipartite graph, so task.decoder=ncn gains nothing."
            ]
        return []

    def unused_options(self) -> dict[str, str]:
        unused = dict(self.data.nodes.unused_options)
        if isinstance(self.scorer, TripleScorer):
            unused["task.negatives"] = "typed links are trained against all candidates"
        if not self.predictor.trains_by_softmax:
            unused["task.penalty"] = "it is part of the softmax loss of typed links"
        return unused

    def _embeddings(self, encoder: Encoder) -> Tensor:
        return self.data.nodes.of_real_nodes(encoder(with_team(self.graph, self.team)).output)
