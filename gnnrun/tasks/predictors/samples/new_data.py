"""The samples of a record that a saved run is applied to."""

from gnnrun.data.features.states import as_form
from gnnrun.data.records import Collection, Network, Record
from gnnrun.data.sensors import Events, Scans, Series
from gnnrun.errors import InputError
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.batching.windows import Cut, cut_new
from gnnrun.graphs.preprocessors.events import EventPreprocessor
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.graphs.preprocessors.scans import ScanPreprocessor
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor
from gnnrun.tasks.advice import wrong_kind


def new_samples(record: Record, preprocessor: Preprocessor, cut: Cut) -> Samples:
    match record:
        case Collection():
            return as_form(preprocessor, NetworkPreprocessor).transform_collection(record)
        case Series():
            return as_form(preprocessor, SeriesPreprocessor).transform(record, cut_new(record, cut))
        case Events():
            return as_form(preprocessor, EventPreprocessor).transform(record, cut_new(record, cut))
        case Scans():
            return as_form(preprocessor, ScanPreprocessor).transform(record)
    raise not_samples(record)


def not_samples(record: Record) -> InputError:
    further_advice = ""
    if isinstance(record, Network):
        further_advice = " or, for your own files, name the column that tells graphs apart with dataset.graph_id=COLUMN"
    return wrong_kind("This task needs many graphs or a recording", record, further_advice)
