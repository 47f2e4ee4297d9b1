"""Each user's ratings as a signal on a graph of items."""

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Fitted, Links, Ratings
from gnnrun.errors import InputError
from gnnrun.graphs.batching.shared import SharedGraph, load_links, save_links
from gnnrun.graphs.builders.builder import GraphChoice, NoEdges
from gnnrun.graphs.builders.correlation import Correlation

ITEM_SHRINKAGE, USER_SHRINKAGE = 10, 5


class RatingSignals:
    """Fits on the ratings `trained`. `fitted["features"]` holds the biases and `fitted["structure"]` the graph.

    With `centre`, a signal is each rating less the mean, item bias and user bias, beside a flag for being rated; the
    model's output is added to those. Without, it is the rating itself, 0 where there is none.
    """

    def __init__(
        self, ratings: Ratings, builder: GraphChoice, trained: np.ndarray, fitted: Fitted, centre: bool
    ) -> None:
        if not isinstance(builder, Correlation | NoEdges):
            raise InputError("Ratings take graph=correlation, or graph=none.")
        self.ratings, self.builder, self.trained, self.centre = ratings, builder, trained, centre
        if "features" not in fitted:
            fitted["features"] = self._fit_biases()
        if "structure" not in fitted:
            counts = np.bincount(ratings.item[trained], minlength=len(ratings.items))
            kept = np.flatnonzero(counts >= getattr(builder, "min_ratings", 1))
            if len(kept) < 2:
                raise InputError(
                    f"Fewer than two items have enough training ratings; the most is {counts.max()}. Lower "
                    "graph.min_ratings."
                )
            fitted["structure"] = {"nodes": torch.from_numpy(kept), "links": save_links(self._links(trained, kept))}
        self.fitted = fitted["features"]
        self.items = np.array(self.fitted["items"], dtype=object)
        self.item_bias = np.append(self.fitted["bias"].numpy(), 0)  # The last entry stands for an unknown item.
        self.nodes = fitted["structure"]["nodes"].numpy()
        self.node_of = np.full(len(self.items) + 1, -1)
        self.node_of[self.nodes] = np.arange(len(self.nodes))
        self.item = pd.Index(self.items).get_indexer(ratings.items)[ratings.item]
        self.shared = SharedGraph(load_links(fitted["structure"]["links"]), len(self.nodes))

    def batch(self, user: np.ndarray, shown: np.ndarray, users: int, device: torch.device) -> tuple[Graph, np.ndarray]:
        """The signals of `users` users, and their biases, from the ratings `shown`, where `user` says whose each is."""
        values, item = self.ratings.values[shown], self.item[shown]
        residual = values - self.fitted["mean"] - self.item_bias[item]
        bias = np.bincount(user, residual, users) / (np.bincount(user, minlength=users) + USER_SHRINKAGE)
        on_graph = self.node_of[item] >= 0
        columns = (
            [(residual - bias[user]) / self.fitted["deviation"], np.ones(len(values))] if self.centre else [values]
        )
        signals = np.zeros((users, len(self.nodes), len(columns)), dtype=np.float32)
        signals[user[on_graph], self.node_of[item[on_graph]]] = np.stack(columns, 1)[on_graph]
        return self.shared.carrying(torch.from_numpy(signals).to(device)), bias

    def estimates(self, output: Tensor, bias: np.ndarray, user: np.ndarray, item: np.ndarray) -> Tensor:
        """Ratings of `item` by `user`. An item that is not on the graph gets the biases alone."""
        node = self.node_of[item]
        plain = torch.from_numpy(self.fitted["mean"] + self.item_bias[item] + bias[user]).float().to(output.device)
        found = output[torch.from_numpy(user * len(self.nodes) + node.clip(0)).to(output.device), 0].float()
        learned = plain + found * self.fitted["deviation"] if self.centre else found
        return torch.where(torch.from_numpy(node >= 0).to(output.device), learned, plain)

    def reestimated(self, share: float) -> SharedGraph:
        """The graph from a share of the users."""
        kept = np.random.default_rng(0).random(len(self.ratings.users)) < share
        return SharedGraph(
            self._links(self.trained[kept[self.ratings.user[self.trained]]], self.nodes), len(self.nodes)
        )

    def _fit_biases(self) -> Fitted:
        ratings = self.ratings
        values, item, count = ratings.values[self.trained], ratings.item[self.trained], len(ratings.items)
        bias = np.bincount(item, values - values.mean(), count) / (np.bincount(item, minlength=count) + ITEM_SHRINKAGE)
        return {
            "items": ratings.items.tolist(),
            "titles": None if ratings.titles is None else ratings.titles.tolist(),
            "bias": torch.from_numpy(bias),
            "mean": float(values.mean()),
            "deviation": float(values.std()) or 1.0,
            "range": [float(values.min()), float(values.max())],
        }

    def _links(self, rows: np.ndarray, kept: np.ndarray) -> Links:
        if isinstance(self.builder, NoEdges):
            return self.builder.links(None, None)
        ratings = self.ratings
        at, shape = (ratings.user[rows], ratings.item[rows]), (len(ratings.users), len(ratings.items))
        return self.builder.links(
            *(
                sparse.csr_array((values, at), shape=shape)[:, kept]
                for values in (ratings.values[rows], np.ones(len(rows)))
            )
        )
