"""Does renumbering the nodes change the answer?"""

import pandas as pd
import torch

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.numbering import membership
from gnnrun.options import Count
from gnnrun.probes.probed import Probed, relative_change
from gnnrun.tasks.task import Task


def equivariance(task: Task, encoder: Encoder, *, trials: Count = 10) -> Probed:
    """Renumbers nodes within each graph, and compares each node's output with what it was."""
    graph, generator, rows = task.graph, torch.Generator().manual_seed(0), []
    original = encoder(graph).output
    for trial in range(1, trials + 1):
        order = torch.randperm(graph.num_nodes, generator=generator).to(original.device)
        order = order[membership(graph)[order].argsort(stable=True)]
        output = encoder(_edges_by_number(graph.keep_nodes(order))).output
        change = {
            "largest_change": (output - original[order]).abs().max().item(),
            "relative_change": relative_change(output, original[order]),
        }
        rows.append({"trial": trial} | change)
    table = pd.DataFrame(rows)
    return Probed(table.drop(columns="trial").max().to_dict(), table)


def _edges_by_number(graph: Graph) -> Graph:
    """Lists the edges by their ends' new numbers. In their old order, a model that reads that order would pass."""
    source, target = graph.edge_index
    return graph.keep_edges((target * graph.num_nodes + source).argsort(stable=True))
