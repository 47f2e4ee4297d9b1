"""Applying a model to pairs of nodes, or to triples.

A link is a column of (source, target), or of (head, tail, relation).
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Record
from gnnrun.datasets.own.edges.pairs import read_pairs
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.links import transform_links
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.models.heads.links import LinkHead, NeighbourHead, PairHead
from gnnrun.models.heads.triples import TripleForm, TripleHead
from gnnrun.models.model import Model, Shape
from gnnrun.models.readout.decoders import DecoderName
from gnnrun.tasks.items import find_pair
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.explanation import ExplanationTarget, target_around
from gnnrun.tasks.predictors.links.candidates import AnyPair, CandidateName, Matching
from gnnrun.tasks.predictors.links.data import LinkData
from gnnrun.tasks.predictors.links.proposals import best_pairs, best_triples
from gnnrun.tasks.predictors.links.scores import LinkScores
from gnnrun.tasks.predictors.network import NetworkData, as_network, pair_columns, require_links
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, Query
from gnnrun.tasks.predictors.top import USUAL_TOP

TYPED_DECODERS = ("complex", "rotate", "distmult")


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkPredictor(Predictor[LinkData]):
    preprocessor: NetworkPreprocessor
    decoder: DecoderName = "auto"
    candidates: CandidateName = "matching"
    trains_by_softmax: bool = False

    def prepare(self, record: Record, visible: Visible = EVERYTHING) -> LinkData:
        network = as_network(record)
        require_links(network)
        links = transform_links(network, self.preprocessor.state.links)
        assert links is not None
        candidates = Matching(links, network) if self.candidates == "matching" else AnyPair(links, len(network))
        return LinkData(NetworkData.of(network, self.preprocessor, self.device, visible), links, candidates)

    def example(self, data: LinkData) -> Graph:
        return data.nodes.graph

    def shape_of(self, data: LinkData) -> Shape:
        num_types = 0 if data.links.type is None else len(data.links.type_names)
        return replace(super().shape_of(data), directed=data.links.directed, link_types=num_types)

    def make_head(self, shape: Shape) -> LinkHead:
        self._require_suitable_decoder(shape)
        if shape.link_types:
            return TripleHead(shape.link_types, self.width, self._triple_form(shape), self.trains_by_softmax)
        if self.decoder == "ncn":
            return NeighbourHead(self.width, shape.directed)
        return PairHead(self.decoder, self.width, shape.directed)

    def predict(self, model: Model, data: LinkData) -> Predictions:
        """Each node's best new links."""
        ids, z = self.embed(model, data)
        return Predictions(_best_links(LinkScores(model.head, z, data.links.index), data, Query()), ids, z)

    def embed(self, model: Model, data: LinkData) -> tuple[np.ndarray, Tensor]:
        return data.nodes.network.ids, data.nodes.of_real_nodes(model.encoder(data.nodes.graph).output)

    def answer(self, model: Model, data: LinkData, query: Query) -> pd.DataFrame:
        """With every known link in the graph, those that training held out too."""
        network = data.nodes.network
        z = data.nodes.of_real_nodes(model.encoder(self.preprocessor.transform(network).to(self.device)).output)
        scores = LinkScores(model.head, z, data.links.index)
        if query.pairs is None:
            return _best_links(scores, data, query)
        links = read_pairs(query.pairs, network, data.links.type_names)
        return link_table(data, links, _chances_if_possible(scores, data, links))

    def notes(self, data: LinkData) -> list[str]:
        notes = self.preprocessor.notes(data.nodes.network)
        if data.candidates.kinds is None:
            return notes
        return ["Only pairs whose kinds of node some link joins are scored and proposed.", *notes]

    def explanation_target(self, model: Model, data: LinkData, item: str) -> ExplanationTarget:
        if self.decoder == "ncn":
            raise InputError(
                "task.decoder=ncn reads common neighbours outside the layers, where no mask reaches them. To explain a "
                "link, train with task.decoder=mlp."
            )
        relation: list[int] = []
        if data.links.type is not None:
            name = relation_in(item, data.links.type_names)
            relation = [data.links.type_names.index(name)]
            item = item.replace(f",{name},", ",", 1)

        def logit(graph: Graph, ends: Tensor) -> Tensor:
            link = torch.cat([ends, ends.new_tensor(relation)])
            return model(graph, link[:, None]).values

        nodes = find_pair(data.nodes.network.ids, item)
        return target_around(data.nodes, nodes, model.encoder.capabilities.reach, logit, link_outcome)

    def _triple_form(self, shape: Shape) -> TripleForm:
        if self.decoder == "rotate":
            return "rotate"
        return "complex" if shape.directed and self.decoder in ("auto", "complex") else "distmult"

    def _require_suitable_decoder(self, shape: Shape) -> None:
        decoder = self.decoder
        if shape.link_types and decoder not in ("auto", "symmetric", *TYPED_DECODERS):
            raise InputError(f"task.decoder={decoder} cannot tell edge types apart. Use complex, rotate or distmult.")
        if not shape.link_types and decoder in TYPED_DECODERS:
            raise InputError(
                f"task.decoder={decoder} needs edge types. Leave it out, or name the column with dataset.edge_type."
            )
        if not shape.directed and decoder in ("roles", "complex", "rotate"):
            raise InputError(
                f"task.decoder={decoder} is for directed links. Leave it out, or add dataset.directed=true."
            )


def link_table(data: LinkData, links: np.ndarray, chances: np.ndarray, **columns: Any) -> pd.DataFrame:
    """`columns` go between the ends and the prediction."""
    network = data.nodes.network
    table = pd.DataFrame(
        {**pair_columns(network, links[:2]), **columns, "prediction": (chances > 0.5).astype(int), "score": chances}
    )
    if data.links.type is not None:
        head, tail = network.ids[links[:2]]
        relation = np.array(data.links.type_names, dtype=object)[links[2]]
        table.insert(2, "relation", relation)
        table["id"] = head + "," + relation + "," + tail
    return table


def _chances_if_possible(scores: LinkScores, data: LinkData, links: np.ndarray) -> np.ndarray:
    """0 for kinds of node that no link joins. Training hardly met such a pair, so its logit would mean nothing."""
    chances = scores.chances(links)
    is_possible = data.candidates.possible(links[0], links[1])
    return chances if is_possible is None else chances * is_possible


def _best_links(scores: LinkScores, data: LinkData, query: Query) -> pd.DataFrame:
    nodes = query.wanted_among(data.nodes.network.ids, "source")
    count = query.top or USUAL_TOP
    if isinstance(scores.head, TripleHead):
        links, ranks = best_triples(scores.head, scores.z, nodes, data.known_triples, count)
    else:
        source, target, ranks = best_pairs(scores.against_all, nodes, data.candidates, data.links.index, count)
        links = np.stack([source, target])
    chances = _chances_if_possible(scores, data, links)
    return link_table(data, links, chances, rank=ranks).drop(columns="prediction")


def relation_in(item: str, relations: tuple[str, ...]) -> str:
    for name in relations:
        if f",{name}," in item:
            return name
    raise InputError(f"--item {item!r} must be HEAD,RELATION,TAIL, with a relation of the data.")


def link_outcome(logit: Tensor) -> Outcome:
    is_link = logit.item() > 0
    sign = 1 if is_link else -1
    return Outcome(
        text="a link" if is_link else "no link",
        distance=lambda other: ((other - logit).square() / logit.square().clamp(min=1)).sum(),
        value=lambda other: (sign * other).sigmoid().item(),
    )
