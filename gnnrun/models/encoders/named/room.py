"""Refusing a graph for which an encoder's own large tensors cannot fit in memory."""

import torch

from gnnrun.data.graph import Graph
from gnnrun.system.memory import require_memory

BYTES_A_FLOAT = 4


def require_room(num_floats: int, graph: Graph, what: str, fix: str) -> None:
    """Raises `InputError` unless the graph's device has room. `what` is the subject of the message's first sentence."""
    free = torch.cuda.mem_get_info(graph.x.device)[0] if graph.x.is_cuda else None
    require_memory(BYTES_A_FLOAT * num_floats, what, fix, free)
