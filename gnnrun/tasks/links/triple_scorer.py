"""Typed links, ranked against all candidates with the known answers filtered out."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.data.records import Parts
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.models.heads.triples import TripleHead
from gnnrun.processes.team import Team
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.links.scorer import Embed, HeldOut, Scorer
from gnnrun.tasks.links.triple_losses import BinaryLoss, SoftmaxLoss
from gnnrun.tasks.objectives.decisions.calibration import Calibration
from gnnrun.tasks.objectives.metrics import Metrics, of_ranks, prefixed, rank_metrics
from gnnrun.tasks.predictors.links.triples import KnownTriples
from gnnrun.tasks.task import Scoring

MOST_TRAIN_RANKED = 5000
MOST_CALIBRATING = 20_000
HITS_AT = (1, 3, 10)


class TripleScorer(Scorer):
    scoring = Scoring(score="mrr", shown=("mrr", "hits_at_10"))
    metrics = rank_metrics(HITS_AT)

    def __init__(self, inputs: Inputs, known: KnownTriples, parts: Parts, head: TripleHead, penalty: float) -> None:
        self.known = known
        self.parts = parts
        self.head = head
        self.train = known.all[:, parts.train]
        self.uses_softmax = head.calibration is not None
        self.training_loss: SoftmaxLoss | BinaryLoss = (
            SoftmaxLoss(inputs, known, self.train, head, penalty)
            if self.uses_softmax
            else BinaryLoss(inputs, known, self.train, head)
        )

    def batches(self, generator: torch.Generator) -> Iterable[Any]:
        return self.training_loss.batches(generator)

    def loss(self, embed: Embed, batch: Any) -> Tensor:
        return self.training_loss(embed, batch)

    def calibrate(self, z: Tensor) -> None:
        """So that a chance is that of a triple against one whose tail was drawn at random, as it is for pairs.

        It is fitted on validation's triples. A refit has none, and keeps that of the first fit.
        """
        if self.head.calibration is None or not self.parts.holds_out:
            return
        true = self.known.all[:, spread_sample(self.parts.val, MOST_CALIBRATING)]
        false = self.known.with_other_tails(true, np.random.default_rng(0))
        head, tail, relation = send(np.hstack([true, false]), z.device)
        scores = self.head.scores(z[head], relation, z[tail]).double().cpu().numpy()
        centre, spread = scores.mean(), scores.std() + 1e-9  # The fit expects numbers of a logit's size.
        fitted = Calibration.fit((scores - centre) / spread, np.arange(len(scores)) < true.shape[1])
        slope = fitted.slope / spread
        self.head.calibration.copy_(torch.tensor([slope, fitted.bias - slope * centre]))

    def scores(self, part: str, z: Tensor, team: Team) -> Metrics:
        chosen = spread_sample(self.parts.train, MOST_TRAIN_RANKED) if part == "train" else self.parts[part]
        asked = self.known.both_ways(self.known.all[:, chosen])
        losses = []

        def against_all(triples: np.ndarray) -> np.ndarray:
            head, tail, relation = send(triples, z.device)
            scores = self.head.against(z[head], relation, z).float()
            losses.append(self._summed_loss(scores, tail))
            return scores.cpu().numpy()

        ranks = np.concatenate(team.gathered(self._ranks(asked[:, team.share_of(asked.shape[1])], against_all)))
        return {"loss": sum(team.gathered(sum(losses))) / len(ranks), **of_ranks(ranks, HITS_AT)}

    def validation_scores(self, metric: str, z: Tensor, team: Team) -> Metrics:
        return self.scores("val", z, team)

    def baselines(self) -> Metrics:
        """Candidates ranked by how often they answer the relation in training."""
        _, tail, relation = self.known.both_ways(self.train)
        shape = (2 * self.known.num_relations, self.known.num_nodes)
        counts = sparse.csr_array((np.ones(len(tail), dtype=np.float32), (relation, tail)), shape=shape)
        asked = self.known.both_ways(self.known.all[:, self.parts.test])
        return prefixed("baseline", of_ranks(self._ranks(asked, lambda triples: counts[triples[2]].toarray()), HITS_AT))

    def held_out(self) -> list[HeldOut]:
        return [HeldOut(self.known.all[:, self.parts[part]], part, label=1) for part in ("val", "test")]

    def _summed_loss(self, scores: Tensor, tail: Tensor) -> float:
        if self.uses_softmax:
            return F.cross_entropy(scores, tail, reduction="sum").item()
        return F.softplus(-scores.gather(1, tail[:, None])).sum().item()

    def _ranks(self, triples: np.ndarray, against_all: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Of each triple's tail among its rivals. A tie is half a place, and a NaN loses to all."""
        ranks = [np.empty(0)]
        for chunk in self.known.in_chunks(triples):
            scores = against_all(chunk)
            own = scores[np.arange(len(scores)), chunk[1], None]
            is_rival = ~self.known.excluded(chunk)
            num_better = _count_in_rows(is_rival & ~(scores <= own))
            num_tied = _count_in_rows(is_rival & (scores == own))
            ranks.append(1 + num_better + num_tied / 2)
        return np.concatenate(ranks)


def _count_in_rows(flags: np.ndarray) -> np.ndarray:
    """Ten times as fast as a sum, which makes a whole number of each flag first."""
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(1, dtype=np.int64)
