"""`task=link` on data with times: which node does a source link to next?"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gnnrun.data.records import Labels, Parts
from gnnrun.data.splits.split import Items, among
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.order import shuffled_batches
from gnnrun.graphs.history.sources import LINK_TYPES, PastLabels
from gnnrun.graphs.history.trees import Neighbours
from gnnrun.models.encoder import Encoder
from gnnrun.options import Count, Names, Rate
from gnnrun.tasks.boosting.rival import BoostingChoice
from gnnrun.tasks.in_time.list_quality import quality_at_the_start
from gnnrun.tasks.in_time.negatives import Negatives
from gnnrun.tasks.in_time.task import TaskInTime, fit_history, predictor_options
from gnnrun.tasks.inputs import Fitted, Inputs, fit_objective
from gnnrun.tasks.objectives.metrics import RANKING_METRICS, Metrics, require_reported
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.predictors.in_time.link import LinkInTimePredictor, link_table, logits_of
from gnnrun.tasks.predictors.in_time.predictor import HistoryData, as_history
from gnnrun.tasks.predictors.network import require_links
from gnnrun.tasks.predictors.predictor import Predictions

LINKED_BEFORE = "linked_before"
MOST_NEGATIVES = 100


class LinkInTime(TaskInTime):
    """Each link is told from one with the same source and time, and another target. Training has `negatives` such.

    The examples are the links, then the first negative of each, and then the further ones of training.
    """

    predictor_class = LinkInTimePredictor
    predictor: LinkInTimePredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        negatives: Count = 1,
        reference: BoostingChoice = "none",
        fixed_dates: Names | None = None,
        neighbours: Neighbours = "latest",
        head_dropout: Rate = 0.0,
    ) -> None:
        history = as_history(inputs.record)
        of_links = self.predictor_class.examples_of(history)
        links = require_links(history.network)
        if links.problem:
            raise InputError(links.problem)
        if negatives > MOST_NEGATIVES:
            raise InputError(
                f"task.negatives={negatives} is more than {MOST_NEGATIVES}, the limit for data with times."
            )
        metric = "roc_auc" if metric == "auto" else metric
        require_reported(metric, list(RANKING_METRICS), "links with times")

        drawer = Negatives(history)
        askable = drawer.askable
        if not len(askable):
            raise InputError(
                "No link leads to a node that had appeared before it, so there is none to predict from the past. If "
                "the times do not matter, add dataset.time=none."
            )
        given = among(links.splits, np.isin(np.arange(len(links)), askable))
        inputs.split.refuse_inductive()
        split = inputs.split(Items(pool=askable, given=given, times=of_links.time, dated=history.dated))
        asked = np.sort(np.concatenate([split.parts.train, split.parts.val, split.parts.test]))
        rounds = [asked, *[split.parts.train] * (negatives - 1)]
        link_of_example = np.concatenate([asked, *rounds])
        examples = of_links.take(link_of_example)
        drawn = [drawer.draw(chosen, inputs.split.seed, number) for number, chosen in enumerate(rounds)]
        examples.ends[1, len(asked) :] = np.concatenate(drawn)

        parts = Parts(
            *(np.flatnonzero(np.isin(link_of_example, split.parts[part])) for part in ("train", "val", "test"))
        )
        split = replace(split, parts=parts, was_drawn=True)
        labels = Labels((np.arange(len(examples)) < len(asked)).astype(np.int64), classes=("0", "1"))
        past_labels: PastLabels = "none" if links.labels is None else "links"
        preprocessor, past = fit_history(
            inputs,
            history,
            examples.take(parts.train),
            past_labels=past_labels,
            own_groups=[LINK_TYPES],
            fixed_dates=fixed_dates or (),
        )
        objective = fit_objective(replace(inputs, fitted=Fitted()), labels, parts, lambda _: 0.0, metric, positive="1")
        predictor = self.predictor_class(
            **predictor_options(inputs, preprocessor), neighbours=neighbours, head_dropout=head_dropout
        )
        super().__init__(inputs, predictor, HistoryData(past, examples), split, labels, objective, reference)
        shown = tuple(dict.fromkeys([metric, *RANKING_METRICS]))
        references = (LINKED_BEFORE,) if past.state.relations else ()
        self.scoring = replace(self.scoring, shown=shown, references=references)
        self._num_left_out = len(links) - len(askable)
        # [links of training, 1 + negatives]
        self._by_link = parts.train[np.argsort(link_of_example[parts.train], kind="stable")].reshape(-1, 1 + negatives)

    def batches(self, generator: torch.Generator) -> Iterable[np.ndarray]:
        """A link and its negatives stay together, and so share the tree of their source."""
        num_links, per_link = self._by_link.shape
        size = max(1, self.batch_size // per_link)
        return [self._by_link[links].ravel() for links in shuffled_batches(np.arange(num_links), size, generator)]

    def top_quality(self, encoder: Encoder) -> Metrics:
        test = self.data.examples.take(self.parts.test[self.labels.values[self.parts.test] == 1])
        model = self.model_with(encoder)
        return quality_at_the_start(self.predictor, model, self.data.past, test, logits_of, may_repeat=True)

    def baselines(self) -> Metrics:
        metrics = super().baselines()
        if self.scoring.references:
            examples = self.data.examples.take(self.parts.test)
            timeline = self.data.past.timeline
            has_linked = timeline.pair_before(examples.ends, timeline.ticks(examples.now)).count > 0
            metrics |= self.supervision.scores("test", np.eye(2)[has_linked.astype(int)], prefix=LINKED_BEFORE)
        return metrics

    def predict(self, encoder: Encoder) -> Predictions:
        """The held-out links, and the pairs that they were told from. A refit has none, and proposes next links."""
        model = self.model_with(encoder)
        if not self.parts.holds_out:
            return self.predictor.predict(model, self.data)
        tables = []
        for part in ("val", "test"):
            chosen = self.parts[part]
            examples = self.data.examples.take(chosen)
            output = self._output(encoder, part).values
            tables.append(
                link_table(self.data.past.history, examples, output, split=part, label=self.labels.values[chosen])
            )
        return Predictions(pd.concat(tables), *self.predictor.embed(model, self.data))

    def describe_labels(self) -> dict[str, str]:
        return {}

    def notes(self) -> list[str]:
        notes = super().notes()
        notes.append("The examples are the links and their negatives.")
        if self.data.past.state.past_labels != "none":
            notes.append("The labels of earlier edges are inputs. To do without them, leave out dataset.edge_label.")
        if self._num_left_out:
            notes.append(
                f"{counted(self._num_left_out, 'link')} only serve as history: their target is new, or is their source."
            )
        return notes
