"""Which samples a record and a builder make together."""

from gnnrun.data.records import Collection, Fitted, Record
from gnnrun.data.sensors import Events, Scans, Series
from gnnrun.data.splits.split import Split
from gnnrun.errors import InputError
from gnnrun.graphs.batching.samples import GraphSamples, Samples
from gnnrun.graphs.builders.builder import GraphChoice
from gnnrun.graphs.preprocessors.events import event_windows
from gnnrun.graphs.preprocessors.scans import ScanGraphs
from gnnrun.graphs.preprocessors.series import SeriesWindows
from gnnrun.graphs.preprocessors.windows import Cut


def samples_of(record: Record, builder: GraphChoice, split: Split | None, fitted: Fitted | None, cut: Cut) -> Samples:
    match record:
        case Collection():
            return GraphSamples(record, builder, split, fitted)
        case Series():
            return SeriesWindows(record, builder, split, fitted, cut)
        case Events():
            return event_windows(record, builder, split, fitted, cut)
        case Scans():
            return ScanGraphs(record, builder, split, fitted)
    raise InputError(
        "This task needs many graphs or a recording. Leave task out to get the data set's own, or, for your own files, "
        "name the column that tells graphs apart with dataset.graph_id=COLUMN."
    )
