"""`task=cluster`: grouping nodes, or whole graphs."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.embedding import ClusterHead
from gnnrun.options import Count, Positive, Rate
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.predictors.unlabelled.items import EmbeddableNodes
from gnnrun.tasks.predictors.unlabelled.predictor import ClusterPredictor
from gnnrun.tasks.task import Scoring, scored_parts
from gnnrun.tasks.unlabelled import partitions
from gnnrun.tasks.unlabelled.base import UnlabelledTask
from gnnrun.tasks.unlabelled.contrastive import VIEW_OPTIONS, Form, Views, make_contrast
from gnnrun.tasks.unlabelled.preparation import FlatPooling, HoldOut, Unlabelled, prepare_unlabelled

ASSIGNMENT_DROPOUT = 0.5


class ClusterTask(UnlabelledTask):
    """`kmeans` clusters the unit embeddings that contrast learns. `modularity` trains soft assignments (DMoN)."""

    predictor_class = ClusterPredictor
    predictor: ClusterPredictor
    head: ClusterHead

    def __init__(
        self,
        inputs: Inputs,
        *,
        method: Literal["kmeans", "modularity"] = "kmeans",
        clusters: Annotated[int, Field(ge=2)] | None = None,
        form: Form = "views",
        edge_rate: Rate = 0.3,
        feature_rate: Rate = 0.3,
        temperature: Positive = 0.5,
        negatives: Count = 511,
        same_view: bool | None = None,
        pooling: FlatPooling | None = None,
        batch_size: Count = 128,
        hold_out: HoldOut = "none",
        metric: Metric = "auto",
    ) -> None:
        prepared = prepare_unlabelled(inputs, batch_size, hold_out, positive=None)
        items = prepared.items
        has_edges = isinstance(items, EmbeddableNodes) and items.example.num_edges > 0
        predictor = self.predictor_class(
            method=method,
            clusters=_num_clusters(clusters, prepared),
            form=form,
            **prepared.predictor_fields(inputs, pooling, batch_size),
        )
        if method == "modularity" and not has_edges:
            raise InputError("task.method=modularity needs one network with edges. Use task.method=kmeans.")
        # Either method draws these weights, and before the head's: otherwise a seed would give other results.
        views = Views(
            edge_rate=edge_rate,
            feature_rate=feature_rate,
            temperature=temperature,
            negatives=negatives,
            same_view=same_view,
        )
        contrast = make_contrast(form, inputs.width, views)
        super().__init__(inputs, prepared, predictor, reads_edges=has_edges)

        self.contrast = contrast
        self.has_edges = has_edges
        self.counts_classes = clusters is None
        self.classes = None
        """Of each item, if the clusters can be compared with any."""
        if isinstance(prepared.objective, Classification) and items.labels is not None:
            self.classes = items.labels.values
        shown: tuple[str, ...] = ("modularity", "conductance") if has_edges else ("silhouette",)
        reported = shown
        if self.classes is not None:
            reported = (*partitions.AGREEMENTS, *shown)
            shown = ("nmi", *shown)
        self.scoring = Scoring(score="loss", shown=shown).with_metric(metric, reported, "these clusters")

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        if self.predictor.method == "kmeans":
            return self.contrast(encoder, self.head, graph, self.draw)
        z = F.dropout(self.head.of_nodes(encoder, graph), ASSIGNMENT_DROPOUT, self.training)
        return partitions.modularity_loss(self.head(z).softmax(1), graph)

    def before_training(self, encoder: Encoder) -> None:
        """There is no linear probe to compare with."""

    def after_training(self, encoder: Encoder) -> None:
        if self.predictor.method == "kmeans":
            kmeans = self._kmeans(_unit_rows(self.embeddings(encoder)), starts=10)
            self.head.centres.copy_(torch.from_numpy(kmeans.cluster_centers_))

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        """The structural scores are of the whole partition, so they are the same under each part's name."""
        output = self.data.apply(self.model_with(encoder))
        clusters = output.values.argmax(1).cpu().numpy()
        structure = self._structure(clusters, _unit_rows(output.embeddings))
        metrics = structure | self._agreement(clusters, part=None)
        if self.classes is not None:
            parts = scored_parts(self.parts, parts)
        for part in parts:
            metrics |= prefixed(part, structure | self._agreement(clusters, part))
        return metrics

    def baselines(self) -> Metrics:
        """k-means on the plain features."""
        features = None if self.graph.x.is_sparse else self.data.plain_features()
        if features is None:
            return {}
        clusters = self._kmeans(features, starts=1).labels_
        return prefixed("baseline", self._structure(clusters, features) | self._agreement(clusters, "test"))

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.counts_classes:
            notes.append(f"Making {self.predictor.clusters} clusters, as many as there are classes.")
        return notes

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options() | self.contrast.unused_options()
        if self.predictor.method == "modularity":
            unused |= dict.fromkeys(("task.form", *VIEW_OPTIONS), "task.method=modularity does not contrast")
        return unused

    def _labels_pick_the_epoch(self) -> bool:
        return self.scoring.score in partitions.AGREEMENTS

    def _kmeans(self, points: np.ndarray, starts: int) -> Any:
        from sklearn.cluster import KMeans  # Slow to import, and most runs need none of scikit-learn.

        return KMeans(self.predictor.clusters, n_init=starts, random_state=self.inputs.seed).fit(points)

    def _structure(self, clusters: np.ndarray, points: np.ndarray) -> Metrics:
        if not self.has_edges:
            return partitions.silhouette(points, clusters)
        return partitions.partition_quality(adjacency(self.graph.edge_index.cpu().numpy(), len(clusters)), clusters)

    def _agreement(self, clusters: np.ndarray, part: str | None) -> Metrics:
        """On one part, or on all items."""
        if self.classes is None:
            return {}
        items = slice(None) if part is None else self.parts[part]
        return partitions.agreement(self.classes[items], clusters[items])


def _num_clusters(asked: int | None, prepared: Unlabelled) -> int:
    labels = prepared.items.labels
    count = asked
    if count is None and isinstance(prepared.objective, Classification):
        count = prepared.objective.width  # The classes of the training part.
    elif count is None and labels is not None and labels.classes:
        count = len(labels.classes)
    num_items = len(prepared.items.ids)
    if count is None or count > num_items:
        raise InputError(f"Say how many groups to make with task.clusters=K, at most {num_items:,}.")
    return count


def _unit_rows(embeddings: Tensor) -> np.ndarray:
    return F.normalize(embeddings, dim=1).cpu().numpy()
