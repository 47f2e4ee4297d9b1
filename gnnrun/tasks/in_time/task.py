"""What the tasks on a history share: batches of examples with their trees, the scores, and the words."""

import sys
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.states import as_form
from gnnrun.data.graph import Graph
from gnnrun.data.history import History, Regime, spell_times
from gnnrun.data.leaks.hashing import mixed
from gnnrun.data.records import PARTS, Labels
from gnnrun.data.splits.split import SplitResult
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.order import shuffled_batches, spread_sample
from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.past import Past
from gnnrun.graphs.history.sources import PastLabels
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.preprocessors.history import HistoryPreprocessor
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Output
from gnnrun.tasks.boosting.history import HistoryRival
from gnnrun.tasks.boosting.rival import BoostingChoice, is_wanted
from gnnrun.tasks.exposure import MOST_HELD_OUT, MOST_SEEN, Exposure, sketch
from gnnrun.tasks.in_time.freezing import frozen, span_of, stale
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.items import split_sizes
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.objectives.supervision import Supervision
from gnnrun.tasks.predictors.in_time.predictor import HistoryData, HistoryPredictor, hops_of
from gnnrun.tasks.task import Scoring, Task, TaskCapabilities, Validation

EXAMPLES_TO_DESCRIBE = 2000
ABOUT_REGIME: dict[Regime, str] = {
    "rolling": "The history is rolling: each example sees all that happened strictly before its own time.",
    "frozen": "The history is frozen: validation and test examples see only what happened before their part began.",
}


class TaskInTime(Task):
    """A subclass says what the examples are, splits them, and fits the predictor."""

    capabilities = TaskCapabilities(samples_neighbours=True, reads_edges=True, has_times=True)
    predictor: HistoryPredictor
    data: HistoryData

    def __init__(
        self,
        inputs: Inputs,
        predictor: HistoryPredictor,
        data: HistoryData,
        split: SplitResult,
        labels: Labels,
        objective: LabelObjective,
        reference: BoostingChoice,
        label_copies: Sequence[str] = (),
    ) -> None:
        regime = inputs.split.history
        if regime == "frozen":
            data = replace(data, examples=frozen(data.examples, split.parts))
        super().__init__(inputs, predictor, data, split, label_copies)
        self.head = predictor.make_head(self.shape)
        self.labels = labels
        self.objective = objective
        self.supervision = Supervision(objective, objective.truth(labels), split.parts, inputs.device)
        self.scoring = Scoring(score=objective.score, shown=objective.shown, history=regime)
        if is_wanted(reference, inputs, self.supervision):
            self.rival = HistoryRival(data, self.supervision, is_asked_for=reference == "boosting")
        self._validation_span = span_of(data.examples, split.parts.val)
        self._hops = 1
        self._specimen = self._specimen_of(self._hops)
        self._trained: Encoder | None = None
        self._outputs: dict[str, Output] = {}

    @property
    def graph(self) -> Graph:
        return self._specimen

    @property
    def batch_size(self) -> int:
        assert self.inputs.sampling is not None
        return self.inputs.sampling.size_for(len(self.parts.train))

    def prepare_for(self, encoder: Encoder) -> None:
        if encoder.capabilities.reach is None:
            raise InputError(
                "Data with times needs a model whose reach is limited, so that no example affects another. Choose "
                "another model, or add dataset.time=none."
            )
        self._hops = hops_of(encoder)
        self._specimen = self._specimen_of(self._hops)
        latest = self.data.examples.take(self.parts.train[-self.predictor.batch_size :])
        self.data.past.trees_of(latest, self.predictor.draw(self._hops))  # It refuses a batch that is too large.

    def batches(self, generator: torch.Generator) -> Iterable[Any]:
        return shuffled_batches(self.parts.train, self.batch_size, generator)

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        draw = self.predictor.draw(self._hops, salt=int(torch.randint(2**62, ())))
        examples = self.data.examples.take(batch)
        if self.scoring.history == "frozen":
            examples = stale(examples, self._validation_span, torch.rand(len(batch)).double().numpy())
        graph, asked = self.predictor.batch(self.data.past, examples, draw)
        return self.supervision.loss(self.head(encoder(graph).output, asked), batch)

    def weight_in_loss(self, batch: np.ndarray) -> float:
        return self.supervision.weight_in_loss(batch)

    def validate(self, encoder: Encoder) -> Validation:
        metrics = self.supervision.validation_scores(self._output(encoder, "val").values)
        return Validation(metrics, encoder(self.graph).layers[-1], self.graph)

    def after_training(self, encoder: Encoder) -> None:
        self.__dict__["_trained"] = encoder  # As an attribute, torch would count its weights among the task's.
        self._outputs = {}
        self.supervision.decide(lambda: self._output(encoder, "val").values)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        metrics: Metrics = {}
        for part in parts:
            metrics |= self.supervision.scores(part, self._output(encoder, part).values)
        return metrics

    def baselines(self) -> Metrics:
        return self.supervision.baseline()

    def test_output(self, encoder: Encoder) -> Tensor:
        return self._output(encoder, "test").values

    def exposure(self) -> Exposure:
        examples = self.data.examples
        hashes = mixed(examples.time)
        for nodes in examples.ends:
            hashes = mixed(hashes + mixed(self.data.past.history.network.ids)[nodes])
        seen = {"label contents": sketch(hashes[np.concatenate([self.parts.train, self.parts.val])], MOST_SEEN)}
        return Exposure(seen, seen, {"label contents": sketch(hashes[self.parts.test], MOST_HELD_OUT)})

    def headline(self) -> str:
        network = self.data.past.history.network
        sizes = f"{counted(len(network), 'node')}, {counted(network.link_index.shape[1], 'edge')}"
        return f"{sizes}; {split_sizes(self.parts)}"

    def describe(self) -> dict[str, str]:
        history = self.data.past.history
        facts = {"nodes": f"{len(history.network):,}", "edges": f"{history.network.link_index.shape[1]:,}"}
        facts["history"] = str(self.scoring.history)
        for part in PARTS:
            facts[part] = f"{counted(len(self.parts[part]), 'example')}, {self._period(part)}"
            if self.data.past.state.relations:
                facts[part] += f"; {self._share_without_past(part):.0%} see no earlier edge"
        return facts | self.describe_labels()

    @abstractmethod
    def describe_labels(self) -> dict[str, str]: ...

    def notes(self) -> list[str]:
        notes = super().notes()
        if self.parts.holds_out:
            periods = "; ".join(f"{part} {self._period(part)}" for part in PARTS)
            notes += [f"The parts are: {periods}.", ABOUT_REGIME[self.inputs.split.history]]
        return notes

    def warnings(self) -> list[str]:
        if self.data.past.state.relations and self._share_without_past("train") > 0.9:
            return [
                "Hardly any example has an edge before its own time, so the graph cannot help. What happens at the "
                "same time is not seen, so check that the times are fine enough, and the examples late enough."
            ]
        return []

    def unused_options(self) -> dict[str, str]:
        unused = {}
        relations = self.data.past.timeline.relations.values()
        if not self._hops or not any(relation.has_times for relation in relations):
            unused["task.neighbours"] = "no neighbours with times are drawn"
        if not self._hops:
            unused["trainer.fanout"] = "this model reads no edges"
        return unused

    def output_of_all(self, encoder: Encoder) -> Output:
        """For every example, whether it is in a part or not."""
        examples = self.data.examples
        others = np.setdiff1d(np.arange(len(examples)), np.concatenate([self.parts[part] for part in PARTS]))
        outputs = [*(self._output(encoder, part) for part in PARTS), self._compute(encoder, others)]
        order = np.argsort(np.concatenate([*(self.parts[part] for part in PARTS), others]))
        values = torch.cat([output.values for output in outputs])
        embeddings = torch.cat([output.embeddings for output in outputs])
        return Output(values[order], embeddings[order])

    def _output(self, encoder: Encoder, part: str) -> Output:
        """Those of the trained encoder are kept, since scores, comparisons and predictions all need them."""
        if encoder is not self._trained:
            return self._compute(encoder, self.parts[part])
        if part not in self._outputs:
            self._outputs[part] = self._compute(encoder, self.parts[part])
        return self._outputs[part]

    def _compute(self, encoder: Encoder, chosen: np.ndarray) -> Output:
        examples = self.data.examples.take(chosen[self.team.share_of(len(chosen))])
        embeds = self.predictor.num_ends == 1
        own = self.predictor.apply(self.model_with(encoder), self.data.past, examples, self._hops, embeds)
        return Output(self.team.joined(own.values, len(chosen)), self.team.joined(own.embeddings, len(chosen)))

    def _specimen_of(self, hops: int) -> Graph:
        return self.predictor.example(replace(self.data, examples=self.data.examples.take(self.parts.train)), hops)

    def _period(self, part: str) -> str:
        times = self.data.examples.time[self.parts[part]]
        dated = self.data.past.history.dated
        ends = np.array([times.min(), times.max()])
        first, last = spell_times(np.floor(ends) if dated else ends, dated)
        return f"at {first}" if first == last else f"from {first} to {last}"

    def _share_without_past(self, part: str) -> float:
        examples = self.data.examples.take(spread_sample(self.parts[part], EXAMPLES_TO_DESCRIBE))
        trees, ends = self.data.past.trees_of(examples, self.predictor.draw(1))
        return float((trees.counts.sum(1)[ends].sum(0) == 0).mean())


