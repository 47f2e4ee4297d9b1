"""The contract that every task keeps, and the further things that one may do."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.data.history import Regime
from gnnrun.data.records import PARTS, WITHOUT_REPEATS, Parts
from gnnrun.data.splits.split import SplitResult
from gnnrun.graphs.batching.samples import Drawing
from gnnrun.graphs.statistics import Homophily
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Model
from gnnrun.processes.team import ALONE, Team
from gnnrun.tasks.boosting.rival import Rival
from gnnrun.tasks.exposure import Exposure
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.metrics import Metrics, led_by, lower_is_better, require_reported
from gnnrun.tasks.predictors.predictor import Predictions, Predictor


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """How a task's runs are judged."""

    score: str
    """The validation metric that picks the best epoch."""
    shown: tuple[str, ...]
    """The test metrics for the summary. Settings are compared on the first."""
    references: tuple[str, ...] = ()
    """Prefixes of further scores from `baselines` that the summary shows."""
    plots: tuple[str, ...] = ()
    """Which plots of the test predictions suit it."""
    history: Regime | None = None
    """For data with times."""

    @property
    def lower_is_better(self) -> bool:
        return lower_is_better(self.shown[0])

    def with_metric(self, metric: str, reported: Sequence[str], subject: str) -> "Scoring":
        """Unless `metric` is `auto`, it picks the best epoch and comes first. It must be one of `reported`."""
        if metric == "auto":
            return self
        require_reported(metric, reported, subject)
        return replace(self, score=metric, shown=led_by(metric, self.shown))


@dataclass(frozen=True, kw_only=True)
class TaskCapabilities:
    on_one_network: bool = False
    """Whether `graph` is the one network that the task is about, so that the depth probe applies."""
    samples_neighbours: bool = False
    """Whether it follows `inputs.sampling`."""
    reads_edges: bool = False
    """Whether its head, loss or scores use the edges, even if the encoder does not."""
    has_times: bool = False
    """Whether `graph` is some examples' trees of earlier neighbours, which the probes cannot work with."""
    divides_batches: bool = False
    """Whether a slice of a batch is a batch too, with less work, so that several processes can share each step."""


CURVE_NODES = 64


def nodes_for_curve(num_nodes: int) -> Tensor:
    """The nodes of a single graph on which the MAD curve is measured. They are the same in every run."""
    return torch.randperm(num_nodes, generator=torch.Generator().manual_seed(0))[:CURVE_NODES]


class Validation(NamedTuple):
    """`embeddings` are those of the last message-passing layer on `graph`, for the MAD curve.

    Unless the graph is a batch, the rows of `nodes_for_curve` are enough.
    """

    metrics: Metrics
    embeddings: Tensor
    graph: Graph


