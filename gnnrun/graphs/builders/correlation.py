"""A graph of items, from how alike they are rated."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Links
from gnnrun.graphs.builders.builder import GraphChoice
from gnnrun.options import Count, NonNegative

BLOCK_CELLS = 4_000_000


@dataclass(kw_only=True)
class Correlation(GraphChoice):
    """Joins each item with at least `min_ratings` training ratings to the `k` that correlate most with it.

    The correlation is the covariance over the n users who rated both, divided by the two items' own deviations, and
    multiplied by n / (n + `shrinkage`).
    """

    k: Count = 40
    min_ratings: Count = 10
    shrinkage: NonNegative = 100.0

    def links(self, ratings: sparse.csr_array, rated: sparse.csr_array) -> Links:
        """Both are [users, items]. Works in blocks of items, so that nothing is items × items."""
        items, counts = ratings.shape[1], rated.sum(0).clip(1)
        deviation = np.sqrt((ratings.multiply(ratings).sum(0) / counts - (ratings.sum(0) / counts) ** 2).clip(0))
        inverse = np.divide(1, deviation, out=np.zeros(items), where=deviation > 1e-6)
        by_item, rated_by_item, found = ratings.T.tocsr(), rated.T.tocsr(), []
        for block in np.array_split(np.arange(items), min(items, 1 + items * items // BLOCK_CELLS)):
            both = (rated_by_item[block] @ rated).toarray()
            product, own, other = (
                (left[block] @ right).toarray() / both.clip(1)
                for left, right in ((by_item, ratings), (by_item, rated), (rated_by_item, ratings))
            )
            weight = (product - own * other) * inverse[block, None] * inverse * both / (both + self.shrinkage).clip(1)
            weight[np.arange(len(block)), block] = 0
            top = np.argpartition(-weight, min(self.k, items - 1), axis=1)[:, : self.k]
            row, place = np.nonzero(np.take_along_axis(weight, top, 1) > 1e-9)
            found.append((block[row], top[row, place], weight[row, top[row, place]]))
        source, target, weights = map(np.concatenate, zip(*found, strict=True))
        return merge_links(Links(np.stack([source, target]), weight=weights), items)[0]
