"""Learning by telling matching pairs from others."""

from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.remedies import drop_edges
from gnnrun.models.layers.selection import membership
from gnnrun.models.readout.pooling import pool
from gnnrun.models.sparse import scale_features
from gnnrun.options import Count, Positive, Rate
from gnnrun.tasks.links.link import link_loss
from gnnrun.tasks.task import Inputs
from gnnrun.tasks.unlabelled.base import UnlabelledTask


class ContrastTask(UnlabelledTask):
    """`views` (GRACE, GraphCL): a node or graph must find itself in a second augmented view, among `negatives` others.
    `summary` (DGI): nodes must match their graph's mean row, and those of a copy with shuffled features must not."""

    def __init__(
        self,
        inputs: Inputs,
        *,
        form: Literal["views", "summary"] = "views",
        edge_rate: Rate = 0.3,
        feature_rate: Rate = 0.3,
        temperature: Positive = 0.5,
        negatives: Count = 511,
        **unlabelled: Any,
    ) -> None:
        super().__init__(inputs, **unlabelled)
        self.edge_rate = edge_rate
        self.feature_rate = feature_rate
        self.temperature = temperature
        self.negatives = negatives
        self.by_summary, width = form == "summary", inputs.width
        if self.by_summary:
            self.slope: nn.Module = nn.PReLU(width)
            self.project: nn.Module = nn.Linear(width, width, bias=False)
            self.idle |= {
                f"task.{name}": "task.form=summary makes no views"
                for name in ("edge_rate", "feature_rate", "temperature", "negatives")
            }
        else:
            self.slope = nn.ELU()
            self.project = nn.Sequential(nn.Linear(width, width), nn.ELU(), nn.Linear(width, width))

    def activate(self, output: Tensor) -> Tensor:
        return self.slope(output)

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        if not self.by_summary:
            return info_nce(
                self._view(encoder, graph), self._view(encoder, graph), self.temperature, self.negatives + 1
            )
        shuffled = graph.with_features(graph.x.index_select(0, torch.randperm(graph.num_nodes, device=graph.x.device)))
        real, fake = (self.activate(encoder(version).output) for version in (graph, shuffled))
        summary = self.project(pool(real, graph, "mean").sigmoid())
        summary = summary if graph.batch is None else summary.index_select(0, membership(graph))
        return link_loss((real * summary).sum(1), (fake * summary).sum(1))

    def _view(self, encoder: Encoder, graph: Graph) -> Tensor:
        kept = torch.rand(graph.x.shape[1], device=graph.x.device) >= self.feature_rate
        rows = self.activate(encoder(drop_edges(scale_features(graph, columns=kept.float()), self.edge_rate)).output)
        return F.normalize(self.project(rows if graph.batch is None else pool(rows, graph, self.pooling)), dim=1)


def info_nce(first: Tensor, second: Tensor, temperature: float, group: int) -> Tensor:
    """Items are contrasted within random groups, so that memory is N × `group` and never N × N."""
    groups = -(-len(first) // group)
    size = len(first) // groups
    order = torch.randperm(len(first), device=first.device)[: groups * size]
    first, second = (rows.index_select(0, order).view(groups, size, -1) for rows in (first, second))
    logits = first @ second.mT / temperature
    return ((logits.logsumexp(1) + logits.logsumexp(2)) / 2 - logits.diagonal(dim1=1, dim2=2)).mean()
