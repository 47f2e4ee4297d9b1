"""Running an encoder on only the part of a network that can affect the nodes asked about. Their output is the same.

With few labels, most of a graph is out of the reach of the loss. The part within reach is cut out once, and on it each
layer computes fewer rows than the one before: see `models/speedups/hop_trimming.py`.
"""

from functools import cached_property

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.within_reach import WithinReach
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import node_features
from gnnrun.models.shortcuts import takes_shortcuts, trains_as_it_evaluates, trains_on_whole_graph

LARGEST_SHARE = 0.9
"""Of the work. A part that has more would save less than its own operators cost."""
FEWEST_ROWS_SAVED = 300
"""For each layer. Fewer take no time to speak of."""
SMALL_SHARE = 0.25
"""A part with no more than this saves as much memory in embeddings as it takes."""
MOST_BYTES = 200e6
"""That any other part may take."""
BYTES_PER_EDGE = 80
PASSES_IN_A_STEP = 3
"""A training step costs about as much as so many forward passes."""


class Needed:
    """What of a graph is needed for the output at `seeds`. It is the whole graph where cutting would not pay."""

    def __init__(self, graph: Graph, seeds: Tensor, reach: int | None) -> None:
        self.whole = graph
        self.within_reach = None
        if reach is not None and graph.batch is None and not graph.is_large:
            within_reach = WithinReach.of(graph, seeds, reach)
            self.within_reach = within_reach if _is_worth_cutting(within_reach, graph) else None

    @property
    def share(self) -> float:
        return 1.0 if self.within_reach is None else self.within_reach.share

    def around(self, graph: Graph, nodes: Tensor) -> tuple[Graph, Tensor]:
        """The graph to embed for `nodes` of `graph`, and their numbers in it. Only seeds get the smaller one."""
        if self.within_reach is None or graph is not self.whole or self.within_reach.hop_of_node[nodes].any():
            return graph, nodes
        part, number = self._cut
        return part, number.index_select(0, nodes)

    @cached_property
    def _cut(self) -> tuple[Graph, Tensor]:
        assert self.within_reach is not None
        return self.within_reach.cut_from(self.whole)


class NeededRows:
    """What one encoder needs of the graphs of training and validation. Each is worked out when it is first used."""

    def __init__(
        self, encoder: Encoder, train: tuple[Graph, Tensor], val: tuple[Graph, Tensor], keep_all: bool
    ) -> None:
        """`train` and `val` are each a graph, and the nodes of it whose output is read."""
        self.encoder = encoder
        self._reach = encoder.capabilities.reach if takes_shortcuts(encoder) and not keep_all else None
        self._train = train
        self._val = val

    @cached_property
    def to_train(self) -> Needed:
        if trains_on_whole_graph(self.encoder):
            return Needed(*self._train, reach=None)
        own = Needed(*self._train, self._reach)
        if own.whole is not self.to_validate.whole or not trains_as_it_evaluates(self.encoder):
            return own
        # On validation's graph, a step needs no forward pass of its own: see `training/shared_pass.py`.
        apart = PASSES_IN_A_STEP * own.share + self.to_validate.share
        together = PASSES_IN_A_STEP * self.to_validate.share
        return self.to_validate if together < apart else own

    @cached_property
    def to_validate(self) -> Needed:
        """It serves the training nodes too if they are in the same graph, since validation also scores those."""
        graph, nodes = self._val
        train_graph, train_nodes = self._train
        return Needed(graph, torch.cat([train_nodes, nodes]) if graph is train_graph else nodes, self._reach)


def _is_worth_cutting(part: WithinReach, graph: Graph) -> bool:
    if part.share > LARGEST_SHARE or (1 - part.share) * graph.num_nodes < FEWEST_ROWS_SAVED:
        return False
    if part.share <= SMALL_SHARE:
        return True
    x = node_features(graph)
    of_features = x.nbytes if isinstance(x, Tensor) else BYTES_PER_EDGE // 2 * len(x.values)
    of_operators = BYTES_PER_EDGE * sum(num_edges for _, num_edges in set(part.sizes))
    return of_features + of_operators <= MOST_BYTES
