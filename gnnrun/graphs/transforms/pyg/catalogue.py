"""Making a step of one of PyG's own transforms, with what gnnrun knows of its needs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError, suggest
from gnnrun.graphs.transforms.laplacian import Laplacian
from gnnrun.graphs.transforms.pyg.names import OF_POSITIONS, REFUSED
from gnnrun.graphs.transforms.pyg.step import PyGStep
from gnnrun.graphs.transforms.random_walk import RandomWalk
from gnnrun.graphs.transforms.transform import Outcome, Step, Transform
from gnnrun.graphs.transforms.virtual_node import VirtualNode
from gnnrun.system.memory import require_memory

READ_FEATURES = ("NormalizeFeatures", "SIGN", "HalfHop")
"""So do those whose `cat` is false, which replace the features."""
APPEND_FEATURES = ("Constant", "OneHotDegree")
BYTES_PER_PAIR_OF_NODES = 32
"""Exact diffusion holds the dense matrix, its inverse, and the indices that sort it."""
BYTES_PER_TWO_HOPS = 64


@dataclass(frozen=True)
class Named(Transform):
    """`transform=pyg`: one of PyG's transforms, by its name."""

    name: str
    args: dict[str, Any]

    def steps(self) -> list[Step]:
        return [step_of(find_class(self.name), self.args)]


def find_class(name: str) -> type:
    from torch_geometric import transforms

    if name not in transforms.__all__:
        usable = sorted(set(transforms.__all__) - set(REFUSED))
        raise InputError(f"PyG has no transform called {name}. {suggest(name, usable)}")
    return getattr(transforms, name)


def is_pygs_own(source: type) -> bool:
    return source.__module__.startswith("torch_geometric.transforms.")


def require_usable(source: type) -> None:
    if is_pygs_own(source) and source.__name__ in REFUSED:
        raise InputError(f"{source.__name__} {REFUSED[source.__name__]}")


def construct(source: type, arguments: dict[str, Any]) -> Any:
    try:
        return source(**arguments)
    except (AssertionError, ImportError, TypeError, ValueError) as error:
        raise InputError(f"{source.__name__} does not accept its arguments: {error or type(error).__name__}") from error


def step_of(source: type, arguments: dict[str, Any]) -> Step:
    """`source` is a class of transforms in PyG's form, its own or the user's."""
    require_usable(source)
    name = source.__name__
    transform = construct(source, arguments)
    if not is_pygs_own(source):
        return PyGStep(name, transform)
    match name:  # gnnrun's own versions of these three work in batches, and on graphs of any size.
        case "VirtualNode":
            return VirtualNode()
        case "AddRandomWalkPE":
            return AlsoAsAttribute(RandomWalk(transform.walk_length), transform.attr_name)
        case "AddLaplacianEigenvectorPE":
            return AlsoAsAttribute(Laplacian(transform.k), transform.attr_name)
    return PyGStep(
        name,
        partial(_diffused, transform) if name == "GDC" else transform,
        reads_features=name in READ_FEATURES or (name in APPEND_FEATURES and not transform.cat),
        hidden=("edge_type", "edge_attr") if name in ("GDC", "HalfHop") else ("edge_type",),
        require=_requirement(name, transform),
        advice="Check its arguments.",  # Those that read labels have been refused.
    )


@dataclass(frozen=True)
class AlsoAsAttribute(Step):
    """Later transforms find the step's encoding where PyG would have put it."""

    step: Step
    attr_name: str | None

    def apply(self, graph: Graph, sizes: np.ndarray) -> Outcome:
        outcome = self.step.apply(graph, sizes)
        if self.attr_name is None:
            return outcome
        attributes = {**graph.node_attributes, self.attr_name: torch.from_numpy(outcome.encodings[0].values)}
        return replace(outcome, graph=replace(graph, node_attributes=attributes))


def _diffused(diffusion: Any, data: Any) -> Any:
    """`GDC` reads and writes the edges' weights as `edge_attr`, and fails on a lone node, which keeps all it has."""
    if data.num_nodes == 1:
        data.edge_index = torch.zeros(2, 1, dtype=torch.long)
        data.edge_weight = torch.ones(1)
        return data
    data.edge_attr = data.pop("edge_weight", None)
    data = diffusion(data)
    data.edge_weight = data.pop("edge_attr")
    return data


def _requirement(name: str, transform: Any) -> Callable[[list[Graph]], None] | None:
    if name in OF_POSITIONS:
        return partial(_require_positions, name)
    if name == "OneHotDegree":
        return partial(_require_a_column_for_each_degree, transform)
    if name == "GDC" and transform.exact:
        return _require_room_for_diffusion
    return _require_room_for_two_hops if name == "TwoHop" else None


def _require_positions(name: str, graphs: list[Graph]) -> None:
    if graphs[0].pos is None:
        raise InputError(f"{name} needs the nodes' positions. For your own files, give dataset.coordinates=COLUMNS.")


def _require_a_column_for_each_degree(one_hot: Any, graphs: list[Graph]) -> None:
    end = 1 if one_hot.in_degree else 0
    largest = max(np.bincount(graph.edge_index[end].numpy()).max(initial=0) for graph in graphs)
    if largest > one_hot.max_degree:
        raise InputError(
            f"OneHotDegree has max_degree={one_hot.max_degree}, and a node has the degree {largest}. Train with "
            f"max_degree={largest} or more, or with LocalDegreeProfile, which takes any degree."
        )


def _require_room_for_diffusion(graphs: list[Graph]) -> None:
    graph = _largest(graphs)
    require_memory(
        BYTES_PER_PAIR_OF_NODES * graph.num_nodes**2,
        f"Exact diffusion between all pairs of {graph.num_nodes:,} nodes",
        "Use model=appnp, which diffuses without that matrix, or GDC with exact=false, which needs numba.",
    )


def _require_room_for_two_hops(graphs: list[Graph]) -> None:
    graph = _largest(graphs)
    leaving, arriving = (torch.bincount(ends, minlength=graph.num_nodes) for ends in graph.edge_index)
    num_pairs = min(int(leaving @ arriving), graph.num_nodes**2)
    require_memory(BYTES_PER_TWO_HOPS * num_pairs, "Joining all nodes that are two hops apart", "Add a layer instead.")


def _largest(graphs: list[Graph]) -> Graph:
    return max(graphs, key=lambda graph: graph.num_nodes)
