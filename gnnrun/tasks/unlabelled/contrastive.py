"""Two losses that tell matching pairs from others. Their weights are used in training alone."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.features import scale_features
from gnnrun.models.heads.embedding import EmbeddingHead
from gnnrun.models.layers.drop_edge import drop_edges
from gnnrun.models.readout.pooling import pool
from gnnrun.models.sparse import Linear
from gnnrun.models.speedups.row_chunks import sum_chunks
from gnnrun.tasks.links.scorer import link_loss
from gnnrun.tasks.unlabelled.draws import Draws
from gnnrun.tasks.unlabelled.views import for_masking, with_shuffled_features

Form = Literal["views", "summary"]
VIEW_OPTIONS = ("task.edge_rate", "task.feature_rate", "task.temperature", "task.negatives", "task.same_view")


@dataclass(frozen=True, kw_only=True)
class Views:
    edge_rate: float
    """The share of edges that a view drops."""
    feature_rate: float
    """The share of features that it masks."""
    temperature: float
    negatives: int
    same_view: bool | None
    """Whether the others of an item's own view are negatives too. With None, they are for nodes and not for graphs."""


class ViewContrast(nn.Module):
    """GRACE and GraphCL: a node or graph must find itself in a second augmented view, among `negatives` others.

    GRACE, which is for nodes, has those others in both views. GraphCL has them in the second alone.
    """

    def __init__(self, width: int, views: Views) -> None:
        super().__init__()
        self.views = views
        self.project = nn.Sequential(Linear(width, width), nn.ELU(), Linear(width, width))

    def forward(self, encoder: Encoder, head: EmbeddingHead, graph: Graph, draw: Draws) -> Tensor:
        first = self._view(encoder, head, graph, draw)
        second = self._view(encoder, head, graph, draw)
        views = self.views
        same_view = graph.batch is None if views.same_view is None else views.same_view
        return info_nce(first, second, views.temperature, group_size=views.negatives + 1, same_view=same_view)

    def unused_options(self) -> dict[str, str]:
        return {}

    def _view(self, encoder: Encoder, head: EmbeddingHead, graph: Graph, draw: Draws) -> Tensor:
        """[items, width], of length 1."""
        z = head.of_nodes(encoder, draw(lambda: self._augmented(for_masking(graph, encoder))))
        if graph.batch is not None:
            z = pool(z, graph, head.pooling)
        return F.normalize(self.project(z), dim=1)

    def _augmented(self, graph: Graph) -> Graph:
        is_kept = torch.rand(graph.x.shape[1], device=graph.x.device) >= self.views.feature_rate
        return drop_edges(scale_features(graph, columns=is_kept.float()), self.views.edge_rate)


class SummaryContrast(nn.Module):
    """DGI: nodes must match their graph's summary, and the nodes of a copy with shuffled features must not."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.project = nn.Linear(width, width, bias=False)

    def forward(self, encoder: Encoder, head: EmbeddingHead, graph: Graph, draw: Draws) -> Tensor:
        """A node's logit is z · W σ(mean z)."""
        shuffled = draw(lambda: with_shuffled_features(graph, encoder))
        real = head.of_nodes(encoder, graph)
        fake = head.of_nodes(encoder, shuffled)
        summary = self.project(pool(real, graph, "mean").sigmoid())
        if graph.batch is None:
            return link_loss(real @ summary[0], fake @ summary[0])
        summary = summary.index_select(0, graph.batch)
        return link_loss((real * summary).sum(1), (fake * summary).sum(1))

    def unused_options(self) -> dict[str, str]:
        return dict.fromkeys(VIEW_OPTIONS, "task.form=summary makes no views")


def make_contrast(form: Form, width: int, views: Views) -> ViewContrast | SummaryContrast:
    return SummaryContrast(width) if form == "summary" else ViewContrast(width, views)


def info_nce(first: Tensor, second: Tensor, temperature: float, group_size: int, same_view: bool) -> Tensor:
    """Items are contrasted within random groups, so that memory is N × `group_size` and never N × N."""
    num_groups = math.ceil(len(first) / group_size)
    size = len(first) // num_groups
    order = torch.randperm(len(first), device=first.device)[: num_groups * size]
    members = order.view(num_groups, size)

    def across_views(embeddings: Tensor, _: slice) -> Tensor:
        of_first, of_second = embeddings.chunk(2, 1)
        logits = (of_first / temperature) @ of_second.mT  # [groups, size, size], with the matches on the diagonal.
        either_way = logits.log_softmax(1).diagonal(dim1=1, dim2=2) + logits.log_softmax(2).diagonal(dim1=1, dim2=2)
        return -either_way.sum() / 2

    def in_both_views(embeddings: Tensor, _: slice) -> Tensor:
        logits = (embeddings / temperature) @ embeddings.mT  # [groups, 2 size, 2 size]
        logits.diagonal(dim1=1, dim2=2).fill_(-torch.inf)  # No item is a rival to itself.
        matches = torch.arange(2 * size, device=logits.device).roll(size).repeat(len(logits))
        return F.cross_entropy(logits.flatten(0, 1), matches, reduction="sum") / 2

    rows = torch.cat([members, members + len(first)], 1)
    of_groups = in_both_views if same_view else across_views
    return sum_chunks(of_groups, torch.cat([first, second]), rows) / len(order)
