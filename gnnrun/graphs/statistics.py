"""Facts about a graph, for `gnnrun check`."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from gnnrun.data.graph import Graph
from gnnrun.graphs.transforms.structural import adjacency


def describe_graph(graph: Graph) -> dict[str, str]:
    index, nodes = graph.edge_index.cpu().numpy(), graph.num_nodes
    matrix = adjacency(index, nodes)
    components, membership = connected_components(matrix, directed=False)
    loops = int((index[0] == index[1]).sum())
    degree = np.bincount(index[1], minlength=nodes)
    undirected = np.array_equal(np.sort(index[0] * nodes + index[1]), np.sort(index[1] * nodes + index[0]))
    pairs = f" ({(graph.num_edges + loops) // 2:,} undirected)" if undirected else ""
    facts = {
        "nodes": f"{nodes:,}",
        "edges": f"{graph.num_edges:,} directed{pairs}",
        "self-loops": f"{loops:,}",
        "components": f"{components:,}; the largest has {np.bincount(membership).max():,} nodes",
        "isolated nodes": f"{(np.diff(matrix.indptr) == 0).sum():,}",
        "degree" if undirected else "in-degree": (
            f"min {degree.min():,}, median {np.median(degree):g}, mean {degree.mean():.2f}, max {degree.max():,}"
        ),
        "features": f"{graph.x.shape[1]:,}",
    }
    if graph.edge_weight is not None and graph.num_edges:
        facts["edge weights"] = f"{graph.edge_weight.min():g} to {graph.edge_weight.max():g}"
    if graph.num_relations or graph.num_node_types:
        facts["types"] = f"{graph.num_node_types or 1} of nodes, {graph.num_relations or 1} of edges with inverses"
    if graph.edge_attr is not None:
        facts["edge features"] = f"{graph.edge_attr.shape[1]:,}"
    return facts


def describe_homophily(graph: Graph, classes: np.ndarray) -> dict[str, str]:
    """The share of edges between labelled nodes that join two of one class. Self-loops do not count."""
    index = graph.edge_index.cpu().numpy()
    ends = classes[index[:, index[0] != index[1]]]
    ends = ends[:, (ends >= 0).all(0)]
    if not ends.size:
        return {}
    chance = ((np.bincount(ends.ravel()) / ends.size) ** 2).sum()
    return {"homophily": f"{(ends[0] == ends[1]).mean():.3f} of edges join one class; chance is {chance:.3f}"}