def fit_history(
    inputs: Inputs,
    history: History,
    train: Examples,
    *,
    past_labels: PastLabels,
    own_groups: Sequence[str],
    fixed_dates: Sequence[str],
    label_copies: Sequence[str] = (),
) -> tuple[HistoryPreprocessor, Past]:
    """`HistoryPreprocessor.fit`, unless an earlier run has done it."""
    if inputs.fitted.preprocessor is None:
        return HistoryPreprocessor.fit(
            history,
            inputs.builder,
            train,
            past_labels=past_labels,
            own_groups=own_groups,
            label_copies=label_copies,
            fixed_dates=fixed_dates,
        )
    state = as_form(inputs.fitted.preprocessor, HistoryState)
    reads_own_outcome = not set(state.own_groups) <= set(own_groups)
    has_other_ends = bool(state.relations) and (state.of_pairs is None) != (len(train.ends) == 1)
    if reads_own_outcome or state.past_labels != past_labels or has_other_ends:
        raise InputError("On data with times, init_from needs a run with the same task and task.past_labels.")
    preprocessor = HistoryPreprocessor(inputs.builder, state)
    return preprocessor, preprocessor.transform(history)


def predictor_options(inputs: Inputs, preprocessor: HistoryPreprocessor) -> dict[str, Any]:
    """Those of any `HistoryPredictor` that do not come from the task's own options."""
    if inputs.sampling is None:
        raise InputError(
            "Each example of data with times has its own past, so it trains in batches. Use trainer=sampled."
        )
    return {
        "preprocessor": preprocessor,
        "device": inputs.device,
        "width": inputs.width,
        "fanout": inputs.sampling.fanout,
        "batch_size": inputs.sampling.size_for(sys.maxsize),  # Predicting gains nothing from small batches.
    }
