"""The contract between the link task and its ways of training and scoring."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.processes.team import Team
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import Scoring

Embed = Callable[[Tensor], tuple[Tensor, Tensor]]
"""From nodes to some embeddings, and each node's row among them. Call it once a step, with every node that the loss
needs: it may sample. Without sampling, the embeddings are those of the network's nodes."""


class HeldOut(NamedTuple):
    links: np.ndarray
    part: str
    label: int


class Scorer(ABC):
    scoring: Scoring
    metrics: tuple[str, ...]
    """The names that `scores` gives, beside `loss`."""

    @abstractmethod
    def batches(self, generator: torch.Generator) -> Iterable[Any]: ...

    def graph_for(self, graph: Graph, batch: Any) -> Graph:
        """What the encoder reads in a step."""
        return graph

    @abstractmethod
    def loss(self, embed: Embed, batch: Any) -> Tensor: ...

    @abstractmethod
    def scores(self, part: str, z: Tensor, team: Team) -> Metrics:
        """With `loss` among them, and without the part's name. All of `team` ask at once, and may share the work."""

    @abstractmethod
    def validation_scores(self, metric: str, z: Tensor, team: Team) -> Metrics:
        """At least `loss` and `metric`, on the validation part."""

    @abstractmethod
    def baselines(self) -> Metrics: ...

    @abstractmethod
    def held_out(self) -> list[HeldOut]:
        """What goes into the table of predictions."""


def link_loss(positive: Tensor, negative: Tensor) -> Tensor:
    """Binary cross-entropy of logits, in which links and others weigh the same however many each are."""
    of_negatives = F.softplus(negative).sum() / max(1, len(negative))
    return (F.softplus(-positive).mean() + of_negatives) / 2
