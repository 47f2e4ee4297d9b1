"""A transform in PyG's form, which is a callable from one `Data` to another, as a step."""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from gnnrun.data.conversion import to_pyg
from gnnrun.data.draws import next_draws, own_draws, seed_all
from gnnrun.data.graph import Graph
from gnnrun.graphs.transforms.pyg.calling import call
from gnnrun.graphs.transforms.pyg.member import ORIGIN, Member
from gnnrun.graphs.transforms.pyg.union import outcome_of
from gnnrun.graphs.transforms.transform import Levels, Outcome, Step

NO_LABELS = "A run's transform gets no labels or masks."


@dataclass(frozen=True)
class PyGStep(Step):
    """Each graph of a collection is transformed alone. `name` is for messages."""

    name: str
    transform: Callable[[Any], Any]
    reads_features: bool = True
    hidden: tuple[str, ...] = ()
    """Fields of the edges that it would spoil. It does not get them, and the edges that remain have them again."""
    require: Callable[[list[Graph]], None] | None = None
    """Raises `InputError` for graphs that it cannot take."""
    advice: str = NO_LABELS
    """For the user, should the transform raise."""
    levels: Levels | None = None

    def with_levels(self, levels: Levels) -> "PyGStep":
        return replace(self, levels=levels)

    def apply(self, graph: Graph, sizes: np.ndarray) -> Outcome:
        graphs = list(_each_graph(graph, sizes))
        if self.require is not None:
            self.require(graphs)
        with own_draws():
            members = [self._transformed(one) for one in graphs]
            is_random = self._has_drawn_for(graphs[-1])
        outcome = outcome_of(members, graph, sizes, self.name, self.levels)
        if is_random:
            note = f"{self.name} is random. It is drawn once for each graph, and is the same in every epoch and run."
            return replace(outcome, notes=[*outcome.notes, note])
        return outcome

    def _transformed(self, graph: Graph) -> Member:
        data = to_pyg(graph)
        for key in self.hidden:
            data.pop(key, None)
        data[ORIGIN] = torch.arange(1, graph.num_nodes + 1)
        given = data.to_dict()
        seed_all(_seed_of(graph))
        result = call(self.name, self.transform, data.clone(), self.advice)  # It may write into its tensors.
        return Member.of(graph, given, result, self.name)

    def _has_drawn_for(self, last_graph: Graph) -> bool:
        draws = next_draws()
        seed_all(_seed_of(last_graph))
        return draws != next_draws()


def _each_graph(union: Graph, sizes: np.ndarray) -> Iterator[Graph]:
    starts = sizes.cumsum() - sizes
    graph_of_edge = np.searchsorted(starts, union.edge_index[1].numpy(), side="right") - 1
    order = torch.from_numpy(graph_of_edge.argsort(kind="stable"))
    edges_by_graph = order.split(np.bincount(graph_of_edge, minlength=len(sizes)).tolist())
    for start, size, edges in zip(starts.tolist(), sizes.tolist(), edges_by_graph, strict=True):
        yield union.select(torch.arange(start, start + size), edges, union.edge_index[:, edges] - start)


def _seed_of(graph: Graph) -> int:
    """It follows from the edges, so that a graph gets the same draw in training and in any later file."""
    return zlib.crc32(graph.edge_index.numpy().tobytes())
