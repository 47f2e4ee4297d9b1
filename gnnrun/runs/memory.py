"""How much memory runs will take, alone and side by side."""

import math
from typing import NamedTuple

import psutil
import torch

from gnnrun.models.encoder import Encoder
from gnnrun.system import memory
from gnnrun.tasks.task import Task

ROWS_A_LAYER = 3.4
"""Rows that a layer keeps for each node at the peak. Measured on the CPU: from 2.3 to 5, by model and depth."""
COPIES_OF_WEIGHTS = 7
"""The weights, their gradients, Adam's two moments, the best epoch's copy, and room to save them."""
BYTES_AN_EDGE = 64
"""The operator, its transpose, and what sorting the edges for them takes."""
ROWS_OF_OUTPUT = 10
"""The outputs, the loss and its gradient, and the table of predictions."""
WORKER_BYTES = 300e6
"""What a worker holds before it has any data: Python, torch, pandas and matplotlib."""


class Need(NamedTuple):
    """What training takes beside the data, and where."""

    size: float
    device: torch.device


def training_need(task: Task, encoder: Encoder, layers: int, width: int) -> Need:
    graph = task.graph
    if task.inputs.sampling:  # Evaluation keeps each layer's rows, and nothing for a backward pass.
        floats = graph.num_nodes * ((layers + 4) * width + encoder.floats_per_node)
    else:
        per_node = ROWS_A_LAYER * width + encoder.floats_per_node
        floats = int(layers * (graph.num_nodes * per_node + graph.num_edges * encoder.floats_per_edge))
    # A bare `Encoder` stands for one that has not been built yet.
    weights = sum(parameter.numel() for parameter in encoder.parameters())
    weights = weights or width * (graph.x.shape[1] + max(0, layers - 2) * width)
    floats += COPIES_OF_WEIGHTS * weights
    if not task.uses_width:  # With many classes, the last layer is the widest.
        floats += ROWS_OF_OUTPUT * graph.num_nodes * task.out_channels
    return Need(4 * floats + BYTES_AN_EDGE * graph.num_edges, graph.x.device)


def require_room(task: Task, need: Need) -> None:
    what, fix = "This model", "Lower hidden or layers."
    if task.samples_neighbours and not task.inputs.sampling:
        what, fix = "Training this model on the whole graph at once", "Use trainer=sampled, or lower hidden or layers."
    free = torch.cuda.mem_get_info(need.device)[0] if need.device.type == "cuda" else None
    memory.require_memory(need.size, what, fix, free)


class Budget:
    """Make one before the data is read and the workers start. What this process takes from then on is the data, of
    which each worker will have a copy."""

    def __init__(self) -> None:
        self._free = memory.shared_free_memory()
        self._held = psutil.Process().memory_info().rss

    def require_workers(self, count: int) -> None:
        if count > 1:
            memory.require_memory(count * WORKER_BYTES, f"Starting {count} workers", "Lower jobs.", self._free)

    def require_side_by_side(self, needs: list[Need], workers: int) -> None:
        """The largest runs start first, so they do run together."""
        largest = sorted(needs, key=lambda need: need.size, reverse=True)[:workers]
        if len(largest) < 2:
            return
        what, fix = f"Running {len(largest)} jobs at once", "Lower jobs, hidden or layers."
        data = max(0, psutil.Process().memory_info().rss - self._held)
        training = sum(need.size for need in largest if need.device.type != "cuda")
        memory.require_memory(data + len(largest) * (WORKER_BYTES + data) + training, what, fix, self._free)
        on_gpu = [need for need in largest if need.device.type == "cuda"]
        if on_gpu:
            sharing = on_gpu[: math.ceil(len(on_gpu) / torch.cuda.device_count())]
            free = torch.cuda.mem_get_info(on_gpu[0].device)[0]
            memory.require_memory(sum(need.size for need in sharing), f"{what}, on each GPU,", fix, free)
