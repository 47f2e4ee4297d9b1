"""From a record to its samples: split and fitted for training, or as they are for a saved run."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gnnrun.data.features.states import as_form
from gnnrun.data.records import Collection
from gnnrun.data.sensors import Events, Scans, Series
from gnnrun.data.splits.split import SplitResult
from gnnrun.errors import InputError
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.batching.windows import Cut, cut_parts
from gnnrun.graphs.preprocessors.events import EventPreprocessor, EventState
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.graphs.preprocessors.scans import ScanPreprocessor, ScanState
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor, SeriesState, WindowFeatures
from gnnrun.tasks import leaks
from gnnrun.tasks.inputs import Inputs, fit_collection, require_labels
from gnnrun.tasks.splitting import split_graphs, split_rows, split_scans


class SplitSamples(NamedTuple):
    """The parts of `split` are of samples."""

    preprocessor: Preprocessor
    samples: Samples
    split: SplitResult
    label_copies: Sequence[str] = ()


def split_collection(inputs: Inputs, collection: Collection) -> SplitSamples:
    labels = require_labels(collection.labels, collection)
    split = split_graphs(collection, labels, inputs.split)
    copies = inputs.copies_to_leave_out(leaks.graph_copies(collection, labels, split.parts.train))
    preprocessor = fit_collection(inputs, collection, split.parts.train, copies)
    return SplitSamples(preprocessor, preprocessor.transform_collection(collection), split, copies)


def split_series(
    inputs: Inputs,
    series: Series,
    cut: Cut,
    sensors: Sequence[str],
    drops_copies: bool = False,
    window_features: WindowFeatures = "readings",
) -> SplitSamples:
    """The model reads `sensors`. With `drops_copies`, it does without any that copy the label."""
    SeriesPreprocessor.require_builder(inputs.builder)
    split = split_rows(series, inputs.split)
    windows = cut_parts(series, cut, split.parts)
    copies = inputs.copies_to_leave_out(leaks.sensor_copies(series, split.parts.train)) if drops_copies else []
    if inputs.fitted.preprocessor is None:
        preprocessor = SeriesPreprocessor.fit(series, inputs.builder, windows, sensors, copies)
        if window_features == "statistics":
            preprocessor = preprocessor.with_statistics(series, windows)
    else:
        preprocessor = SeriesPreprocessor(inputs.builder, as_form(inputs.fitted.preprocessor, SeriesState))
    fitted_features = preprocessor.state.window_features
    if fitted_features != window_features:
        raise InputError(
            f"The run in init_from reads each window's {fitted_features}, and this one its {window_features}. "
            "Start from a run with the same task.window_features."
        )
    samples = preprocessor.transform(series, windows)
    return SplitSamples(preprocessor, samples, replace(split, parts=windows.parts()), copies)


def split_events(inputs: Inputs, events: Events) -> SplitSamples:
    EventPreprocessor.require_builder(inputs.builder)
    split = split_rows(events, inputs.split)
    windows = cut_parts(events, Cut(), split.parts)
    if inputs.fitted.preprocessor is None:
        preprocessor = EventPreprocessor.fit(events, inputs.builder, windows)
    else:
        preprocessor = EventPreprocessor(inputs.builder, as_form(inputs.fitted.preprocessor, EventState))
    return SplitSamples(preprocessor, preprocessor.transform(events, windows), replace(split, parts=windows.parts()))


def split_wifi_scans(inputs: Inputs, scans: Scans) -> SplitSamples:
    labels = require_labels(scans.labels, scans)
    split = split_scans(scans, labels, inputs.split)
    copies = inputs.copies_to_leave_out(leaks.access_point_copies(scans, labels, split.parts.train))
    if inputs.fitted.preprocessor is None:
        preprocessor = ScanPreprocessor.fit(scans, inputs.builder, split.parts.train, copies)
    else:
        preprocessor = ScanPreprocessor(inputs.builder, as_form(inputs.fitted.preprocessor, ScanState))
    return SplitSamples(preprocessor, preprocessor.transform(scans), split, copies)
