"""The best links that are not there yet."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.models.heads.triples import TripleHead
from gnnrun.tasks.predictors.links.candidates import Candidates
from gnnrun.tasks.predictors.links.triples import CHUNK_CELLS, KnownTriples


def best_pairs(
    score: Callable[[np.ndarray], Tensor],
    sources: np.ndarray,
    candidates: Candidates,
    taken: sparse.csr_array,
    count: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `count` targets for each of `sources` that are not `taken`: the pairs [2, found], and their ranks.

    `score` gives some sources' scores with every node.
    """
    nodes = np.arange(candidates.num_nodes)
    pairs = []
    ranks = []
    for chunk in np.array_split(sources, min(len(sources), 1 + len(sources) * len(nodes) // CHUNK_CELLS)):
        scores = score(chunk)
        is_possible = candidates.possible(chunk[:, None], nodes)
        if is_possible is not None:
            scores = scores.masked_fill(torch.from_numpy(~is_possible).to(scores.device), -torch.inf)
        row, target, rank = best_of(scores, taken[chunk], count)
        pairs.append(np.stack([chunk[row], target]))
        ranks.append(rank)
    return np.hstack(pairs), np.hstack(ranks)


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


def best_of(scores: Tensor, excluded: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and rank of each row's highest scores. It may write to `scores`."""
    scores = scores.float().cpu()
    excluded_row, excluded_column = (torch.from_numpy(index).long() for index in excluded.nonzero())
    scores[excluded_row, excluded_column] = -torch.inf
    values, columns = scores.topk(min(count, scores.shape[1]))
    row, place = values.isfinite().numpy().nonzero()
    return row, columns.numpy()[row, place], place + 1
