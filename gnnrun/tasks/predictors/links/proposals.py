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


def best_triples(
    head: TripleHead, z: Tensor, sources: np.ndarray, known: KnownTriples, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` new tails for each source and each of its relations: the triples [3, found], and their ranks."""
    of_sources = known.all[:, np.isin(known.all[0], sources)]
    heads, _, relations = of_sources
    one_of_each_question = np.unique(heads * known.num_relations + relations, return_index=True)[1]
    triples = [np.empty((3, 0), dtype=np.int64)]
    ranks = [np.empty(0, dtype=np.int64)]
    for asked in known.in_chunks(of_sources[:, one_of_each_question]):
        node, _, relation = torch.tensor(asked, device=z.device)
        scores = head.against(z[node], relation, z)
        row, tail, rank = best_of(scores, sparse.csr_array(known.excluded(asked)), count)
        triples.append(np.stack([asked[0, row], tail, asked[2, row]]))
        ranks.append(rank)
    return np.hstack(triples), np.hstack(ranks)
