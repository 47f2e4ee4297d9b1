"""Predicting typed links: ComplEx or DistMult, with filtered ranking."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.readout.decoders import DecoderName, complex_product
from gnnrun.tasks.items import find_item, find_pair, spread_sample
from gnnrun.tasks.links.link import CHUNK_CELLS, LinkTask, best_of, link_outcome
from gnnrun.tasks.objectives import metrics
from gnnrun.tasks.task import Metrics, Predictions, Subject

MOST_CANDIDATES = 2048
MOST_TRAIN_RANKED = 5000
MOST_TWO_WAY = 0.02


class Answers:
    """The tails of some triples, grouped by their question (head, relation)."""

    def __init__(self, triples: np.ndarray, nodes: int) -> None:
        self.nodes = nodes
        self.questions, row = np.unique(triples[2] * nodes + triples[0], return_inverse=True)
        self.tails = sparse.csr_array(
            (np.ones(len(row), dtype=bool), (row, triples[1])), shape=(len(self.questions), nodes)
        )

    def to(self, triples: np.ndarray) -> sparse.csr_array:
        return self.tails[np.searchsorted(self.questions, triples[2] * self.nodes + triples[0])]


class TripleTask(LinkTask):
    """score(h, r, t) = Σ h·r·t with DistMult, and the real part of Σ h·r·conj(t) with ComplEx, which knows direction.

    Asking for a head is asking for the tail of the inverse relation, which has a vector of its own. A triple is a
    column of (head, tail, relation). Only nodes of the true tail's kind are candidates.
    """

    def prepare(self, decoder: DecoderName) -> None:
        if decoder not in ("auto", "distmult", "complex", "symmetric"):
            raise InputError(f"task.decoder={decoder} cannot tell edge types apart. Use complex or distmult.")
        if decoder == "complex" and not self.links.directed:
            raise InputError("task.decoder=complex is for directed links. Leave it out, or add dataset.directed=true.")
        self.knows_direction = self.links.directed and decoder in ("auto", "complex")
        self.idle["task.negatives"] = "typed links are trained against all candidates"
        self.score, self.shown = "mrr", ("mrr", "hits_at_10")
        self.relation_count = len(self.links.type_names)
        self.relations = nn.Parameter(torch.randn(2 * self.relation_count, self.out_channels))
        self.bias = nn.Parameter(torch.zeros(2 * self.relation_count))
        assert self.links.type is not None
        self.triples = np.vstack([self.links.index, self.links.type])
        self.true = Answers(self._both_ways(self.triples), len(self.network))
        if self.inputs.split is not None:
            self.taught = Answers(self._both_ways(self.triples[:, self.parts.train]), len(self.network))
            self.is_one_way = self._one_way_relations()

    def _one_way_relations(self) -> np.ndarray:
        """For each relation and each inverse: whether training hardly ever has it both ways between two nodes."""
        head, tail, relation = self.triples[:, self.parts.train]
        nodes = len(self.network)
        forwards, backwards = ((relation * nodes + a) * nodes + b for a, b in ((head, tail), (tail, head)))
        both_ways = np.bincount(relation, np.isin(backwards, forwards), self.relation_count)
        return np.tile(both_ways <= MOST_TWO_WAY * np.bincount(relation, minlength=self.relation_count), 2)

    def batches(self) -> Iterable[np.ndarray]:
        size = CHUNK_CELLS // min(len(self.network), MOST_CANDIDATES) // 2
        size = self.inputs.sampling.batch_size if self.inputs.sampling else size
        return [batch.numpy() for batch in torch.randperm(len(self.taught.questions)).split(size)]

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        """Is each node an answer to each question? In a large graph, the true answers and a sample stand for all."""
        nodes, tails = len(self.network), self.taught.tails[batch]
        relation, head = map(self.tensor, np.divmod(self.taught.questions[batch], nodes))
        candidates = np.arange(nodes)
        if nodes > MOST_CANDIDATES:
            answers = tails.indices[
                tails.indptr[:-1] + torch.randint(2**31, (len(batch),)).numpy() % np.diff(tails.indptr)
            ]
            candidates = np.union1d(answers, torch.randint(nodes, (MOST_CANDIDATES // 2,)).numpy())
        rows = self.rows_at(encoder, self.graph, torch.cat([head, self.tensor(candidates)]))
        logits = self._against(rows, torch.arange(len(head), device=head.device), relation, rows[len(head) :])
        is_answer = tails[:, candidates].toarray()
        loss = F.binary_cross_entropy_with_logits(logits, self.tensor(is_answer).to(logits.dtype))
        if not self.knows_direction:
            return loss
        # Nothing asks where a company works, so only this teaches that it does not work at a person.
        question, answer = is_answer.nonzero()
        relation_of = self.taught.questions[batch][question] // nodes
        turned = np.stack([len(head) + answer, question, relation_of])[:, self.is_one_way[relation_of]]
        return loss + F.softplus(self.logits(rows, self.tensor(turned))).sum() / logits.numel()

    def logits(self, rows: Tensor, pairs: Tensor) -> Tensor:
        head, tail, relation = pairs
        return (self._questions(rows, head, relation) * rows.index_select(0, tail)).sum(1) + self.bias[relation]

    def scores(self, part: str, rows: Tensor) -> Metrics:
        chosen = self.parts[part]
        chosen = spread_sample(chosen, MOST_TRAIN_RANKED) if part == "train" else chosen
        asked = self._both_ways(self.triples[:, chosen])
        ranks = self._ranks(
            asked,
            lambda chunk: self._against(rows, self.tensor(chunk[0]), self.tensor(chunk[2]), rows).float().cpu().numpy(),
        )
        loss = F.softplus(-self.logits(rows, self.tensor(asked))).mean().item()
        return {f"{part}/loss": loss} | metrics.of_ranks(part, ranks, (1, 3, 10))

    def baselines(self) -> Metrics:
        """Candidates ranked by how often they answer the relation in training."""
        _, tail, relation = self._both_ways(self.triples[:, self.parts.train])
        counts = sparse.csr_array(
            (np.ones(len(tail)), (relation, tail)), shape=(len(self.relations), len(self.network))
        )
        ranks = self._ranks(self._both_ways(self.triples[:, self.parts.test]), lambda chunk: counts[chunk[2]].toarray())
        return metrics.of_ranks("baseline", ranks, (1, 3, 10))

    def predict(self, encoder: Encoder) -> Predictions:
        if self.inputs.split is None:
            return super().predict(encoder)
        rows = encoder(self.graph).output
        tables = [self.table(rows, self.triples[:, self.parts[part]], split=part, label=1) for part in ("val", "test")]
        return Predictions(pd.concat(tables), self.network.ids, rows)

    def table(self, rows: Tensor, pairs: np.ndarray, **columns: Any) -> pd.DataFrame:
        table = super().table(rows, pairs, **columns)
        table.insert(2, "relation", np.array(self.links.type_names, dtype=object)[pairs[2]])
        head, tail = self.network.ids[pairs[:2]]
        return table.assign(id=head + "," + table["relation"].to_numpy(dtype=object) + "," + tail)

    def best_links(self, rows: Tensor, count: int) -> pd.DataFrame:
        """For each node and each relation that it has, the best tails that are not yet known."""
        asked = self.triples[
            :, np.unique(self.triples[0] * self.relation_count + self.triples[2], return_index=True)[1]
        ]
        found = []
        for chunk in self._chunks(asked):
            scores = self._against(rows, self.tensor(chunk[0]), self.tensor(chunk[2]), rows)
            row, tail, rank = best_of(scores, sparse.csr_array(self._excluded(chunk)), count)
            found.append(np.stack([chunk[0, row], tail, chunk[2, row], rank]))
        best = np.concatenate(found, axis=1)
        return self.table(rows, best[:3], rank=best[3]).drop(columns="prediction")

    def subject(self, item: str, encoder: Encoder) -> Subject:
        names = [name for name in self.links.type_names if f",{name}," in item]
        if not names:
            raise InputError(f"--item {item!r} must be HEAD,RELATION,TAIL, with a relation of the data.")
        relation = find_item(np.array(self.links.type_names), names[0])
        triple = self.tensor(np.array([[0], [1], [relation]]))
        nodes = find_pair(self.network.ids, item.replace(f",{names[0]},", ",", 1))
        return self.around(nodes, encoder, lambda rows: self.logits(rows, triple), link_outcome)

    def _both_ways(self, triples: np.ndarray) -> np.ndarray:
        inverse = np.stack([triples[1], triples[0], triples[2] + self.relation_count * self.links.directed])
        return np.concatenate([triples, inverse], axis=1)

    def _against(self, rows: Tensor, head: Tensor, relation: Tensor, candidates: Tensor) -> Tensor:
        return self._questions(rows, head, relation) @ candidates.T + self.bias[relation, None]

    def _questions(self, rows: Tensor, head: Tensor, relation: Tensor) -> Tensor:
        """[questions, width], whose dot product with a tail's row is the score."""
        product = complex_product if self.knows_direction else torch.mul
        return product(rows.index_select(0, head), self.relations.index_select(0, relation))

    def _chunks(self, triples: np.ndarray) -> list[np.ndarray]:
        return np.array_split(
            triples, min(triples.shape[1], 1 + triples.shape[1] * len(self.network) // CHUNK_CELLS), axis=1
        )

    def _excluded(self, triples: np.ndarray) -> np.ndarray:
        """Every known answer, and nodes of another type."""
        kinds = self.network.node_type if self.candidates.kinds is None else self.candidates.kinds
        return self.true.to(triples).toarray() | (False if kinds is None else kinds[triples[1], None] != kinds)

    def _ranks(self, triples: np.ndarray, score: Any) -> np.ndarray:
        ranks = []
        for chunk in self._chunks(triples):
            scores, rivals = score(chunk), ~self._excluded(chunk)
            own = scores[np.arange(len(scores)), chunk[1], None]
            ranks.append(1 + (rivals & ~(scores <= own)).sum(1) + (rivals & (scores == own)).sum(1) / 2)
        return np.concatenate(ranks)
