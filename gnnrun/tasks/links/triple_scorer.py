"""Typed links, trained against all candidates and ranked with the known answers filtered out."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gnnrun.data.records import Parts
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.models.heads.links import TripleHead
from gnnrun.models.sparse import Pattern
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.links.scorer import Embed, HeldOut, on_device
from gnnrun.tasks.objectives.metrics import Metrics, of_ranks, rank_metrics
from gnnrun.tasks.predictors.links.triples import CHUNK_CELLS, Answers, KnownTriples
from gnnrun.tasks.task import Scoring

MOST_CANDIDATES = 2048
MOST_TRAIN_RANKED = 5000
MOST_TWO_WAY = 0.02
HITS_AT = (1, 3, 10)


class TripleScorer:
    """A batch is some questions of the training part, in both directions."""

    scoring = Scoring(score="mrr", shown=("mrr", "hits_at_10"))
    metrics = rank_metrics(HITS_AT)

    def __init__(self, inputs: Inputs, known: KnownTriples, parts: Parts, head: TripleHead) -> None:
        self.inputs = inputs
        self.known = known
        self.parts = parts
        self.head = head
        self.train = known.all[:, parts.train]
        self.taught = Answers(known.both_ways(self.train), known.num_nodes)
        self._is_one_way = self._one_way_relations()

    def batches(self, generator: torch.Generator) -> Iterable[np.ndarray]:
        if self.inputs.sampling is None:
            size = CHUNK_CELLS // min(self.known.num_nodes, MOST_CANDIDATES) // 2
        else:
            size = self.inputs.sampling.size_for(len(self.taught))
        return [batch.numpy() for batch in torch.randperm(len(self.taught), generator=generator).split(size)]

    def loss(self, embed: Embed, batch: np.ndarray) -> Tensor:
        """Is each candidate an answer to each question?"""
        device = self.inputs.device
        tails = self.taught.tails[batch]
        relation = self.taught.relations[batch]
        candidates = self._candidates(tails)
        # The questions' heads come first, and then the candidates.
        z, rows = embed(on_device(np.concatenate([self.taught.heads[batch], candidates]), device))
        of_heads, of_candidates = z.index_select(0, rows).split([len(batch), len(candidates)])
        asked = on_device(relation, device)
        logits = self.head.against(of_heads, torch.arange(len(batch), device=device), asked, of_candidates).float()

        # The cross-entropy is softplus(logit), less the logit for an answer. So it needs no table of targets.
        answers = np.stack(tails[:, candidates].nonzero()).astype(np.int64)
        cells = on_device(np.ravel_multi_index(tuple(answers), logits.shape), device)
        total = F.softplus(logits).sum() - logits.flatten().index_select(0, cells).sum()
        if self.head.is_complex:
            # Nothing asks where a company works, so only this teaches that it does not work at a person.
            question, answer = on_device(answers[:, self._is_one_way[relation[answers[0]]]], device)
            pairs = Pattern(question, answer, (len(batch), len(candidates)))
            total = total + F.softplus(self.head.turned(of_heads, asked, of_candidates, pairs).float()).sum()
        return total / logits.numel()

    def scores(self, part: str, z: Tensor) -> Metrics:
        chosen = spread_sample(self.parts.train, MOST_TRAIN_RANKED) if part == "train" else self.parts[part]
        asked = self.known.both_ways(self.known.all[:, chosen])

        def against_all(triples: np.ndarray) -> np.ndarray:
            head, _, relation = on_device(triples, z.device)
            return self.head.against(z, head, relation, z).float().cpu().numpy()

        loss = F.softplus(-self.head(z, on_device(asked, z.device))).mean().item()
        return {"loss": loss, **of_ranks(self._ranks(asked, against_all), HITS_AT)}

    def validation_scores(self, metric: str, z: Tensor) -> Metrics:
        return self.scores("val", z)

    def baseline(self) -> Metrics:
        """Candidates ranked by how often they answer the relation in training."""
        _, tail, relation = self.known.both_ways(self.train)
        shape = (2 * self.known.num_relations, self.known.num_nodes)
        counts = sparse.csr_array((np.ones(len(tail)), (relation, tail)), shape=shape)
        asked = self.known.both_ways(self.known.all[:, self.parts.test])
        return of_ranks(self._ranks(asked, lambda triples: counts[triples[2]].toarray()), HITS_AT)

    def held_out(self) -> list[HeldOut]:
        return [HeldOut(self.known.all[:, self.parts[part]], part, label=1) for part in ("val", "test")]

    def _candidates(self, tails: sparse.csr_array) -> np.ndarray:
        """Every node or, in a large graph, one true answer to each question and a sample of the others."""
        num_nodes = self.known.num_nodes
        if num_nodes <= MOST_CANDIDATES:
            return np.arange(num_nodes)
        which = torch.randint(2**31, (tails.shape[0],)).numpy() % np.diff(tails.indptr)
        answers = tails.indices[tails.indptr[:-1] + which]
        return np.union1d(answers, torch.randint(num_nodes, (MOST_CANDIDATES // 2,)).numpy())

    def _one_way_relations(self) -> np.ndarray:
        """For each relation and each inverse: whether training hardly ever has it both ways between two nodes."""
        head, tail, relation = self.train
        num_nodes = self.known.num_nodes
        forwards = (relation * num_nodes + head) * num_nodes + tail
        backwards = (relation * num_nodes + tail) * num_nodes + head
        num_two_way = np.bincount(relation, np.isin(backwards, forwards), self.known.num_relations)
        sizes = np.bincount(relation, minlength=self.known.num_relations)
        return np.tile(num_two_way <= MOST_TWO_WAY * sizes, 2)

    def _ranks(self, triples: np.ndarray, against_all: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Of each triple's tail among its rivals. A tie is half a place, and a NaN loses to all."""
        ranks = []
        for chunk in self.known.in_chunks(triples):
            scores = against_all(chunk)
            own = scores[np.arange(len(scores)), chunk[1], None]
            is_rival = ~self.known.excluded(chunk)
            num_better = (is_rival & ~(scores <= own)).sum(1)
            num_tied = (is_rival & (scores == own)).sum(1)
            ranks.append(1 + num_better + num_tied / 2)
        return np.concatenate(ranks)
