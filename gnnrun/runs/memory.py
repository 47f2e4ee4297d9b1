"""How much memory runs will take, alone and side by side."""

import itertools
import math
from typing import NamedTuple

import psutil
import torch

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Capabilities, Encoder
from gnnrun.models.large_operator import suits_large_operator
from gnnrun.system import memory
from gnnrun.tasks.task import Task

ROWS_PER_LAYER = 3.4
"""Rows that a layer keeps for each node at the peak. Measured on the CPU: from 2.3 to 5, by model and depth."""
COPIES_OF_WEIGHTS = 7
"""The weights, their gradients, Adam's two moments, the best epoch's copy, and room to save them."""
BYTES_PER_EDGE = 64
"""The operator, its transpose, and what sorting the edges for them takes."""
BYTES_PER_EDGE_IF_LEAN = 8
"""The sampler's sources, and working copies of a stretch. A large graph's operator needs no more to evaluate."""
ROWS_OF_OUTPUT = 10
"""The outputs, the loss and its gradient, and the table of predictions."""
WORKER_BYTES = 300e6
"""What a worker holds before it has any data: Python, torch, pandas and matplotlib."""
SHARE_TAKEN_UNASKED = 0.7
"""Of the free memory, for workers that the user did not ask for. Needs are estimates, and others need some too."""


class Need(NamedTuple):
    """How many bytes some work takes beside the data, and where."""

    size: float
    device: torch.device


def training_need(task: Task, encoder: Encoder | None, layers: int) -> Need:
    """Without an encoder, for a plain one."""
    graph = task.graph
    width = task.inputs.width
    capabilities = Capabilities() if encoder is None else encoder.capabilities
    if task.inputs.sampling is None:
        of_nodes = graph.num_nodes * ROWS_PER_LAYER * width + _further_floats_of_nodes(graph, capabilities)
        floats = int(layers * (of_nodes + graph.num_edges * capabilities.floats_per_edge))
    else:  # The steps are small, and the peak comes when the whole graph is evaluated.
        floats = _floats_to_evaluate(graph, capabilities, layers, width)

    if encoder is None:
        num_weights = _plain_weights(task, layers)
    else:
        num_weights = sum(parameter.numel() for parameter in encoder.parameters())
    floats += COPIES_OF_WEIGHTS * num_weights
    if not task.predictor.uses_width:  # With many classes, the last layer is the widest.
        floats += ROWS_OF_OUTPUT * graph.num_nodes * task.predictor.out_channels
    is_lean = task.inputs.sampling is not None and _evaluates_leanly(graph, capabilities)
    return _need(floats, graph, is_lean)


def require_room_to_train(task: Task, encoder: Encoder | None, layers: int) -> None:
    need = training_need(task, encoder, layers)
    if task.capabilities.samples_neighbours and task.inputs.sampling is None:
        what = "Training this model on the whole graph at once"
        _require(need, what, "Use trainer=sampled, or lower hidden or layers.")
    else:
        _require(need, "This model", "Lower hidden or layers.")


def require_room_for_weights(task: Task, layers: int) -> None:
    """For a model that is only built here, to be checked."""
    num_bytes = torch.float32.itemsize * _plain_weights(task, layers)
    memory.require_memory(num_bytes, "This model", "Lower hidden or layers.")


def require_room_for_team(need: Need, num_processes: int) -> Need:
    """The need of all on this machine. They share the data, and each has its own embeddings, on its own GPU if any."""
    if num_processes == 1:
        return need
    on_cpu = need.size * num_processes if need.device.type == "cpu" else 0
    together = on_cpu + WORKER_BYTES * (num_processes - 1)
    memory.require_memory(together, f"Training in {num_processes} processes", "Lower trainer.processes or hidden.")
    return need._replace(size=together) if on_cpu else need


def require_room_to_predict(graph: Graph, encoder: Encoder, layers: int, width: int) -> None:
    floats = _floats_to_evaluate(graph, encoder.capabilities, layers, width)
    need = _need(floats, graph, _evaluates_leanly(graph, encoder.capabilities))
    _require(need, "Applying this model to the whole graph", "Give it a part of the data at a time.")


def _plain_weights(task: Task, layers: int) -> int:
    width = task.inputs.width
    return width * (task.graph.x.shape[1] + max(0, layers - 2) * width)


def _floats_to_evaluate(graph: Graph, capabilities: Capabilities, layers: int, width: int) -> int:
    """Each layer's embeddings and a few working copies, and nothing for a backward pass."""
    return graph.num_nodes * (layers + 4) * width + _further_floats_of_nodes(graph, capabilities)


def _further_floats_of_nodes(graph: Graph, capabilities: Capabilities) -> int:
    """What one layer keeps for the nodes, beyond their embeddings."""
    floats = graph.num_nodes * capabilities.floats_per_node
    if capabilities.node_floats_per_edge is not None:
        floats = min(floats, graph.num_edges * capabilities.node_floats_per_edge)
    return floats + graph.num_nodes * capabilities.floats_around_layer


def _evaluates_leanly(graph: Graph, capabilities: Capabilities) -> bool:
    return suits_large_operator(graph) and capabilities.floats_per_edge == 0


def _need(floats: int, graph: Graph, is_lean: bool) -> Need:
    per_edge = BYTES_PER_EDGE_IF_LEAN if is_lean else BYTES_PER_EDGE
    return Need(torch.float32.itemsize * floats + per_edge * graph.num_edges, graph.x.device)


def _require(need: Need, what: str, fix: str) -> None:
    free = torch.cuda.mem_get_info(need.device)[0] if need.device.type == "cuda" else None
    memory.require_memory(need.size, what, fix, free)


def most_side_by_side(needs: list[Need]) -> int:
    """How many of these runs fit at once, if this process does one and each worker grows as large as this one is."""
    room = SHARE_TAKEN_UNASKED * memory.shared_free_memory()
    process = max(WORKER_BYTES, psutil.Process().memory_info().rss)
    largest_first = sorted((need.size for need in needs), reverse=True)
    taken = itertools.accumulate((process + size for size in largest_first[1:]), initial=largest_first[0])
    return max(1, sum(total <= room for total in taken))


class Budget:
    """The memory for a sweep's workers. Make it before the data is read and the workers start.

    What this process takes from then on is the data, of which each worker will have a copy.
    """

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
        what = f"Running {len(largest)} jobs at once"
        fix = "Lower jobs, hidden or layers."
        data = max(0, psutil.Process().memory_info().rss - self._held)
        training = sum(need.size for need in largest if need.device.type != "cuda")
        memory.require_memory(data + len(largest) * (WORKER_BYTES + data) + training, what, fix, self._free)

        on_gpus = [need for need in largest if need.device.type == "cuda"]
        if on_gpus:
            on_one_gpu = on_gpus[: math.ceil(len(on_gpus) / torch.cuda.device_count())]
            _require(Need(sum(need.size for need in on_one_gpu), on_gpus[0].device), f"{what}, on each GPU,", fix)
