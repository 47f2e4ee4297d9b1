"""How many threads a run computes on."""

import torch

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.system.cores import usable_cores

SHARED_ABOVE = 4e7
"""Multiply-adds in a layer above which a run takes all threads. Below it they gain little, and change the rounding."""
ALL_THREADS = torch.get_num_threads()
"""What torch would take. It heeds OMP_NUM_THREADS, but not the quota of a container."""


def threads_for(encoder: Encoder, graph: Graph, width: int, asked: int | None, num_processes: int = 1) -> int:
    """For each of the run's processes on this machine."""
    if asked is not None:
        return asked
    capabilities = encoder.capabilities
    mapped_rows = graph.num_nodes + (graph.num_edges if capabilities.maps_each_edge else 0)
    work = (graph.num_edges + mapped_rows * width) * width * capabilities.relative_work
    if work <= SHARED_ABOVE:
        return 1
    return max(1, min(ALL_THREADS, usable_cores() // num_processes))
