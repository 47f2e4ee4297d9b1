"""The contract that every encoder keeps."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.readout.pooling import pool


class Encoding(NamedTuple):
    """What an encoder makes of a graph."""

    output: Tensor
    """[num_nodes, out_channels]"""
    layers: list[Tensor]
    """The nodes' embeddings after each round of message passing. In training, dropout may have been applied."""


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What the runner must know about an encoder. With the defaults, it can do everything but train on samples."""

    reads_edges: bool = True
    """Whether the edges can affect the output. If they cannot, options that only change edges are refused."""
    needs_degrees: bool = False
    """Whether it divides by sums of edge weights. If it does, negative weights are refused."""
    floats_per_edge: int = 0
    """How many numbers one layer keeps for each edge, for the estimate of memory."""
    floats_per_node: int = 0
    """How many numbers one layer keeps for each node, beyond the few embeddings that any layer keeps."""
    node_floats_per_edge: int | None = None
    """If a node keeps those only for what its edges need, the most of them that one edge can account for."""
    floats_around_layer: int = 0
    """How many more numbers a `Stack` keeps for each node around one layer, as in a feed-forward block."""
    relative_work: int = 1
    """Roughly how many times a built-in layer's time its layers take, for the choice of threads."""
    maps_each_edge: bool = False
    """Whether a layer multiplies a row for each edge by a matrix, also for the choice of threads."""
    transductive: str = ""
    """If it cannot embed nodes that it was not trained on, the message that says why."""
    reach: int | None = None
    """From how many hops away a node can affect another's output, or None if there is no limit.

    `trainer=sampled` draws neighbourhoods of this depth, and so refuses an encoder without a limit.
    """
    why_no_reach: str = ""
    """If `reach` is None, a sentence that says why, for that refusal."""
    note_on_sampling: str = ""
    """What a user of `trainer=sampled` should know, if anything."""
    allows_shortcuts: bool = False
    """Whether the runner may leave out work that cannot change a result. That takes three promises:

    - A neighbourhood with all edges within `reach` gives its seeds the output that the whole graph gives them.
    - Its layers can work with the operator of `propagation` having rows only for the graph's `num_targets`.
    - Training differs from evaluation only in modules that `shortcuts.py` knows, such as `Dropout`.
    """


class Encoder(nn.Module):
    """Maps a graph to an embedding for each node. To stack one layer many times, subclass `Stack` instead.

    A subclass must:

    - Take its options as keyword arguments. The signature is the list of options, and values are checked against its
      annotations before anything runs. The constructor is given the keys of the model's config file, the root options
      that it names (`layers`, `hidden`, `dropout`...), and those that it names of these facts about the data:

        in_channels       the width of `graph.x`
        out_channels      the width that the task wants of the output
        edge_channels     the width of `edge_features(graph)`, which is 0 without edge features and weights
        relations         the number of edge types, or 0
        node_types        the number of node types, or 0
        dimensions        the width of `graph.pos`, or 0
        steps, channels   the shape of each node's window of time, or 0
        nodes             the number of nodes in the largest graph
        walks             whether the task trains on random walks
        has_edge_weights  whether the edges have weights
        has_mirrored_edges  whether the graph is known to be undirected
        degree_histogram  how many nodes of the training graphs have in-degree 0, 1, 2...

    - Create all of its weights in the constructor. They are saved and loaded under the names of their attributes.
    - Implement `forward`, and leave the graph that it is given unchanged: the same one comes back every epoch.
    - Draw the random numbers of training from torch's global generator, which checkpoints save, and give the same
      output each time in evaluation.
    - Set `capabilities` where the defaults are wrong.

    For the probes and explanations to work, it must also multiply each message by `graph.message_scale`, which the
    operator of `propagation` does by itself. Every other method has a default.
    """

    capabilities = Capabilities()
    _go_between: Callable[..., Encoding] | None = None

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        if self._go_between is None or options:
            return super().__call__(*arguments, **options)
        return self._go_between(super().__call__, *arguments)

    @contextlib.contextmanager
    def called_through(self, go_between: Callable[..., Encoding]) -> Iterator[None]:
        """Meanwhile `encoder(graph)` is `go_between(forward, graph)`. It is for `training/shared_pass.py`."""
        self._go_between = go_between
        try:
            yield
        finally:
            self._go_between = None

    def forward(self, graph: Graph) -> Encoding:
        """Embeds every node of `graph`, which may be a batch of graphs or a sampled neighbourhood.

        Of a sampled neighbourhood only the seeds, which are its first nodes, need an output.
        """
        raise NotImplementedError

    def mean_output(self, graph: Graph) -> Tensor:
        """The mean of the output in each graph of a batch: [num_graphs, out_channels]. Override it only for speed."""
        return pool(self(graph).output, graph, "mean")

    def unused_options(self) -> dict[str, str]:
        """The options that have no effect on this encoder as it was built, each with the reason.

        They are spelled as on the command line, as `hidden` or `model.heads`. A run that sets one is refused.
        """
        return {}

    def conflicts(self, graph: Graph) -> list[str]:
        """The reasons why it cannot run on this graph, each with the override that fixes it."""
        return []

    def notes(self, graph: Graph) -> list[str]:
        """What the user should know about how it treats this graph, such as an input that it cannot take."""
        return []

    def penalty(self) -> Tensor | None:
        """A term to add to the training loss. It is asked for after each step's `forward`."""
        return None

    def tables(self, graph: Graph) -> dict[str, pd.DataFrame]:
        """What it has learned that is worth saving and drawing, by the name of the file."""
        return {}

    def own_weight_decay(self) -> dict[nn.Parameter, float]:
        """The parameters that do not take the root `weight_decay`, each with the decay that it takes instead."""
        return {}
