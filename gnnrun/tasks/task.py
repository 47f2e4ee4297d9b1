"""The contract that every task keeps."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS, WITHOUT_REPEATS, Fitted, Parts, Record
from gnnrun.data.splits.split import Split
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.graphs.builders.builder import GraphChoice
from gnnrun.models.encoder import Encoder

Metrics = dict[str, float]


class Sampling(NamedTuple):
    """Train on batches of `batch_size` items, with at most `fanout` neighbours drawn for each node at each hop."""

    fanout: int
    batch_size: int


@dataclass(frozen=True)
class Inputs:
    """What a task is built from. For training there is a `split`; to apply a saved run to new data there is none,
    and `fitted` holds what training fitted. `width` is the encoder's width where the task does not dictate one."""

    record: Record
    builder: GraphChoice
    split: Split | None
    fitted: Fitted
    device: torch.device
    width: int
    seed: int
    pretrained: bool = False
    sampling: Sampling | None = None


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


class Query(NamedTuple):
    """What `gnnrun predict` may ask besides the usual table: a file of pairs to score, or the best `top` for each."""

    pairs: str | None = None
    top: int | None = None


class Outcome(NamedTuple):
    """A prediction in words, how far another output is from it, and another output as one number."""

    text: str
    distance: Callable[[Tensor], Tensor]
    value: Callable[[Tensor], float]
    is_probability: bool = True


@dataclass(frozen=True)
class Subject:
    """One prediction to explain: the graph that it depends on, and the function from that graph to its output."""

    graph: Graph
    node_names: list[str]
    feature_names: list[str]
    output: Callable[[Graph], Tensor]
    outcome: Callable[[Tensor], Outcome]
    focus: Sequence[int] = ()
    nodes_in_reach: Tensor | None = None
    edges_in_reach: Tensor | None = None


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
    references: tuple[str, ...] = ()
    """Prefixes of further scores from `baselines` that the summary shows."""
    plots: tuple[str, ...] = ()
    """Which plots of the test predictions suit it."""
    reads_edges = False
    """Whether its own head, loss or scores use the edges of `graph`."""
    samples_neighbours = False
    """Whether it follows `inputs.sampling`."""
    facts: Mapping[str, Any] = MappingProxyType({})
    """Further arguments for the encoder's constructor."""
    label_copies: Sequence[str] = ()
    """The features that copy the label on the training part."""
    node_level = False
    """Whether `graph` is the one network that the task is about, so that the depth probe applies."""

    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.inputs = inputs
        self.fitted: Fitted = dict(inputs.fitted)
        self.notes: list[str] = []
        self.idle: dict[str, str] = {}
        self.uses_width = False

    def before_training(self, encoder: Encoder) -> None:
        """A chance to measure the untrained encoder."""

    def after_training(self, encoder: Encoder) -> None:
        """A chance to fit, into buffers, what needs the trained encoder."""

    def batches(self) -> Iterable[Any]:
        """One epoch of whatever `loss` takes. Randomness comes from torch's global generator, which is checkpointed."""
        return [None]

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        raise NotImplementedError

    def validate(self, encoder: Encoder) -> Validation:
        """After each epoch: at least `val/loss` and the score. Must not read the test part."""
        raise NotImplementedError

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        """Every metric on each whole part."""
        raise NotImplementedError

    def with_fresh_items(self, parts: Iterable[str]) -> list[str]:
        """`parts` to score. Where some test items repeat training's, the others are a further part beside them all."""
        parts = list(parts)
        return [*parts, WITHOUT_REPEATS] if parts == list(PARTS) and self.parts.without_repeats is not None else parts

    @property
    def shown_references(self) -> tuple[str, ...]:
        """`references`, and the score without repeats where there are enough of them to matter."""
        split = self.inputs.split
        return (WITHOUT_REPEATS, *self.references) if split and split.parted_repeats else self.references

    def content_key(self, rows: np.ndarray) -> float:
        """Any number that follows from what these items hold, and not from their names. It orders equal classes."""
        return 0.0

    def baselines(self) -> Metrics:
        """The test scores of a trivial predictor under `baseline/`, and those of `references`."""
        return {}

    def predict(self, encoder: Encoder) -> Predictions:
        raise NotImplementedError

    def answer(self, encoder: Encoder, query: Query) -> pd.DataFrame:
        raise InputError("--pairs and --top are for links and ratings. Leave them out.")

    def subject(self, item: str, encoder: Encoder) -> Subject:
        raise InputError("This run makes no prediction to explain. Train on labels, with init_from=RUN if you like.")

    def sentence(self, item: str, outcome: str, nodes: list[int]) -> str:
        """An explanation in words, given the subject's most important nodes."""
        return ""

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        """If the graph was estimated from data: a function that swaps in the estimate from a share of that data."""
        return None

    def drawing(self) -> Drawing | None:
        """A graph that was built from sensor data."""
        return None

    def seen(self) -> dict[str, np.ndarray]:
        """Hashes of the `labels` and `edges` that training saw, which a run that starts from it may not hold out.

        Those are by id. `label contents` and `edge contents` are the same items by what they hold.
        """
        return {}

    def not_held_out(self) -> dict[str, np.ndarray]:
        """The same for all that training and validation use, even where the encoder does not see it."""
        return self.seen()

    def held_out(self) -> dict[str, np.ndarray]:
        return {}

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
        return list(self.inputs.split.warnings) if self.inputs.split else []

    def skill(self, part: str, score: float) -> float | None:
        """A score rescaled so that the trivial predictor has 0 and a perfect one 1, where that has a meaning."""
        return None


def in_file_order(order: np.ndarray | None, predictions: Predictions) -> Predictions:
    table, ids, embeddings = predictions
    return predictions if order is None else Predictions(table.iloc[order], ids[order], embeddings.cpu()[order])
