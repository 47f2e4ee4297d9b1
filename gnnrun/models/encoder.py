"""The contract that every model keeps."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.readout.pooling import pool


class Encoding(NamedTuple):
    output: Tensor
    """[N, out_channels]"""
    layers: list[Tensor]
    """Each node's row after each round of message passing. In training, dropout may have been applied."""


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """What the runner must know about an encoder before it trains it."""

    reads_edges: bool = True
    needs_degrees: bool = False
    floats_per_edge: int = 0
    floats_per_node: int = 0
    transductive: str = ""
    reach: int | None = None


class Encoder(nn.Module):
    """Maps a graph to one row a node.

    The constructor takes keyword arguments. It is given those that it names among: `in_channels`, `out_channels`,
    `edge_channels`, `relations`, `node_types`, `dimensions`, `steps`, `channels` and `nodes`, which come from the data
    and the task; the root options, such as `layers`; and the keys of its own config file.
    """

    reads_edges = True
    needs_degrees = False
    """Whether it divides by sums of edge weights, which negative weights make meaningless."""
    floats_per_edge = 0
    floats_per_node = 0
    """Further activations kept in each layer, for the estimate of memory."""
    transductive = ""
    """If it cannot handle nodes that it was not trained on: why."""
    reach: int | None = None
    """How many hops away a node can affect another's row, or None if there is no limit."""

    def __init__(self) -> None:
        super().__init__()
        self.idle: dict[str, str] = {}
        """Options that it accepts but that have no effect as it was built, each with the reason."""

    @property
    def capabilities(self) -> Capabilities:
        return Capabilities(  # BRIDGE: encoders will set `capabilities`, and the flags will go.
            reads_edges=self.reads_edges,
            needs_degrees=self.needs_degrees,
            floats_per_edge=self.floats_per_edge,
            floats_per_node=self.floats_per_node,
            transductive=self.transductive,
            reach=self.reach,
        )

    def forward(self, graph: Graph) -> Encoding:
        raise NotImplementedError

    def mean_output(self, graph: Graph) -> Tensor:
        """The mean of the output over each graph of a batch, which some models can find with less work."""
        return pool(self(graph).output, graph, "mean")

    def unused_options(self) -> dict[str, str]:
        return self.idle

    def conflicts(self, graph: Graph) -> list[str]:
        """Why it cannot run on this graph, each with the override that fixes it."""
        return []

    def penalty(self) -> Tensor | None:
        """Added to the training loss."""
        return None

    def tables(self, graph: Graph) -> dict[str, pd.DataFrame]:
        """What it has learned that is worth saving and drawing, by file name."""
        return {}

    def own_weight_decay(self) -> dict[nn.Parameter, float]:
        """Parameters that do not take the root `weight_decay`."""
        return {}
