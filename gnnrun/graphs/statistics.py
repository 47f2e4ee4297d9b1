"""Facts about a graph, worded for `gnnrun check`. Each function returns them by the heading that they get."""

from typing import NamedTuple

import numpy as np
import scipy

from gnnrun.data.graph import Graph
from gnnrun.data.large import stretches
from gnnrun.errors import counted
from gnnrun.graphs.transforms.structural import adjacency

EDGES_IN_A_SAMPLE = 1_000_000


def describe_graph(graph: Graph) -> dict[str, str]:
    """Its size, how well it is connected, and what its nodes and edges carry."""
    facts = _describe_structure(graph)
    facts["features"] = f"{graph.x.shape[1]:,}"
    if graph.edge_weight is not None and graph.num_edges > 0:
        facts["edge weights"] = f"{graph.edge_weight.min():g} to {graph.edge_weight.max():g}"
    if graph.num_relations > 0 or graph.num_node_types > 0:
        num_node_types = max(graph.num_node_types, 1)
        num_relations = max(graph.num_relations, 1)
        facts["types"] = f"{num_node_types} of nodes, {num_relations} of edges with inverses"
    if graph.edge_attr is not None:
        facts["edge features"] = f"{graph.edge_attr.shape[1]:,}"
    return facts


class Homophily(NamedTuple):
    """The share of edges that join two nodes of one class, and what it would be if edges ignored the classes."""

    share: float
    chance: float
    num_edges: int


def edges_to_judge_by(graph: Graph) -> np.ndarray:
    """[2, edges]: all, or of a large graph a random million."""
    edge_index = graph.edge_index.cpu().numpy()
    if not graph.is_large:
        return edge_index
    return edge_index[:, np.sort(np.random.default_rng(0).integers(graph.num_edges, size=EDGES_IN_A_SAMPLE))]


def homophily_of(graph: Graph, classes: np.ndarray) -> Homophily | None:
    """`classes` is negative for nodes without a label. Their edges do not count, and neither do self-loops."""
    source, target = edges_to_judge_by(graph)
    counts = (source != target) & (classes[source] >= 0) & (classes[target] >= 0)
    if not counts.any():
        return None
    source_class = classes[source[counts]]
    target_class = classes[target[counts]]
    ends_by_class = np.bincount(np.concatenate([source_class, target_class]))
    chance = ((ends_by_class / ends_by_class.sum()) ** 2).sum()
    return Homophily((source_class == target_class).mean(), chance, len(source_class))


def describe_homophily(graph: Graph, classes: np.ndarray) -> dict[str, str]:
    found = homophily_of(graph, classes)
    if found is None:
        return {}
    return {"homophily": f"{found.share:.3f} of edges join one class; chance is {found.chance:.3f}"}


def _describe_structure(graph: Graph) -> dict[str, str]:
    num_nodes = graph.num_nodes
    edge_index = graph.edge_index.cpu().numpy()
    source, target = edge_index
    num_loops = np.count_nonzero(source == target)
    edges = f"{len(source):,} directed"
    degree_heading = "in-degree"
    if graph.undirected or _every_edge_has_a_mirror(source, target, num_nodes):
        edges += f" ({(len(source) + num_loops) // 2:,} undirected)"  # A self-loop is its own mirror.
        degree_heading = "degree"

    component_sizes = np.bincount(_components(edge_index, num_nodes))
    return {
        "nodes": f"{num_nodes:,}",
        "edges": edges,
        "self-loops": f"{num_loops:,}",
        "components": f"{len(component_sizes):,}; the largest has {counted(int(component_sizes.max()), 'node')}",
        "isolated nodes": f"{np.count_nonzero(component_sizes == 1):,}",
        degree_heading: _describe_degrees(np.bincount(target, minlength=num_nodes)),
    }


def _components(edge_index: np.ndarray, num_nodes: int) -> np.ndarray:
    """[num_nodes]: each one's component, whatever the edges' direction. Each stretch of edges joins those so far."""
    num_components = num_nodes
    component = np.arange(num_nodes)
    for stretch in stretches(edge_index.shape[1]):
        between = adjacency(component[edge_index[:, stretch]], num_components)
        num_components, joined = scipy.sparse.csgraph.connected_components(between, directed=False)
        component = joined[component]
    return component


def _every_edge_has_a_mirror(source: np.ndarray, target: np.ndarray, num_nodes: int) -> bool:
    forwards = np.sort(source * num_nodes + target)
    backwards = np.sort(target * num_nodes + source)
    return np.array_equal(forwards, backwards)


def _describe_degrees(degree: np.ndarray) -> str:
    return f"min {degree.min():,}, median {np.median(degree):g}, mean {degree.mean():.2f}, max {degree.max():,}"
