"""The shared pass: validation's forward pass also serves the next training step.

No weight changes between the two. So if an encoder trains as it evaluates, and both embed the same graph, they compute
the same. Validation then records its pass for autograd, and the step only runs it backward.
"""

import contextlib
from collections.abc import Callable, Iterator

import torch

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding

Forward = Callable[[Graph], Encoding]


class SharedPass:
    """A task calls the encoder as ever. The training loop says when a step is being made, and when a validation."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._graph: Graph | None = None
        """The one that the last step embedded first, and that the next is so expected to embed."""
        self._kept: Encoding | None = None

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        expected_graph, self._graph = self._graph, None

        def embed(forward: Forward, graph: Graph) -> Encoding:
            if self._graph is None:
                self._graph = graph
            kept, self._kept = self._kept, None
            if kept is not None and graph is expected_graph:
                return kept
            del kept  # Its memory is free before the new pass takes any.
            return forward(graph)

        with self._encoder.called_through(embed):
            yield
        self._kept = None  # The weights are about to change.

    @contextlib.contextmanager
    def validation(self) -> Iterator[None]:
        def embed(forward: Forward, graph: Graph) -> Encoding:
            if graph is not self._graph:
                return forward(graph)
            if self._kept is None:
                with torch.enable_grad():
                    self._kept = forward(graph)
            output, layers = self._kept
            # The task may overwrite the output that it gets.
            return Encoding(output.detach().clone(), [embeddings.detach() for embeddings in layers])

        with self._encoder.called_through(embed):
            yield
