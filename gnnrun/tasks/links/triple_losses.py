"""Two ways to train on triples. Each is given those of the training part, and teaches both their directions."""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.models.heads.triples import TripleHead
from gnnrun.models.sparse import Pattern
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.links.scorer import Embed
from gnnrun.tasks.predictors.links.triples import Answers, KnownTriples
from gnnrun.tasks.predictors.top import CHUNK_CELLS

LinkLoss = Literal["auto", "softmax", "binary"]

MOST_CANDIDATES = 2048
"""Up to so many nodes, every one is a candidate at each step. Beyond, half as many are drawn."""
MOST_TWO_WAY = 0.02
"""The share of a one-way relation's triples that may hold in reverse too."""
USUAL_STEPS = 10
SMALLEST_BATCH = 256
LARGEST_BATCH = 4096


class SoftmaxLoss:
    """Which of the candidates is this triple's tail? A batch is some triples."""

    def __init__(
        self, inputs: Inputs, known: KnownTriples, train: np.ndarray, head: TripleHead, penalty: float
    ) -> None:
        self.inputs = inputs
        self.head = head
        self.penalty = penalty
        self.num_nodes = known.num_nodes
        self.triples = send(known.both_ways(train), inputs.device)
        self._is_one_way = send(one_way_relations(known, train), inputs.device)

    def batches(self, generator: torch.Generator) -> Iterable[Tensor]:
        count = self.triples.shape[1]
        if self.inputs.sampling is None:
            size = int(np.clip(math.ceil(count / USUAL_STEPS), SMALLEST_BATCH, LARGEST_BATCH))
        else:
            size = self.inputs.sampling.size_for(count)
        return torch.randperm(count, generator=generator).to(self.inputs.device).split(size)

    def __call__(self, embed: Embed, batch: Tensor) -> Tensor:
        """log(e^own + Σ e^rival) − own, where drawn rivals count for all the nodes that they stand for."""
        head, tail, relation = self.triples[:, batch]
        candidates = self._candidates()
        z, rows = embed(torch.cat([head, tail, candidates]))
        heads, tails, of_candidates = z.index_select(0, rows).split([len(batch), len(batch), len(candidates)])
        own = self.head.scores(heads, relation, tails).float()

        rivals = self.head.against(heads, relation, of_candidates).float()
        place = torch.searchsorted(candidates, tail).clamp_(max=len(candidates) - 1)
        (meets_itself,) = (candidates[place] == tail).nonzero(as_tuple=True)
        rivals.index_put_((meets_itself, place[meets_itself]), rivals.new_tensor(-torch.inf))
        # This is the log of the sum of the exponentials, in far fewer passes than `logsumexp` makes.
        best, best_place = rivals.max(1)
        of_rivals = best + F.cross_entropy(rivals, best_place, reduction="none")
        terms = [own, of_rivals + math.log(self.num_nodes / len(candidates))]
        if self.head.form != "distmult":
            # Nothing asks where a company works, so only this teaches that it does not work at a person.
            turned = self.head.scores(tails, relation, heads).float()
            terms.append(turned.masked_fill(~self._is_one_way[relation], -torch.inf))

        total = (torch.stack(terms).logsumexp(0) - own).sum()
        if self.penalty:
            total = total + self.penalty * self.head.cubed_moduli(heads, relation, tails)
        return total / len(batch)

    def _candidates(self) -> Tensor:
        """In rising order."""
        device = self.inputs.device
        if self.num_nodes <= MOST_CANDIDATES:
            return torch.arange(self.num_nodes, device=device)
        return send(torch.randint(self.num_nodes, (MOST_CANDIDATES // 2,)).unique(), device)


class BinaryLoss:
    """Is each candidate an answer to this head and relation? A batch is some such questions."""

    def __init__(self, inputs: Inputs, known: KnownTriples, train: np.ndarray, head: TripleHead) -> None:
        self.inputs = inputs
        self.head = head
        self.num_nodes = known.num_nodes
        self.taught = Answers(known.both_ways(train), known.num_nodes)
        self._is_one_way = one_way_relations(known, train)

    def batches(self, generator: torch.Generator) -> Iterable[np.ndarray]:
        if self.inputs.sampling is None:
            size = CHUNK_CELLS // min(self.num_nodes, MOST_CANDIDATES) // 2
        else:
            size = self.inputs.sampling.size_for(len(self.taught))
        return [batch.numpy() for batch in torch.randperm(len(self.taught), generator=generator).split(size)]

    def __call__(self, embed: Embed, batch: np.ndarray) -> Tensor:
        device = self.inputs.device
        tails = self.taught.tails[batch]
        relation = self.taught.relations[batch]
        candidates = self._candidates(tails)
        # The questions' heads come first, and then the candidates.
        z, rows = embed(send(np.concatenate([self.taught.heads[batch], candidates]), device))
        of_heads, of_candidates = z.index_select(0, rows).split([len(batch), len(candidates)])
        asked = send(relation, device)
        logits = self.head.against(of_heads, asked, of_candidates).float()

        # The cross-entropy is softplus(logit), less the logit for an answer. So it needs no table of targets.
        answers = np.stack(tails[:, candidates].nonzero()).astype(np.int64)
        cells = send(np.ravel_multi_index(tuple(answers), logits.shape), device)
        total = F.softplus(logits).sum() - logits.flatten().index_select(0, cells).sum()
        if self.head.form == "complex":
            question, answer = send(answers[:, self._is_one_way[relation[answers[0]]]], device)
            pairs = Pattern(question, answer, (len(batch), len(candidates)))
            total = total + F.softplus(self.head.turned(of_heads, asked, of_candidates, pairs).float()).sum()
        return total / logits.numel()

    def _candidates(self, tails: sparse.csr_array) -> np.ndarray:
        """Every node or, in a large graph, one true answer to each question and a sample of the others."""
        if self.num_nodes <= MOST_CANDIDATES:
            return np.arange(self.num_nodes)
        which = torch.randint(2**31, (tails.shape[0],)).numpy() % np.diff(tails.indptr)
        answers = tails.indices[tails.indptr[:-1] + which]
        return np.union1d(answers, torch.randint(self.num_nodes, (MOST_CANDIDATES // 2,)).numpy())


def one_way_relations(known: KnownTriples, train: np.ndarray) -> np.ndarray:
    """For each relation and each inverse: whether training hardly ever has it both ways between two nodes."""
    head, tail, relation = train
    num_nodes = known.num_nodes
    forwards = (relation * num_nodes + head) * num_nodes + tail
    backwards = (relation * num_nodes + tail) * num_nodes + head
    num_two_way = np.bincount(relation, np.isin(backwards, forwards), known.num_relations)
    sizes = np.bincount(relation, minlength=known.num_relations)
    return np.tile(num_two_way <= MOST_TWO_WAY * sizes, 2)
