"""Scoring given pairs of users and items, some of which the data may hold already."""

from collections.abc import Iterator

import numpy as np

from gnnrun.graphs.batching.ratings import user_item_keys

GROUPS_OF_ITEMS = 5


def rounds_of_asking(held: np.ndarray, asked: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each round: which of the pairs `asked` it scores, and which of those `held` the model may read.

    Both are [2, pairs]. A pair must not read itself, and its score must not depend on what else is asked. So one that
    is held is scored without the ratings of its item's group, and any other with all.
    """
    is_held = np.isin(user_item_keys(*asked), user_item_keys(*held))
    group = np.where(is_held, asked[1] % GROUPS_OF_ITEMS, -1)
    for number in np.unique(group):
        yield np.flatnonzero(group == number), np.flatnonzero(held[1] % GROUPS_OF_ITEMS != number)
