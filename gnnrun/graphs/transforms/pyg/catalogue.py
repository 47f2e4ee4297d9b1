"""What gnnrun knows of PyG's own transforms: which cannot be a step of a run, and what the others need."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError, suggest
from gnnrun.graphs.transforms.laplacian import Laplacian
from gnnrun.graphs.transforms.pyg.step import PyGStep
from gnnrun.graphs.transforms.random_walk import RandomWalk
from gnnrun.graphs.transforms.transform import Outcome, Step, Transform
from gnnrun.graphs.transforms.virtual_node import VirtualNode
from gnnrun.system.memory import require_memory

AS_THE_DATA_SETS = "Give it to a PyG data set, as its own `transform`."
_REFUSED = {
    "splits the data, which is the job of split= and task=link. Use those.": (
        "RandomNodeSplit RandomLinkSplit NodePropertySplit"
    ),
    f"reads labels or masks, which a run's transform never gets. {AS_THE_DATA_SETS}": (
        "RemoveTrainingClasses IndexToMask MaskToIndex"
    ),
    "needs PyG's compiled extras. Use graph=knn or graph=radius.": "KNNGraph RadiusGraph",
    "needs PyG's compiled extras, which gnnrun does without. Use another transform.": "GridSampling RootedRWSubgraph",
    "changes how a graph is stored, which gnnrun decides for itself. Leave it out.": (
        "ToDevice ToSparseTensor ToDense Pad"
    ),
    f"takes a HeteroData. {AS_THE_DATA_SETS}": "AddMetaPaths AddRandomMetaPaths",
    f"works on meshes, points or images, which are not yet graphs. {AS_THE_DATA_SETS}": (
        "FaceToEdge SamplePoints GenerateMeshNormals Delaunay ToSLIC PointPairFeatures FixedPoints"
    ),
    f"makes other things the nodes, so ids would not name them. {AS_THE_DATA_SETS}": "LineGraph",
    f"fits a basis to each graph, so its columns would mean something else on new data. {AS_THE_DATA_SETS}": (
        "SVDFeatureReduction"
    ),
    "takes a mask of the missing features, and gnnrun has filled those by then. Leave it out.": "FeaturePropagation",
    "makes subgraphs that no model here reads. Use another transform.": "RootedEgoNets",
    "needs a pre-trained model, which a config cannot give. Call it from a class of your own.": "AddGPSE",
    "gives one number for the whole graph, which no model here reads. Leave it out.": "LaplacianLambdaMax",
    "is no transform of a graph. For several in turn, use transform=compose.": "BaseTransform Compose ComposeFilters",
}
REFUSED = {name: reason for reason, names in _REFUSED.items() for name in names.split()}
READ_FEATURES = ("NormalizeFeatures", "SIGN", "HalfHop")
"""So do those whose `cat` is false, which replace the features."""
APPEND_FEATURES = ("Constant", "OneHotDegree")
NEED_POSITIONS = (
    *("Distance", "Cartesian", "LocalCartesian", "Polar", "Spherical", "Center", "NormalizeRotation", "NormalizeScale"),
    *("RandomJitter", "RandomFlip", "LinearTransformation", "RandomScale", "RandomRotate", "RandomShear"),
)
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


def _requirement(name: str, transform: Any) -> Callable[[Graph], None] | None:
    if name in NEED_POSITIONS:
        return partial(_require_positions, name)
    if name == "GDC" and transform.exact:
        return _require_room_for_diffusion
    return _require_room_for_two_hops if name == "TwoHop" else None


def _require_positions(name: str, graph: Graph) -> None:
    if graph.pos is None:
        raise InputError(f"{name} needs the nodes' positions. For your own files, give dataset.coordinates=COLUMNS.")


def _require_room_for_diffusion(graph: Graph) -> None:
    require_memory(
        BYTES_PER_PAIR_OF_NODES * graph.num_nodes**2,
        f"Exact diffusion between all pairs of {graph.num_nodes:,} nodes",
        "Use model=appnp, which diffuses without that matrix, or GDC with exact=false, which needs numba.",
    )


def _require_room_for_two_hops(graph: Graph) -> None:
    leaving, arriving = (torch.bincount(ends, minlength=graph.num_nodes) for ends in graph.edge_index)
    num_pairs = min(int(leaving @ arriving), graph.num_nodes**2)
    require_memory(BYTES_PER_TWO_HOPS * num_pairs, "Joining all nodes that are two hops apart", "Add a layer instead.")
