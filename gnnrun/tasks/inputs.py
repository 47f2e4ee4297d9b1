"""What a task is built from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
import torch

from gnnrun.data.features.states import as_form
from gnnrun.data.records import Collection, Labels, Network, Parts, Record
from gnnrun.data.splits.split import Split
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.graphs.transforms.pipeline import NO_STEPS, Pipeline
from gnnrun.tasks.last_graph import LastGraph
from gnnrun.tasks.objectives.classes import ContentKey
from gnnrun.tasks.objectives.decisions.decision import NO_DECISION, DecisionOptions
from gnnrun.tasks.objectives.kinds import ObjectiveState, fit_labels, objective_for
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.objective import ClassWeights, LabelObjective, Metric, PositiveClass

USUAL_STEPS = 100
SMALLEST_AUTO_BATCH = 16
LARGEST_AUTO_BATCH = 512


class Sampling(NamedTuple):
    """Train on batches of `batch_size` items, with at most `fanout` neighbours drawn for each node at each hop."""

    fanout: int
    batch_size: int | Literal["auto"]

    def size_for(self, num_items: int) -> int:
        """With `auto`, an epoch has about as many steps for few items as for many."""
        if self.batch_size == "auto":
            return int(np.clip(num_items // USUAL_STEPS, SMALLEST_AUTO_BATCH, LARGEST_AUTO_BATCH))
        return self.batch_size


class Fitted(NamedTuple):
    """What an earlier run fitted. A task must use what it is given here, and fit only the rest."""

    preprocessor: PreprocessorState | None = None
    objective: ObjectiveState | None = None
    keeps_item_graph: bool = False
    """Whether a graph of rated items is kept too. It does not suit another split, or another `graph`."""


@dataclass(frozen=True, kw_only=True)
class Inputs:
    record: Record
    builder: Builder
    pipeline: Pipeline = NO_STEPS
    split: Split
    device: torch.device
    width: int
    """Of the embeddings that a head reads."""
    seed: int
    sampling: Sampling | None = None
    is_own_data: bool = False
    """Whether the record comes from the user's files, and not from a named data set. Some defaults depend on it."""
    pretrained: bool = False
    """Whether the encoder starts from an earlier run."""
    fitted: Fitted = Fitted()  # noqa: RUF009
    first_fit: PreprocessorState | None = None
    """In a refit, what the run's first fit made of the data."""
    last_graph: LastGraph = field(default_factory=LastGraph)

    def copies_to_leave_out(self, found: Sequence[str]) -> list[str]:
        """What copied the label in the first fit stays out of a refit, even if the other items dilute the match."""
        earlier = () if self.first_fit is None else self.first_fit.label_copies
        return list(dict.fromkeys([*earlier, *found]))


def fit_network(
    inputs: Inputs,
    network: Network,
    train: np.ndarray,
    *,
    visible: Visible = EVERYTHING,
    train_edge_rows: np.ndarray | None = None,
    label_copies: Sequence[str] = (),
) -> NetworkPreprocessor:
    """`NetworkPreprocessor.fit`, unless an earlier run has done it."""
    if inputs.fitted.preprocessor is not None:
        return NetworkPreprocessor(inputs.builder, as_form(inputs.fitted.preprocessor, NetworkState), inputs.pipeline)
    return NetworkPreprocessor.fit(
        network,
        inputs.builder,
        train,
        visible=visible,
        train_edge_rows=train_edge_rows,
        label_copies=label_copies,
        pipeline=inputs.pipeline,
    )


def fit_collection(
    inputs: Inputs, collection: Collection, train: np.ndarray, label_copies: Sequence[str]
) -> NetworkPreprocessor:
    """`NetworkPreprocessor.fit_collection`, unless an earlier run has done it."""
    if inputs.fitted.preprocessor is not None:
        return NetworkPreprocessor(inputs.builder, as_form(inputs.fitted.preprocessor, NetworkState), inputs.pipeline)
    return NetworkPreprocessor.fit_collection(collection, inputs.builder, train, label_copies, inputs.pipeline)


def fit_objective(
    inputs: Inputs,
    labels: Labels,
    parts: Parts,
    content_key: ContentKey,
    metric: Metric = "auto",
    class_weights: ClassWeights = "none",
    positive: PositiveClass = None,
    loss: Loss = "auto",
    deciding: DecisionOptions = NO_DECISION,
) -> LabelObjective:
    """The objective that suits the labels, unless an earlier run has fitted one."""
    state = inputs.fitted.objective
    if state is None:
        if deciding.rare == "auto" and not inputs.is_own_data:  # A named data set is scored as it is known to be.
            deciding = deciding._replace(rare=False)
        state = fit_labels(labels, parts, content_key, metric, class_weights, positive, loss, deciding)
    objective = objective_for(state, inputs.device)
    assert isinstance(objective, LabelObjective)
    return objective


def require_labels(labels: Labels | None, record: Record) -> Labels:
    if labels is not None:
        return labels
    if record.label_problem:
        raise InputError(record.label_problem)
    raise InputError(
        "This task needs labels. For your own files, name the column with dataset.label=COLUMN, or in a schema with "
        "`label` or `examples`."
    )
