"""`task=disaggregate`: splitting a meter's reading into the power of each appliance."""

import numpy as np

from gnnrun.data.features.states import as_form
from gnnrun.data.records import Record
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, listing
from gnnrun.graphs.batching.windows import Cut
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor
from gnnrun.options import Count, Name, Natural, NonNegative, Pooling, Positive, Rate, Share
from gnnrun.tasks.inputs import Inputs, require_labels
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.power import Power, PowerState
from gnnrun.tasks.predictors.samples.power import PowerPredictor
from gnnrun.tasks.samples.augmentation import Augmentation
from gnnrun.tasks.samples.preparation import split_series
from gnnrun.tasks.samples.references import Reference
from gnnrun.tasks.samples.task import SampleTask
from gnnrun.tasks.sensors.meters import main_meters


class DisaggregateTask(SampleTask):
    """Estimates the window's centre row from the main `meter`.

    An appliance counts as on above `on_above`, in the data's units. Unset, both are found from the data.
    """

    predictor_class = PowerPredictor
    objective: Power

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        on_above: Positive | None = None,
        meter: Name | list[str] | None = None,
        test_stride: Count | None = 1,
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
        series = _with_appliances(inputs.record)
        meters = main_meters(series, meter) if inputs.fitted.preprocessor is None else []
        prepared = split_series(inputs, series, Cut(label_at="centre", test_stride=test_stride), meters)
        labels = require_labels(prepared.samples.labels, series)
        state = inputs.fitted.objective
        if state is None:
            state = PowerState.fit(labels, prepared.split.parts.train, on_above, metric, loss)
        predictor = self.predictor_class(
            preprocessor=as_form(prepared.preprocessor, SeriesPreprocessor),
            objective=Power(as_form(state, PowerState), inputs.device),
            device=inputs.device,
            width=inputs.width,
            test_stride=test_stride,
            pooling=pooling,
            levels=levels,
            ratio=ratio,
            clusters=clusters,
            head_dropout=head_dropout,
            batch_size=batch_size,
            sensor_width=sensor_width,
        )
        augmentation = Augmentation(jitter=jitter, drop_nodes=drop_nodes)
        super().__init__(inputs, prepared, predictor, labels.values, augmentation, ("series",), reference)
        self.on_above = on_above

    def warnings(self) -> list[str]:
        is_ever_on = (self.supervision.truth[self.parts.train] > self.objective.on_above).any(0)
        never_on = [self.objective.names[column] for column in np.flatnonzero(~is_ever_on)]
        if not never_on:
            return []
        fix = "Lower task.on_above, or leave it out." if self.on_above else "Give more of the recording to training."
        return [f"In training, {listing(never_on)} is never on, so it cannot be learned. {fix}"]


def _with_appliances(record: Record) -> Series:
    if not isinstance(record, Series) or record.labels is None or record.labels.flags:
        raise InputError("task=disaggregate needs a series with a number for each appliance: dataset.label=[A,B].")
    if record.labels.classes:
        raise InputError("task=disaggregate needs each appliance's power. Add dataset.label_type=number.")
    return record