class Task(nn.Module, ABC):
    """How a model is trained and scored on one split of some data. Applying it afterwards is its predictor's job.

    The constructor takes `inputs` and the keys of its config file. It splits, fits on the training part alone, makes
    the predictor, and hands all that on to this one. The head, and any module that only the loss needs, train with
    the encoder. Callers choose train or eval mode, and whether gradients flow.

    For a refit it is built again, with a split whose validation and test parts are empty. It then trains, and is never
    validated or scored. A task that cannot do that lists `refit` in its `unused_options`.
    """

    predictor_class: ClassVar[type[Predictor]]
    """A saved run's predictor is rebuilt from this, and the task itself is not."""
    scoring: Scoring
    capabilities: TaskCapabilities
    head: Head
    """From the predictor's `make_head`."""
    rival: Rival | None = None
    """If its runs are compared with boosting. It must then write `test_output`."""
    kept_in_a_refit: Sequence[str] = ()
    """The buffers that `after_training` fits on the validation part. A refit takes them from the first fit."""
    team: Team = ALONE
    """The processes that are in `validate`, `after_training` or `evaluate` at once, and may share that work out."""

    def __init__(
        self,
        inputs: Inputs,
        predictor: Predictor,
        data: Any,
        split: SplitResult | None,
        label_copies: Sequence[str] = (),
    ) -> None:
        """`data` is as the predictor prepares it. `split` is None only if there is nothing to hold out.
        `label_copies` are the features that copy the label on the training part."""
        super().__init__()
        self.inputs = inputs
        self.predictor = predictor
        self.data = data
        self.split = split
        self.label_copies = label_copies
        self.shape = predictor.shape_of(data)

    @property
    @abstractmethod
    def graph(self) -> Graph:
        """A graph of the kind that the encoder will read: the whole network, or one batch."""

    @property
    def parts(self) -> Parts:
        assert self.split is not None
        return self.split.parts

    @property
    def num_training_items(self) -> int:
        return self.graph.num_nodes if self.split is None else len(self.parts.train)

    def model_with(self, encoder: Encoder) -> Model:
        return Model(encoder, self.head)

    def prepare_for(self, encoder: Encoder) -> None:
        """Called once, before anything else meets the encoder. Raise `InputError` if it does not suit."""

    @property
    def can_share_steps(self) -> bool:
        return self.capabilities.divides_batches or self.inputs.sampling is not None

    @contextlib.contextmanager
    def shared_by(self, team: Team) -> Iterator[None]:
        self.__dict__["team"] = team  # torch's own way to set it is slow enough to show in a small epoch.
        try:
            yield
        finally:
            del self.__dict__["team"]

    # Training

    def training_graphs(self) -> Iterable[Graph]:
        """The graphs that the encoder reads in training, with nothing in them that is held out."""
        return [self.graph]

    def training_degrees(self) -> tuple[int, ...]:
        """How many of their nodes have in-degree 0, 1, 2..."""
        degrees = [torch.bincount(graph.edge_index[1], minlength=graph.num_nodes) for graph in self.training_graphs()]
        return tuple(torch.bincount(torch.cat(degrees)).tolist())

    def batches(self, generator: torch.Generator) -> Iterable[Any]:
        """One epoch of whatever `loss` takes. Their order must come from `generator` alone."""
        return [None]

    @abstractmethod
    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        """Must not read the labels of validation or test. Any noise comes from torch's global generator."""

    def weight_in_loss(self, batch: Any) -> float:
        """What `loss` divides by. Processes that share a batch weigh their parts with it."""
        return len(batch)

    @abstractmethod
    def validate(self, encoder: Encoder) -> Validation:
        """After each epoch: at least `val/loss` and the score. Must not read the test part."""

    def before_training(self, encoder: Encoder) -> None:
        """A chance to measure the untrained encoder."""

    def after_training(self, encoder: Encoder) -> None:
        """A chance to fit, into the head's buffers or the objective's state, what needs the trained encoder."""

    # Results

    @abstractmethod
    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        """Every metric on each whole part."""

    @abstractmethod
    def baselines(self) -> Metrics:
        """The test scores of a trivial predictor under `baseline/`, and those of `scoring.references`."""

    def test_output(self, encoder: Encoder) -> Tensor:
        """The head's output for each item of the test part."""
        raise NotImplementedError

    @abstractmethod
    def predict(self, encoder: Encoder) -> Predictions:
        """For predictions.csv, with each item's part."""

    @abstractmethod
    def exposure(self) -> Exposure:
        """What training sees and what is held out, so that `init_from` can refuse a start that would leak.

        `Exposure({}, {}, {})` says nothing, and leaves that to the user.
        """

    # What the user is told

    @abstractmethod
    def headline(self) -> str:
        """The size of the problem, in a line."""

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """Facts for `gnnrun check`."""

    def notes(self) -> list[str]:
        return self.predictor.notes(self.data)

    def warnings(self) -> list[str]:
        """What would spoil the experiment."""
        return []

    def unused_options(self) -> dict[str, str]:
        """Options that were accepted but have no effect on this data, each with the reason."""
        return {}


def scored_parts(parts: Parts, asked: Iterable[str] = PARTS) -> list[str]:
    """Where some test items repeat training's, the others are a further part beside all three."""
    asked = list(asked)
    if asked == list(PARTS) and parts.without_repeats is not None:
        return [*asked, WITHOUT_REPEATS]
    return asked


@runtime_checkable
class KnowsSkill(Protocol):
    """Its runs get a diagnosis."""

    def skill(self, part: str, score: float) -> float:
        """The first shown score, rescaled so that the trivial predictor has 0 and a perfect one 1."""


@runtime_checkable
class KnowsHomophily(Protocol):
    """Its diagnosis can advise a model that suits the graph."""

    def known_homophily(self) -> Homophily | None:
        """Among the nodes of training and validation, if they have classes."""


@runtime_checkable
class OffersTop(Protocol):
    """It is not trained to rank, yet `gnnrun predict --top` offers its best targets. So their quality is reported."""

    def top_quality(self, encoder: Encoder) -> Metrics:
        """`TOP_METRICS` on the test part, under `test/` and under `popularity/`."""


@runtime_checkable
class Draws(Protocol):
    def drawing(self) -> Drawing | None:
        """The graph, if it was built from sensor data."""


@runtime_checkable
class Reestimates(Protocol):
    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        """If the graph was estimated from data: a function that swaps in the estimate from a share of that data."""
