"""Keeping what steps have made, so that a sweep transforms each graph once."""

import hashlib
from collections.abc import Callable, Iterator

import numpy as np
from torch import Tensor

from gnnrun.data.graph import EDGE_FIELDS, NODE_FIELDS, Graph
from gnnrun.graphs.transforms.transform import Levels, Outcome

MOST_BYTES = 500_000_000
ALWAYS_KEPT = 3
"""An inductive split has a graph for each of its parts."""


class Outcomes:
    """An outcome is known by the step and by all that the step was shown, so no split can get another's."""

    def __init__(self) -> None:
        self._kept: dict[bytes, Outcome] = {}
        """The one that was used last comes last."""

    def get(
        self, step: str, graph: Graph, sizes: np.ndarray, make: Callable[[], Outcome], levels: Levels | None
    ) -> Outcome:
        """If `make` keeps to some `levels`, an outcome that found the same ones by itself serves too."""
        key = _key(step, graph, sizes)
        if levels is not None and (key not in self._kept or self._kept[key].levels != levels):
            key += repr(levels).encode()
        self._kept[key] = self._kept.pop(key) if key in self._kept else make()
        while len(self._kept) > ALWAYS_KEPT and sum(map(_num_bytes, self._kept.values())) > MOST_BYTES:
            del self._kept[next(iter(self._kept))]
        return self._kept[key]


def _key(step: str, graph: Graph, sizes: np.ndarray) -> bytes:
    digest = hashlib.sha256(repr((step, graph.num_relations, graph.num_node_types, graph.undirected)).encode())
    digest.update(sizes.tobytes())
    for name, values in _tensors(graph):
        digest.update(repr((name, values.shape, values.dtype)).encode())
        digest.update(np.ascontiguousarray(values.numpy()).reshape(-1).data)
    return digest.digest()


def _num_bytes(outcome: Outcome) -> int:
    of_graph = 0 if outcome.graph is None else sum(values.nbytes for _, values in _tensors(outcome.graph))
    return of_graph + sum(encoding.values.nbytes for encoding in outcome.encodings)


def _tensors(graph: Graph) -> Iterator[tuple[str, Tensor]]:
    for name in ("x", "edge_index", *NODE_FIELDS, *EDGE_FIELDS):
        if getattr(graph, name) is not None:
            yield name, getattr(graph, name)
    yield from graph.node_attributes.items()
    yield from graph.edge_attributes.items()
