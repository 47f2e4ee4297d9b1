"""Circular skip links (Murphy et al. 2019): graphs that plain message passing cannot tell apart."""

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Collection, Dataset, Labels, Links, Network, Parts, numbered

NUM_NODES = 41
SKIPS = (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)
COPIES = 15
NUM_FOLDS = 5


class CSL(Dataset):
    """A graph is a ring in which each node is also joined to the one `skip` places on, and its class is that skip.

    The published files hold 15 copies of each graph with their nodes shuffled, and so does this. Every node has the
    same feature. With none it would get structural ones, and the clustering coefficient gives the skip 2 away.
    """

    def read(self) -> Collection:
        classes = np.repeat(np.arange(len(SKIPS)), COPIES)
        rng = np.random.default_rng(0)
        links = [
            graph * NUM_NODES + rng.permutation(NUM_NODES)[_ring_with_skips(SKIPS[code])]
            for graph, code in enumerate(classes)
        ]
        network = Network(
            ids=np.tile(numbered(NUM_NODES), len(classes)),
            features=ArrayFeatures(np.ones((len(classes) * NUM_NODES, 1), dtype=np.float32), "none"),
            links=Links(np.concatenate(links, axis=1)),
        )
        return Collection(
            ids=numbered(len(classes)),
            network=network,
            sizes=np.full(len(classes), NUM_NODES),
            labels=Labels(classes, tuple(f"skip {skip}" for skip in SKIPS), metric="accuracy"),
            splits=tuple(_fold(fold, len(classes)) for fold in range(NUM_FOLDS)),
        )


def _ring_with_skips(skip: int) -> np.ndarray:
    """[2, 2 * NUM_NODES]"""
    nodes = np.arange(NUM_NODES)
    return np.concatenate([[nodes, (nodes + step) % NUM_NODES] for step in (1, skip)], axis=1)


def _fold(fold: int, num_graphs: int) -> Parts:
    """Of each class, nine graphs train, three validate and three are tested on, as in Dwivedi et al."""
    place = (np.arange(num_graphs) - fold) % NUM_FOLDS
    return Parts(train=np.flatnonzero(place > 1), val=np.flatnonzero(place == 1), test=np.flatnonzero(place == 0))
