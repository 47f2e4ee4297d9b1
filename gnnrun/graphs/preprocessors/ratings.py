"""From ratings to biases, and a graph of items."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Ratings
from gnnrun.errors import InputError
from gnnrun.graphs.batching.ratings import Biases, RatingSignals, user_biases
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.correlation import Correlation
from gnnrun.graphs.builders.nodes import RatedItems
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor

ITEM_SHRINKAGE = 10


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingState:
    kind: Literal["ratings"] = "ratings"
    biases: Biases
    nodes: Tensor
    """Which of the items in `biases` are on the graph."""
    structure: Structure
    label_copies: tuple[str, ...] = ()


class RatingPreprocessor(Preprocessor[RatingState]):
    node_kinds = (RatedItems,)
    builder_choices = "Ratings take graph=correlation, or graph=none."

    @classmethod
    def fit(
        cls, ratings: Ratings, builder: Builder, train: np.ndarray, biases: Biases | None = None
    ) -> "RatingPreprocessor":
        """On the ratings `train`. With the `biases` of an earlier run, only the graph is fitted."""
        cls.require_builder(builder)
        if biases is None:
            biases = _fit_biases(ratings, train)
        matrices = _matrices(ratings, train, biases)
        counts = matrices.is_rated.sum(0).astype(int)
        nodes = np.flatnonzero(counts >= (builder.min_ratings if isinstance(builder, Correlation) else 1))
        if len(nodes) < 2:
            raise InputError(
                f"Fewer than two items have enough training ratings; the most is {counts.max()}. Lower "
                "graph.min_ratings."
            )
        structure = builder.fit(matrices.only(nodes), [biases.items[node] for node in nodes])
        return cls(builder, RatingState(biases=biases, nodes=torch.from_numpy(nodes), structure=structure))

    def transform(self, ratings: Ratings, centre: bool) -> RatingSignals:
        state = self.state
        item = _numbered_as_trained(ratings, state.biases)
        graph = self.builder.build(state.structure)
        return RatingSignals(ratings, item, state.biases, state.nodes.numpy(), graph, centre)

    def graph_from(self, ratings: Ratings, rows: np.ndarray) -> Graph:
        """The graph of the same items, as the ratings `rows` alone would give it."""
        nodes = _matrices(ratings, rows, self.state.biases).only(self.state.nodes.numpy())
        return self.builder.build(self.builder.fit(nodes, self.state.structure.names))


def estimates_from_biases(ratings: Ratings, train: np.ndarray, shown: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Of the ratings `asked`. The items' biases come from `train`, and the users' from `shown`."""
    biases = _fit_biases(ratings, train)
    of_items = biases.mean + biases.of_items.numpy()[ratings.item]
    of_users = user_biases((ratings.values - of_items)[shown], ratings.user[shown], len(ratings.users))
    return (of_items[asked] + of_users[ratings.user[asked]]).clip(biases.lowest, biases.highest)


def _fit_biases(ratings: Ratings, train: np.ndarray) -> Biases:
    values = ratings.values[train]
    item = ratings.item[train]
    num_items = len(ratings.items)
    counts = np.bincount(item, minlength=num_items)
    of_items = np.bincount(item, values - values.mean(), num_items) / (counts + ITEM_SHRINKAGE)
    deviation = float(values.std())
    return Biases(
        items=ratings.items.tolist(),
        titles=None if ratings.titles is None else ratings.titles.tolist(),
        of_items=torch.from_numpy(of_items),
        mean=float(values.mean()),
        deviation=deviation if deviation > 0 else 1.0,
        lowest=float(values.min()),
        highest=float(values.max()),
    )


def _numbered_as_trained(ratings: Ratings, biases: Biases) -> np.ndarray:
    """The item of each rating, or −1 for one that training never met."""
    return pd.Index(np.array(biases.items, dtype=object)).get_indexer(ratings.items)[ratings.item]


def _matrices(ratings: Ratings, rows: np.ndarray, biases: Biases) -> RatedItems:
    item = _numbered_as_trained(ratings, biases)
    rows = rows[item[rows] >= 0]
    places = (ratings.user[rows], item[rows])
    shape = (len(ratings.users), len(biases.items))
    return RatedItems(
        ratings=sparse.csr_array((ratings.values[rows], places), shape=shape),
        is_rated=sparse.csr_array((np.ones(len(rows)), places), shape=shape),
    )
