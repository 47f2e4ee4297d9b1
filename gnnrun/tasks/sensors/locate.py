"""`task=locate`: where a WiFi scan was taken."""

from gnnrun.data.features.states import as_form
from gnnrun.data.sensors import Scans
from gnnrun.errors import InputError
from gnnrun.options import Count, Natural, NonNegative, Pooling, Rate, Share
from gnnrun.tasks.inputs import Inputs, require_labels
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.position import Position, PositionState
from gnnrun.tasks.predictors.samples.predictor import PositionPredictor
from gnnrun.tasks.samples.augmentation import Augmentation
from gnnrun.tasks.samples.preparation import split_wifi_scans
from gnnrun.tasks.samples.references import Reference
from gnnrun.tasks.samples.task import SampleTask


class LocateTask(SampleTask):
    predictor_class = PositionPredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        pooling: Pooling = "mean",
        levels: Count = 2,
        ratio: Share = 0.5,
        clusters: Count = 8,
        head_dropout: Rate = 0.0,
        drop_nodes: Rate = 0.0,
        batch_size: Count = 64,
        reference: Reference = "none",
        sensor_width: Natural = 16,
        jitter: NonNegative = 0.0,
    ) -> None:
        scans = inputs.record
        if not isinstance(scans, Scans):
            raise InputError("task=locate needs WiFi scans: dataset=uji, or dataset=scans for your own.")
        labels = require_labels(scans.labels, scans)
        prepared = split_wifi_scans(inputs, scans)
        state = inputs.fitted.objective
        if state is None:
            state = PositionState.fit(labels, scans.places, prepared.split.parts.train, metric, loss)
        objective = Position(as_form(state, PositionState))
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
        truth = objective.truth_with_places(labels, scans.places)
        augmentation = Augmentation(jitter=jitter, drop_nodes=drop_nodes)
        super().__init__(inputs, prepared, predictor, truth, augmentation, ("map",), reference)
