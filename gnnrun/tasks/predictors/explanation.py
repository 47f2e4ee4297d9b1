"""One prediction, cut out so that it can be explained."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.network import NetworkData


@dataclass(frozen=True, eq=False, kw_only=True)
class ExplanationTarget:
    """The graph that a prediction depends on, and the function from that graph, masked or not, to its output."""

    graph: Graph
    node_names: list[str]
    feature_names: list[str]
    output: Callable[[Graph], Tensor]
    outcome: Callable[[Tensor], Outcome]
    focus: Sequence[int] = ()
    """The nodes that the prediction is about."""
    nodes_in_reach: Tensor | None = None
    edges_in_reach: Tensor | None = None
    """Masks of what can affect the output at all, if that is not everything."""
    sentence: Callable[[str, list[int], int], str] | None = None
    """The explanation in words, given the outcome, the nodes from the most important down, and how many to name."""


def target_around(
    data: NetworkData,
    nodes: list[int],
    reach: int | None,
    output: Callable[[Graph, Tensor], Tensor],
    outcome: Callable[[Tensor], Outcome],
) -> ExplanationTarget:
    """A prediction about some `nodes` of a network. `output` is given a subgraph, and where they are in it.

    That has the nodes that the encoder can reach, and one hop more, which keeps their degrees right.
    """
    graph = data.graph
    if reach is None:
        hops = graph.edge_index.new_zeros(graph.num_nodes)
        kept = torch.arange(graph.num_nodes, device=hops.device)
    else:
        hops = _hops_to(nodes, graph, reach + 1)
        kept = (hops <= reach + 1).nonzero().squeeze(1)
    subgraph = graph.keep_nodes(kept)
    focus = torch.searchsorted(kept, kept.new_tensor(nodes))
    target = ExplanationTarget(
        graph=subgraph,
        node_names=data.node_names[kept.cpu().numpy()].tolist(),
        feature_names=data.feature_names,
        output=lambda masked: output(masked, focus),
        outcome=outcome,
        focus=focus.tolist(),
    )
    if reach is None:
        return target
    hops = hops[kept]
    return replace(target, nodes_in_reach=hops <= reach, edges_in_reach=hops[subgraph.edge_index[1]] < reach)


def _hops_to(nodes: list[int], graph: Graph, most: int) -> Tensor:
    """For each node, how many edges its message needs to reach one of `nodes`, or more than `most`."""
    source, target = graph.edge_index
    hops = torch.full((graph.num_nodes,), most + 1, device=source.device)
    hops[nodes] = 0
    for hop in range(1, most + 1):
        found = source[hops[target] == hop - 1]
        hops[found] = hops[found].clamp(max=hop)
    return hops
