"""The best links that are not there yet."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.models.heads.triples import TripleHead
from gnnrun.tasks.predictors.links.candidates import Candidates
from gnnrun.tasks.predictors.links.triples import KnownTriples
from gnnrun.tasks.predictors.top import ScoreAll, Top, best_for, best_of


def best_pairs(score: ScoreAll, sources: np.ndarray, candidates: Candidates, known: np.ndarray, count: int) -> Top:
    """Up to `count` targets for each of `sources` that could be links, beyond the links `known`."""
    nodes = np.arange(candidates.num_nodes)

    def score_if_possible(chunk: np.ndarray) -> Tensor:
        scores = score(chunk)
        is_possible = candidates.possible(chunk[:, None], nodes)
        if is_possible is None:
            return scores
        return scores.masked_fill(torch.from_numpy(~is_possible).to(scores.device), -torch.inf)

    return best_for(sources, score_if_possible, candidates.taken(known), count)


def best_triples(head: TripleHead, z: Tensor, known: KnownTriples, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` new tails for each node and each relation that it has: the triples [3, found], and their ranks."""
    heads, _, relations = known.all
    one_of_each_question = np.unique(heads * known.num_relations + relations, return_index=True)[1]
    triples = []
    ranks = []
    for asked in known.in_chunks(known.all[:, one_of_each_question]):
        node, _, relation = torch.tensor(asked, device=z.device)
        scores = head.against(z[node], relation, z)
        row, tail, rank = best_of(scores, sparse.csr_array(known.excluded(asked)), count)
        triples.append(np.stack([asked[0, row], tail, asked[2, row]]))
        ranks.append(rank)
    return np.hstack(triples), np.hstack(ranks)
