"""`task=graph`: classes or numbers for whole graphs, or for windows of a recording."""

from typing import Literal

import numpy as np

from gnnrun.data.records import Collection, Labels, Record
from gnnrun.data.sensors import Events, Series, Timeline
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.batching.windows import Cut
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.series import WindowFeatures
from gnnrun.models.encoder import Encoder
from gnnrun.options import Count, Natural, NonNegative, Pooling, Rate, Share
from gnnrun.tasks.boosting.rival import is_wanted
from gnnrun.tasks.boosting.samples import SampleRival
from gnnrun.tasks.inputs import Inputs, fit_objective, require_labels
from gnnrun.tasks.leaks import warn_of_copies, warn_of_shared_copies
from gnnrun.tasks.objectives.decisions.decision import DecisionOptions, Rare
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.objective import ClassWeights, LabelObjective, Metric, PositiveClass
from gnnrun.tasks.predictors.samples.new_data import not_samples
from gnnrun.tasks.predictors.samples.predictor import PooledPredictor
from gnnrun.tasks.samples import preparation
from gnnrun.tasks.samples.augmentation import Augmentation
from gnnrun.tasks.samples.references import Reference
from gnnrun.tasks.samples.task import SampleTask

MOST_CHECKED_FOR_COPIES = 1000


class GraphTask(SampleTask):
    predictor_class = PooledPredictor
    objective: LabelObjective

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
        pooling: Pooling = "mean",
        levels: Count = 2,
        ratio: Share = 0.5,
        clusters: Count = 8,
        head_dropout: Rate = 0.0,
        drop_nodes: Rate = 0.0,
        batch_size: Count = 64,
        reference: Literal["auto", "none", "boosting", "forest", "knn", "morgan"] = "none",
        sensor_width: Natural = 16,
        jitter: NonNegative = 0.0,
        window_features: WindowFeatures = "readings",
    ) -> None:
        prepared = _split_samples(inputs, window_features)
        samples = prepared.samples
        labels = require_labels(samples.labels, inputs.record)
        parts = prepared.split.parts
        deciding = DecisionOptions(rare, threshold)
        objective = fit_objective(
            inputs, labels, parts, samples.content_key, metric, class_weights, positive, loss, deciding
        )
        predictor = self.predictor_class(
            preprocessor=prepared.preprocessor,
            objective=objective,
            device=inputs.device,
            width=inputs.width,
            pooling=pooling,
            levels=levels,
            ratio=ratio,
            clusters=clusters,
            head_dropout=head_dropout,
            batch_size=batch_size,
            sensor_width=sensor_width,
        )
        plot = _plot_for(labels, inputs.record)
        augmentation = Augmentation(jitter=jitter, drop_nodes=drop_nodes)
        plain: Reference = "none" if reference == "auto" or reference == "boosting" else reference
        super().__init__(inputs, prepared, predictor, objective.truth(labels), augmentation, (plot,), plain)
        if is_wanted(reference, inputs, self.supervision):
            is_asked_for = reference == "boosting"
            self.rival = SampleRival(samples, prepared.preprocessor, self.supervision, is_asked_for)
        self.labels = labels

    def after_training(self, encoder: Encoder) -> None:
        self.supervision.decide(lambda: self._output(encoder, "val"))

    def notes(self) -> list[str]:
        return super().notes() + self.objective.notes()

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        if not isinstance(self.inputs.record, Series):
            unused["task.window_features"] = "it is for the windows of a series"
        return unused

    def warnings(self) -> list[str]:
        samples = spread_sample(self.parts.train, MOST_CHECKED_FOR_COPIES)
        graph = self.data.batch(samples)
        assert graph.batch is not None
        node_labels = self.labels.take(samples[graph.batch.numpy()])
        of_copies = warn_of_copies(graph.x, self.data.own_feature_names, node_labels, np.arange(graph.num_nodes))
        return of_copies + self._warnings_on_shared_values() + self.objective.warnings(self.labels, self.parts)

    def _warnings_on_shared_values(self) -> list[str]:
        collection = self.inputs.record
        preprocessor = self.predictor.preprocessor
        if not isinstance(collection, Collection) or not isinstance(preprocessor, NetworkPreprocessor):
            return []
        shared = preprocessor.state.links.shared_columns
        if not shared:
            return []
        graph_of_node = np.arange(len(collection)).repeat(collection.sizes)
        nodes = np.flatnonzero(np.isin(graph_of_node, self.parts.train))
        return warn_of_shared_copies(collection.network, shared, self.labels.take(graph_of_node), nodes)


def _plot_for(labels: Labels, record: Record) -> str:
    if labels.classes is not None:
        return "confusion"
    return "series" if isinstance(record, Timeline) else "scatter"


def _split_samples(inputs: Inputs, window_features: WindowFeatures) -> preparation.SplitSamples:
    record = inputs.record
    match record:
        case Collection():
            return preparation.split_collection(inputs, record)
        case Series():
            return preparation.split_series(
                inputs, record, Cut(), record.sensors, drops_copies=True, window_features=window_features
            )
        case Events():
            return preparation.split_events(inputs, record)
    raise not_samples(record)
