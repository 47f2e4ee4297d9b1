"""Applying a run's transform: its steps in turn, each to what the one before has made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.outcomes import Outcomes
from gnnrun.graphs.transforms.transform import ADDED, Encoding, Levels, NoTransform, Outcome, Step, Transform, rows_from
from gnnrun.system.memory import require_memory


@dataclass(frozen=True, eq=False)
class Transformed:
    """Graphs that lie end to end in `graph`, and the encodings of their nodes."""

    graph: Graph
    sizes: np.ndarray
    origin: np.ndarray
    """[num_nodes]: the number that each node had before any step, or `ADDED`."""
    encodings: tuple[Encoding, ...] = ()
    notes: tuple[str, ...] = ()
    levels: tuple[Levels | None, ...] = ()
    """Of each step so far."""

    @classmethod
    def of(cls, graph: Graph, sizes: np.ndarray | None, encodings: tuple[Encoding, ...] = ()) -> "Transformed":
        """Before any step. Without `sizes` it is one graph."""
        sizes = np.array([graph.num_nodes]) if sizes is None else sizes
        return cls(graph, sizes, np.arange(graph.num_nodes), encodings)

    @property
    def num_encodings(self) -> int:
        """In columns."""
        return sum(encoding.values.shape[1] for encoding in self.encodings)

    def after(self, outcome: Outcome, keeps_features: bool) -> "Transformed":
        x = self.graph.x
        origin = self.origin
        encodings = self.encodings
        if outcome.origin is not None and not np.array_equal(outcome.origin, np.arange(len(origin))):
            origin = rows_from(torch.from_numpy(origin), outcome.origin, blank=ADDED).numpy()
            encodings = tuple(_encoding_from(old, outcome.origin) for old in encodings)
            x = rows_from(x, outcome.origin)
        graph = self.graph
        if outcome.graph is not None:
            # A copy, so that what a run derives from its graph is not kept with the outcome.
            graph = outcome.graph.with_edges(undirected=outcome.graph.undirected)
            graph = graph.with_features(x if keeps_features else graph.x)
        return Transformed(
            graph=graph,
            sizes=self.sizes if outcome.sizes is None else outcome.sizes,
            origin=origin,
            encodings=(*encodings, *outcome.encodings),
            notes=(*self.notes, *outcome.notes),
            levels=(*self.levels, outcome.levels),
        )


@dataclass(frozen=True, eq=False)
class Pipeline:
    transform: Transform = field(default_factory=NoTransform)
    key: str = ""
    """Equal for the pipelines that do the same, among those that share `outcomes`."""
    outcomes: Outcomes = field(default_factory=Outcomes)

    @property
    def has_steps(self) -> bool:
        return bool(self.transform.steps())

    def __call__(self, graphs: Transformed, trained_levels: Sequence[Levels | None] = ()) -> Transformed:
        """`trained_levels` has those of each step, once the run has been fitted."""
        for number, step in enumerate(self.transform.steps()):
            levels = trained_levels[number] if trained_levels else None
            shown = _as_shown_to(step, graphs.graph)
            as_trained = step if levels is None else step.with_levels(levels)
            apply = partial(as_trained.apply, shown, graphs.sizes)
            outcome = self.outcomes.get(f"{number} of {self.key}", shown, graphs.sizes, apply, levels)
            graphs = graphs.after(outcome, keeps_features=not step.reads_features)
        return graphs


NO_STEPS = Pipeline()


def require_same_nodes(graphs: Transformed, num_nodes: int) -> None:
    """In one network each node is an item, so all `num_nodes` must stay in their places. Others may follow them."""
    if not np.array_equal(graphs.origin[:num_nodes], np.arange(num_nodes)):
        raise InputError(
            "This transform removes or reorders nodes, and each node of a network needs its own prediction. Leave "
            "those nodes out of the data, as a PyG data set's own `transform` can."
        )


def node_names(ids: np.ndarray, origin: np.ndarray) -> list[str]:
    """The id of each node of one graph. Those that a transform added have none, and are numbered."""
    names = ids[origin].astype(object)
    added = np.flatnonzero(origin == ADDED)
    names[added] = [f"(virtual node {number + 1})" for number in range(len(added))]
    return names.tolist()


def _as_shown_to(step: Step, graph: Graph) -> Graph:
    if not step.reads_features:
        return graph.with_features(torch.empty(graph.num_nodes, 0))
    if graph.x.is_sparse:
        require_memory(8 * graph.x.numel(), "Giving this transform dense features", "Use one that reads only edges.")
    return graph.with_features(graph.x.to_dense())


def _encoding_from(encoding: Encoding, origin: np.ndarray) -> Encoding:
    return encoding._replace(values=rows_from(torch.from_numpy(encoding.values), origin, blank=np.nan).numpy())
