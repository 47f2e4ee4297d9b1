"""How good a partition into clusters is."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.tasks.objectives.metrics import Metrics

MOST_FOR_SILHOUETTE = 5000
AGREEMENTS = ("nmi", "ari")
"""The metrics that need classes."""


def partition_quality(matrix: sparse.csr_array, clusters: np.ndarray) -> Metrics:
    """Modularity, and conductance: each cluster's cut over the smaller of its own volume and the rest's, averaged."""
    source, target = (clusters[end] for end in matrix.nonzero())
    total = len(source)
    volume = np.bincount(source, minlength=clusters.max() + 1)
    inside = np.bincount(source[source == target], minlength=len(volume))
    modularity = float((inside / total - (volume / total) ** 2).sum())

    smaller = np.minimum(volume, total - volume)
    cut = volume - inside
    is_defined = smaller > 0
    conductance = float((cut[is_defined] / smaller[is_defined]).mean()) if is_defined.any() else np.nan
    return {"modularity": modularity, "conductance": conductance}


def silhouette(points: np.ndarray, clusters: np.ndarray) -> Metrics:
    from sklearn.metrics import silhouette_score  # Slow to import, and most runs need none of scikit-learn.

    step = 1 + len(points) // MOST_FOR_SILHOUETTE
    points = points[::step]
    clusters = clusters[::step]
    is_defined = 1 < len(set(clusters)) < len(clusters)
    return {"silhouette": float(silhouette_score(points, clusters)) if is_defined else np.nan}


def agreement(classes: np.ndarray, clusters: np.ndarray) -> Metrics:
    """Of the items that have a class."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    is_labelled = classes >= 0
    classes = classes[is_labelled]
    clusters = clusters[is_labelled]
    return {"nmi": normalized_mutual_info_score(classes, clusters), "ari": adjusted_rand_score(classes, clusters)}


def modularity_loss(shares: Tensor, graph: Graph) -> Tensor:
    """DMoN: minus the modularity of soft assignments [nodes, clusters], plus a penalty on using few clusters."""
    of_neighbours = graph.from_edges("undirected", lambda: _undirected(graph)) @ shares
    volume = of_neighbours.sum(0)
    total = volume.sum()
    modularity = ((shares * of_neighbours).sum() - volume.square().sum() / total) / total
    num_nodes, num_clusters = shares.shape
    collapse = shares.sum(0).norm() * num_clusters**0.5 / num_nodes - 1
    return collapse - modularity


def _undirected(graph: Graph) -> SparseMatrix:
    ends = adjacency(graph.edge_index.cpu().numpy(), graph.num_nodes).nonzero()
    row, column = (torch.from_numpy(end).to(graph.edge_index) for end in ends)
    pattern = Pattern(row, column, (graph.num_nodes, graph.num_nodes))
    return SparseMatrix(pattern, torch.ones(len(row), device=row.device))
