"""The contract that every task keeps."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS, Fitted, Parts, Record
from gnnrun.data.splits import Split
from gnnrun.errors import InputError, counted
from gnnrun.graphs.builders import Builder
from gnnrun.models.encoder import Encoder

Metrics = dict[str, float]


@dataclass(frozen=True)
class Inputs:
    """What a task is built from. For training there is a `split`; to apply a saved run to new data there is none,
    and `fitted` holds what training fitted. `width` is the encoder's width where the task does not dictate one."""

    record: Record
    builder: Builder
    split: Split | None
    fitted: Fitted
    device: torch.device
    width: int
    seed: int


class Validation(NamedTuple):
    """`rows` is the last message-passing layer on `graph`, for the MAD curve."""

    metrics: Metrics
    rows: Tensor
    graph: Graph


class Predictions(NamedTuple):
    """`embeddings` has a row for each of `ids`."""

    table: pd.DataFrame
    ids: Any
    embeddings: Tensor


class Task(nn.Module):
    """Owns the data of a run, and the head, loss and metrics. Its parameters train with the encoder's.

    The constructor takes `inputs` and the keys of its config file. It splits, fits on the training part alone, and
    sets the attributes below. Callers choose train or eval mode, and whether gradients flow.
    """

    graph: Graph
    """A graph of the kind that the encoder will read: the whole network, or one batch."""
    parts: Parts
    out_channels: int
    """How wide the encoder's output must be."""
    score: str
    """The validation metric that picks the best epoch."""
    shown: tuple[str, ...]
    """The test metrics for the summary. Settings are compared on the first."""
    node_level = False
    """Whether `graph` is the one network that the task is about, so that the depth probe applies."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.inputs = inputs
        self.fitted: Fitted = dict(inputs.fitted)
        self.notes: list[str] = []
        self.idle: dict[str, str] = {}
        self.uses_width = False

    def batches(self) -> Iterable[Any]:
        """One epoch of whatever `loss` takes. Randomness comes from torch's global generator, which is checkpointed."""
        return [None]

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        raise NotImplementedError

    def validate(self, encoder: Encoder) -> Validation:
        """After each epoch: at least `val/loss` and the score. Must not read the test part."""
        raise NotImplementedError

    def evaluate(self, encoder: Encoder) -> Metrics:
        """Every metric on each whole part, and the `baseline/` of a trivial predictor on the test part."""
        raise NotImplementedError

    def predict(self, encoder: Encoder) -> Predictions:
        raise NotImplementedError

    def headline(self) -> str:
        """The size of the problem, in a line."""
        graph = self.graph
        sizes = (
            counted(graph.num_nodes, "node"),
            counted(graph.num_edges, "directed edge"),
            counted(graph.x.shape[1], "feature"),
        )
        return f"{', '.join(sizes)}; {self.split_sizes()}"

    def split_sizes(self) -> str:
        return ", ".join(f"{len(self.parts[part]):,} {part}" for part in PARTS)

    def describe(self) -> dict[str, str]:
        """Facts for `gnnrun check`."""
        return {"split": self.split_sizes()}

    def warnings(self) -> list[str]:
        """What would spoil the experiment."""
        return []

    def skill(self, part: str, score: float) -> float | None:
        """A score rescaled so that the trivial predictor has 0 and a perfect one 1, where that has a meaning."""
        return None


def wrong_record(task: str, record: Record, fix: str) -> InputError:
    return InputError(f"task={task} does not work on this kind of data ({type(record).__name__.lower()}). {fix}")
