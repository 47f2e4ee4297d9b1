"""Evaluating one network in a team: each process computes a layer for its own stretch of the nodes, and all swap rows.

The result is exact. A process's piece is a neighbourhood of one hop in which every edge was drawn.
"""

from collections.abc import Callable
from dataclasses import replace

from torch import Tensor

from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.models.features import rows_of
from gnnrun.models.operator import degrees_for_samples
from gnnrun.models.sparse import NodeFeatures
from gnnrun.models.speedups.chunks import incoming_subgraph
from gnnrun.processes.team import Team


def with_team(graph: Graph, team: Team) -> Graph:
    """All of `team` must embed the result at once, without gradients. A neighbourhood is too small to share."""
    if team.size == 1 or graph.sampled is not None or graph.num_nodes < team.size:
        return graph
    return replace(graph, team=team)


def apply_in_team(layer: Callable[[NodeFeatures, Graph], Tensor], x: NodeFeatures, graph: Graph) -> Tensor:
    """`layer(x, graph)`, for a layer that reaches one hop and whose encoder `allows_shortcuts`."""
    team = graph.team
    assert team is not None
    own = team.share_of(graph.num_nodes)
    nodes, piece = graph.from_edges(("piece", own.start, own.stop), lambda: _piece(graph, own))
    own_rows = layer(rows_of(x, nodes), piece)[: own.stop - own.start]
    return team.joined(own_rows, graph.num_nodes)


def _piece(graph: Graph, own: slice) -> tuple[Tensor, Graph]:
    nodes, piece = incoming_subgraph(replace(graph, team=None), own.start, own.stop)
    sampled = SampledFrom(degrees_for_samples(graph)[nodes], num_targets=own.stop - own.start)
    return nodes, replace(piece, sampled=sampled)
