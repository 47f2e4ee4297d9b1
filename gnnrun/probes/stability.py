"""How far the output moves when the graph is deformed."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

import pandas as pd
import torch
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.numbering import membership, pair_numbers
from gnnrun.options import Share
from gnnrun.probes.probed import Probed, relative_change
from gnnrun.tasks.task import Reestimates, Task

Deformation = Callable[[Graph], Graph]
SIZES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)


def dilate(graph: Graph, size: float) -> Graph:
    """(1 + ε)·S"""
    return _scaled(graph, torch.full((graph.num_nodes,), size / 2, device=graph.x.device))


def perturb(graph: Graph, size: float) -> Graph:
    """S + E·S + S·E, with E diagonal, its entries uniform, and ‖E‖ = ε."""
    place = _places(graph)[0]
    errors = 2 * _random(int(place.max()) + 1, graph) - 1
    return _scaled(graph, (size * errors / errors.abs().max())[place])


def rewire(graph: Graph, size: float) -> Graph:
    """Moves one end of a share ε of the edges to a random node of the same graph."""
    place, sizes = _places(graph)
    low, high = graph.edge_index.aminmax(dim=0)
    # Copies of a shared graph list their edges alike, and must be rewired alike.
    pairs = (
        pair_numbers(graph)[: graph.num_edges // graph.num_graphs].repeat(graph.num_graphs)
        if graph.members.share_edges
        else pair_numbers(graph)
    )
    chance, where = _random(2 * graph.num_edges, graph).view(-1, 2)[pairs].T
    moved = (high - place[high] + (where * sizes[high]).long()).where(chance < size, high)
    forward = graph.edge_index[0] == low
    return graph.with_edges(edge_index=torch.stack([low.where(forward, moved), moved.where(forward, low)]))


class Deformed(Encoder):
    """Lets a task score its encoder on deformed graphs without knowing of it."""

    def __init__(self, encoder: Encoder, deformation: Deformation) -> None:
        super().__init__()
        self.encoder, self.deformation = encoder, deformation
        self._last: tuple[Tensor, Graph] | None = None

    def forward(self, graph: Graph) -> Encoding:
        if self._last is None or self._last[0] is not graph.edge_index:
            self._last = graph.edge_index, self.deformation(graph)
        return self.encoder(self._last[1].with_features(graph.x))


def stability(
    task: Task, encoder: Encoder, *, sizes: Annotated[list[Share], Field(min_length=1)] | None = None
) -> Probed:
    """For a graph that was estimated from data, `less data` estimates it again without a share ε of that data."""
    metric, rows = f"test/{task.scoring.shown[0]}", []
    original, score = encoder(task.graph).output, task.evaluate(encoder, ["test"])[metric]
    for size in sizes or SIZES:
        deformations = {
            "dilation": partial(dilate, size=size),
            "relative": partial(perturb, size=size),
            "rewiring": partial(rewire, size=size),
            "less data": task.reestimated(1 - size) if isinstance(task, Reestimates) else None,
        }
        for name, deformation in deformations.items():
            if deformation is not None:
                deformed = Deformed(encoder, deformation)
                changed = task.evaluate(deformed, ["test"])[metric]
                output_change = relative_change(deformed(task.graph).output, original)
                rows.append(
                    {
                        "deformation": name,
                        "size": size,
                        "output_change": output_change,
                        "score": changed,
                        "score_change": (changed - score) / (abs(score) or 1),
                    }
                )
    table = pd.DataFrame(rows)
    # The slope of the output's change against the size, over the smaller half of the sizes.
    small = table[table["size"] <= table["size"].median()]
    slopes = (small["output_change"] / small["size"]).groupby(small["deformation"], sort=False).mean()
    return Probed({f"{name.replace(' ', '_')}_slope": slope for name, slope in slopes.items()}, table)


def _scaled(graph: Graph, errors: Tensor) -> Graph:
    return graph.with_edges(message_scale=1 + errors[graph.edge_index].sum(0), loop_scale=1 + 2 * errors)


def _places(graph: Graph) -> tuple[Tensor, Tensor]:
    """Each node's number within its graph, and that graph's size."""
    batch = membership(graph)
    sizes = torch.bincount(batch)
    return torch.arange(len(batch), device=batch.device) - (sizes.cumsum(0) - sizes)[batch], sizes[batch]


def _random(count: int, graph: Graph) -> Tensor:
    return torch.rand(count, generator=torch.Generator().manual_seed(0)).to(graph.x.device)
