"""`task=node`, `task=edge` and `task=rating` on data with times."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch

from gnnrun.data.history import History
from gnnrun.data.leaks.label_copies import refuse_types_that_copy
from gnnrun.data.records import Labels
from gnnrun.data.splits.split import Items
from gnnrun.errors import InputError
from gnnrun.graphs.history.sources import LINK_TYPES, PastLabels
from gnnrun.graphs.history.trees import Neighbours
from gnnrun.models.encoder import Encoder
from gnnrun.options import Names, Rate, Share
from gnnrun.tasks import leaks
from gnnrun.tasks.boosting.rival import BoostingChoice
from gnnrun.tasks.in_time.list_quality import quality_at_the_start
from gnnrun.tasks.in_time.task import TaskInTime, fit_history, predictor_options
from gnnrun.tasks.inputs import Inputs, fit_objective, require_labels
from gnnrun.tasks.objectives.decisions.decision import DecisionOptions, Rare
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, PositiveClass
from gnnrun.tasks.predictors.in_time.labelled import (
    EdgeInTimePredictor,
    LabelPredictor,
    NodeInTimePredictor,
    require_examples,
)
from gnnrun.tasks.predictors.in_time.predictor import HistoryData, as_history
from gnnrun.tasks.predictors.in_time.rating import RatingInTimePredictor, ratings_in
from gnnrun.tasks.predictors.network import require_links
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.rating import NEEDS_RATINGS

EXAMPLES_TO_TEST = 20_000
NOTABLE_SHARE = 0.05


class LabelsInTime(TaskInTime):
    """Examples with a class or a number each. With `past_labels`, those of earlier nodes or edges are inputs."""

    predictor_class: ClassVar[type[LabelPredictor]]
    predictor: LabelPredictor
    labelled: ClassVar[PastLabels]
    own_groups: ClassVar[Sequence[str]]

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        class_weights: ClassWeights = "none",
        positive: PositiveClass = None,
        rare: Rare = False,
        threshold: Share | None = None,
        reference: BoostingChoice = "none",
        past_labels: bool = False,
        fixed_dates: Names | None = None,
        neighbours: Neighbours = "latest",
        head_dropout: Rate = 0.0,
    ) -> None:
        history = as_history(inputs.record)
        examples = self.predictor_class.examples_of(history)
        labels, items = self.items_of(history, past_labels)
        inputs.split.refuse_inductive()
        split = inputs.split(replace(items, times=examples.time, dated=history.dated))
        train = split.parts.train

        copies = inputs.copies_to_leave_out(self.copies_in(history, labels, train))
        preprocessor, past = fit_history(
            inputs,
            history,
            examples.take(train),
            past_labels=self.labelled if past_labels else "none",
            own_groups=self.own_groups,
            fixed_dates=fixed_dates or (),
            label_copies=copies,
        )

        def content_key(chosen: np.ndarray) -> float:
            return float(examples.time[chosen].mean())

        deciding = DecisionOptions(rare, threshold)
        objective = fit_objective(
            inputs, labels, split.parts, content_key, metric, class_weights, positive, loss, deciding
        )
        predictor = self.predictor_class(
            **predictor_options(inputs, preprocessor),
            **self.further_options(labels, train),
            objective=objective,
            neighbours=neighbours,
            head_dropout=head_dropout,
        )
        super().__init__(inputs, predictor, HistoryData(past, examples), split, labels, objective, reference, copies)

    @classmethod
    @abstractmethod
    def items_of(cls, history: History, past_labels: bool) -> tuple[Labels, Items]: ...

    @classmethod
    @abstractmethod
    def copies_in(cls, history: History, labels: Labels, train: np.ndarray) -> list[str]:
        """The features that give the label away, and are left out."""

    @classmethod
    def further_options(cls, labels: Labels, train: np.ndarray) -> dict[str, Any]:
        """For the predictor."""
        return {}

    def predict(self, encoder: Encoder) -> Predictions:
        return self.predictor.tabulate(self.model_with(encoder), self.data, self.output_of_all(encoder), self.parts)

    def describe_labels(self) -> dict[str, str]:
        return self.objective.describe(self.labels)

    def notes(self) -> list[str]:
        notes = super().notes() + self.objective.notes()
        if self.data.past.state.past_labels != "none":
            notes.append(
                "The labels of earlier examples are inputs. If a label becomes known only some time after its example, "
                "add task.past_labels=false."
            )
        return notes

    def warnings(self) -> list[str]:
        past = self.data.past
        sample = self.parts.train[-EXAMPLES_TO_TEST:]
        examples = self.data.examples.take(sample)
        names = [name.removeprefix("own ") for name in past.own_names if name.startswith("own ")]
        date_names, have_passed = past.dates_of_ends(examples)
        inputs = torch.from_numpy(np.hstack([past.own(examples)[:, : len(names)], have_passed]))
        of_copies = leaks.warn_of_copies(inputs, names + date_names, self.labels.take(sample), np.arange(len(sample)))
        return super().warnings() + of_copies + self.objective.warnings(self.labels, self.parts)


class NodeInTime(LabelsInTime):
    predictor_class = NodeInTimePredictor
    labelled = "nodes"
    own_groups = ("examples",)

    @classmethod
    def items_of(cls, history: History, past_labels: bool) -> tuple[Labels, Items]:
        asked = require_examples(history)
        if past_labels and not asked.is_own_time:
            raise InputError(
                "task.past_labels=true is refused for a table of examples, whose labels tell what happens after their "
                "times. Put what is known of the past into a table of its own."
            )
        labels = require_labels(asked.labels, history)
        return labels, replace(Items.labelled(labels, asked.splits), ids=asked.ids, file_order=asked.file_order)

    @classmethod
    def copies_in(cls, history: History, labels: Labels, train: np.ndarray) -> list[str]:
        """Each node stands for its last training example, which a table that was saved today is closest to."""
        nodes = require_examples(history).nodes
        latest_first = train[::-1]
        asked, first = np.unique(nodes[latest_first], return_index=True)
        example_of_node = np.zeros(len(history.network), dtype=np.int64)
        example_of_node[asked] = latest_first[first]
        return leaks.node_copies(history.network, labels.take(example_of_node), asked)

    def warnings(self) -> list[str]:
        examples = self.data.examples
        is_early = self.data.past.timeline.node_time[examples.ends[0]] >= examples.time
        if examples.is_own_time or is_early.mean() < NOTABLE_SHARE:
            return super().warnings()
        of_early = (
            f"{is_early.mean():.0%} of the examples ask about a row that is not there yet, and see nothing. If its "
            "time is that of its last change, that tells the future: give the time at which it was made."
        )
        return [*super().warnings(), of_early]


class EdgeInTime(LabelsInTime):
    predictor_class: ClassVar[type[LabelPredictor]] = EdgeInTimePredictor
    labelled = "links"
    own_groups = ("links", LINK_TYPES)

    @classmethod
    def items_of(cls, history: History, past_labels: bool) -> tuple[Labels, Items]:
        links = require_links(history.network)
        if links.labels is None:
            raise InputError(
                "task=edge needs labels on edges. For your own files, name the column with dataset.edge_label=COLUMN."
            )
        return links.labels, Items.labelled(links.labels, links.splits)

    @classmethod
    def copies_in(cls, history: History, labels: Labels, train: np.ndarray) -> list[str]:
        if history.network.drops_label_copies:
            refuse_types_that_copy(require_links(history.network).type, labels, train, "dataset.edge_type")
        return []


class RatingInTime(EdgeInTime):
    predictor_class = RatingInTimePredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        reference: BoostingChoice = "none",
        neighbours: Neighbours = "latest",
        head_dropout: Rate = 0.0,
    ) -> None:
        network = as_history(inputs.record).network
        kinds = network.kinds
        has_users_and_items = kinds is not None and kinds.names == ("user", "item")
        if has_users_and_items and require_links(network).labels is None:
            raise InputError(NEEDS_RATINGS)
        if not has_users_and_items or "rating" not in inputs.record.inferred_options.get("trained_columns", {}):
            raise InputError("task=rating needs dataset=ratings. For a number on each edge, use task=edge.")
        super().__init__(
            inputs,
            metric=metric,
            loss=loss,
            reference=reference,
            past_labels=True,
            neighbours=neighbours,
            head_dropout=head_dropout,
        )

    @classmethod
    def further_options(cls, labels: Labels, train: np.ndarray) -> dict[str, Any]:
        return {"lowest": float(labels.values[train].min()), "highest": float(labels.values[train].max())}

    def top_quality(self, encoder: Encoder) -> Metrics:
        test = self.data.examples.take(self.parts.test)
        model = self.model_with(encoder)
        return quality_at_the_start(self.predictor, model, self.data.past, test, ratings_in, may_repeat=False)

    def notes(self) -> list[str]:
        """Earlier ratings are what it predicts from, so they need no note."""
        return TaskInTime.notes(self)
