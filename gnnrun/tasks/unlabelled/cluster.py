"""Grouping nodes, or whole graphs."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from scipy import sparse
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.encoder import Encoder
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.tasks.task import Inputs, Metrics
from gnnrun.tasks.unlabelled.contrast import ContrastTask

CONTRAST_OPTIONS = ("form", "edge_rate", "feature_rate", "temperature", "negatives")


class ClusterTask(ContrastTask):
    """`kmeans` clusters the unit embeddings that contrast learns. `modularity` (DMoN) trains soft assignments to
    raise the modularity, with a penalty on putting everything in one cluster."""

    def __init__(
        self,
        inputs: Inputs,
        *,
        method: Literal["kmeans", "modularity"] = "kmeans",
        clusters: Annotated[int, Field(ge=2)] | None = None,
        **contrast: Any,
    ) -> None:
        super().__init__(inputs, **contrast)
        self.classified = self.probed and self.labels is not None and self.labels.classes is not None
        classes = len(self.labels.classes) if self.labels and self.labels.classes else None
        if classes and self.objective:
            classes = self.objective.width  # Those of the training part.
        self.idle["task.positive"] = "clusters have no positive class"
        self.count: int = self.fitted.setdefault("clusters", clusters or classes or 0)
        if not self.count or (self.count > len(self.ids) and inputs.split is not None):
            raise InputError(f"Say how many groups to make with task.clusters=K, at most {len(self.ids):,}.")
        if clusters is None:
            self.notes.append(f"Making {self.count} clusters, as many as there are classes.")
        self.assign = nn.Linear(inputs.width, self.count) if method == "modularity" else None
        if self.assign is not None:
            if self.samples is not None or not self.graph.num_edges:
                raise InputError("task.method=modularity needs one network with edges. Use task.method=kmeans.")
            self.slope = nn.SELU()
            self.idle |= {f"task.{name}": "task.method=modularity does not contrast" for name in CONTRAST_OPTIONS}
        self.centres: Tensor
        self.register_buffer("centres", torch.zeros(self.count, inputs.width))
        structure = ("modularity", "conductance") if self.samples is None and self.graph.num_edges else ("silhouette",)
        self.reads_edges = "modularity" in structure
        self.shown, self.references = ("nmi",) * self.classified + structure, ()

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        if self.assign is None:
            return super().loss_on(encoder, graph)
        shares = self.assign(F.dropout(self.activate(encoder(graph).output), 0.5, self.training)).softmax(1)
        joined = graph.from_edges("undirected", lambda: _undirected(graph)) @ shares
        volume = joined.sum(0)
        modularity = ((shares * joined).sum() - volume.square().sum() / volume.sum()) / volume.sum()
        return shares.sum(0).norm() * self.count**0.5 / len(shares) - 1 - modularity

    def before_training(self, encoder: Encoder) -> None:
        """There is no linear probe to compare with."""

    def after_training(self, encoder: Encoder) -> None:
        if self.assign is None:
            self.centres.copy_(
                torch.from_numpy(self._kmeans(F.normalize(self.embed(encoder), dim=1).cpu().numpy()).cluster_centers_)
            )

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        """The structural scores are of the whole partition, so they are the same under each part's name."""
        rows = self.embed(encoder)
        clusters = self._clusters(rows)
        whole = self._structure(clusters, F.normalize(rows, dim=1).cpu().numpy())
        metrics = whole | (self._agreement("", clusters, slice(None)) if self.classified else {})
        for part in self.with_fresh_items(parts) if self.classified else parts:
            metrics |= {f"{part}/{name}": value for name, value in whole.items()}
            metrics |= self._agreement(f"{part}/", clusters, self.parts[part]) if self.classified else {}
        return metrics

    def baselines(self) -> Metrics:
        """k-means on the raw features."""
        if self.graph.x.is_sparse:
            return {}
        raw = self.graph.x.cpu().numpy() if self.samples is None else self.samples.flat(np.arange(len(self.ids)))
        clusters = self._kmeans(raw, starts=1).labels_
        metrics = {f"baseline/{name}": value for name, value in self._structure(clusters, raw).items()}
        return metrics | (self._agreement("baseline/", clusters, self.parts.test) if self.classified else {})

    def columns(self, rows: Tensor) -> dict[str, Any]:
        known = {name: values for name, values in super().columns(rows).items() if name.startswith("label")}
        return known | {"cluster": self._clusters(rows)}

    def _clusters(self, rows: Tensor) -> np.ndarray:
        scores = -torch.cdist(F.normalize(rows, dim=1), self.centres) if self.assign is None else self.assign(rows)
        return scores.argmax(1).cpu().numpy()

    def _kmeans(self, rows: np.ndarray, starts: int = 10) -> Any:
        from sklearn.cluster import KMeans  # Slow to import, and most runs need none of scikit-learn.

        return KMeans(self.count, n_init=starts, random_state=self.inputs.seed).fit(rows)

    def _structure(self, clusters: np.ndarray, rows: np.ndarray) -> Metrics:
        if "modularity" in self.shown:
            return partition_quality(adjacency(self.graph.edge_index.cpu().numpy(), len(clusters)), clusters)
        from sklearn.metrics import silhouette_score

        step = 1 + len(rows) // 5000
        defined = 1 < len(set(clusters[::step])) < len(clusters[::step])
        return {"silhouette": float(silhouette_score(rows[::step], clusters[::step])) if defined else np.nan}

    def _agreement(self, prefix: str, clusters: np.ndarray, rows: np.ndarray | slice) -> Metrics:
        from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

        assert self.labels is not None
        truth = self.labels.values[rows]
        pair = truth[truth >= 0], clusters[rows][truth >= 0]
        return {f"{prefix}nmi": normalized_mutual_info_score(*pair), f"{prefix}ari": adjusted_rand_score(*pair)}


def partition_quality(matrix: sparse.csr_array, clusters: np.ndarray) -> Metrics:
    """Conductance is each cluster's cut over the smaller of its own volume and the rest's, averaged."""
    source, target = (clusters[end] for end in matrix.nonzero())
    volume = np.bincount(source, minlength=clusters.max() + 1)
    inside = np.bincount(source[source == target], minlength=len(volume))
    smaller = np.minimum(volume, len(source) - volume)
    return {
        "modularity": float((inside / len(source) - (volume / len(source)) ** 2).sum()),
        "conductance": float(((volume - inside)[smaller > 0] / smaller[smaller > 0]).mean())
        if smaller.any()
        else np.nan,
    }


def _undirected(graph: Graph) -> SparseMatrix:
    ends = adjacency(graph.edge_index.cpu().numpy(), graph.num_nodes).nonzero()
    row, column = (torch.from_numpy(end).to(graph.edge_index) for end in ends)
    return SparseMatrix(
        Pattern(row, column, (graph.num_nodes, graph.num_nodes)), torch.ones(len(row), device=row.device)
    )
