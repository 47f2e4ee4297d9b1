"""`graph=correlation`: a graph of items, from how alike they are rated."""

from dataclasses import dataclass

import numpy as np

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Links
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.builders.nodes import RatedItems
from gnnrun.options import Count, NonNegative

BLOCK_CELLS = 4_000_000


@dataclass(frozen=True, kw_only=True)
class Correlation(Builder[RatedItems]):
    """Joins each item with at least `min_ratings` training ratings to the `k` that correlate most with it.

    The correlation is the covariance over the n users who rated both, divided by the two items' own deviations, and
    multiplied by n / (n + `shrinkage`).
    """

    k: Count = 40
    min_ratings: Count = 10
    shrinkage: NonNegative = 100.0

    takes = (RatedItems,)

    def links(self, nodes: RatedItems) -> Links:
        """Works in blocks of items, so that nothing is items × items."""
        num_items = nodes.ratings.shape[1]
        inverse_deviation = _inverse_deviations(nodes)
        by_item = RatedItems(ratings=nodes.ratings.T.tocsr(), is_rated=nodes.is_rated.T.tocsr())
        num_blocks = min(num_items, 1 + num_items**2 // BLOCK_CELLS)
        sources = []
        targets = []
        weights = []
        for block in np.array_split(np.arange(num_items), num_blocks):
            covariance, num_raters = _covariances(by_item, block, nodes)
            weight = covariance * inverse_deviation[block, None] * inverse_deviation
            weight = weight * num_raters / (num_raters + self.shrinkage).clip(1)
            weight[np.arange(len(block)), block] = 0

            top = np.argpartition(-weight, min(self.k, num_items - 1), axis=1)[:, : self.k]
            row, place = np.nonzero(np.take_along_axis(weight, top, 1) > 1e-9)
            sources.append(block[row])
            targets.append(top[row, place])
            weights.append(weight[row, top[row, place]])
        index = np.stack([np.concatenate(sources), np.concatenate(targets)])
        return merge_links(Links(index, weight=np.concatenate(weights)), num_items)[0]


def _inverse_deviations(nodes: RatedItems) -> np.ndarray:
    """[items], with 0 for an item that everybody rates the same."""
    counts = nodes.is_rated.sum(0).clip(1)
    mean = nodes.ratings.sum(0) / counts
    mean_square = nodes.ratings.multiply(nodes.ratings).sum(0) / counts
    deviation = np.sqrt((mean_square - mean**2).clip(0))
    return np.divide(1, deviation, out=np.zeros(len(deviation)), where=deviation > 1e-6)


def _covariances(by_item: RatedItems, block: np.ndarray, by_user: RatedItems) -> tuple[np.ndarray, np.ndarray]:
    """[block, items] twice: the covariance of two items over the users who rated both, and how many those are."""
    ratings = by_item.ratings[block]
    is_rated = by_item.is_rated[block]
    num_raters = (is_rated @ by_user.is_rated).toarray()
    mean_product = (ratings @ by_user.ratings).toarray() / num_raters.clip(1)
    own_mean = (ratings @ by_user.is_rated).toarray() / num_raters.clip(1)
    other_mean = (is_rated @ by_user.ratings).toarray() / num_raters.clip(1)
    return mean_product - own_mean * other_mean, num_raters
