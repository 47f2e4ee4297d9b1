"""The equivariance probe: does renumbering the nodes change the answer? For a GNN f, f(P·G) = P·f(G)."""

from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import membership
from gnnrun.options import Count
from gnnrun.probes.probed import Probed, Trained, relative_change


class Trial(NamedTuple):
    """A row of equivariance.csv."""

    trial: int
    largest_change: float
    """The largest entry of |f(P·G) − P·f(G)|."""
    relative_change: float
    """‖f(P·G) − P·f(G)‖ / ‖f(G)‖"""


def equivariance(trained: Trained, *, trials: Count = 10) -> Probed:
    """Renumbers the nodes `trials` times, and compares each node's output with what it was. The worst trial counts."""
    graph = trained.task.graph
    original = trained.encoder(graph).output
    generator = torch.Generator().manual_seed(0)
    results = []
    for number in range(1, trials + 1):
        order = _shuffled_within_graphs(graph, generator)
        out = trained.encoder(_renumbered(graph, order)).output
        expected = original[order]
        largest_change = (out - expected).abs().max().item()
        results.append(Trial(number, largest_change, relative_change(out, expected)))
    table = pd.DataFrame(results)
    worst = table.drop(columns="trial").max()
    return Probed(worst.to_dict(), table)


def _shuffled_within_graphs(graph: Graph, generator: torch.Generator) -> Tensor:
    """[num_nodes]: a random order of the nodes in which the graphs of a batch stay one after another."""
    batch = membership(graph)
    order = torch.randperm(graph.num_nodes, generator=generator).to(batch.device)
    return order[batch[order].argsort(stable=True)]


def _renumbered(graph: Graph, order: Tensor) -> Graph:
    """The edges are sorted by their ends' new numbers. In their old order, a model that reads that order would pass."""
    graph = graph.keep_nodes(order)
    source, target = graph.edge_index
    return graph.keep_edges((target * graph.num_nodes + source).argsort(stable=True))
