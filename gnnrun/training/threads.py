"""How many threads a run computes on."""

import torch

from gnnrun.data.graph import Graph

SHARED_ABOVE = 5e7
"""Multiply-adds in a layer above which a run takes all threads. Below it they gain little, and change the rounding."""
ALL_THREADS = torch.get_num_threads()


def use_threads(graph: Graph, width: int, asked: int | None) -> None:
    if asked is not None:
        torch.set_num_threads(asked)
        return
    work = (graph.num_edges + graph.num_nodes * width) * width
    torch.set_num_threads(ALL_THREADS if work > SHARED_ABOVE else 1)
