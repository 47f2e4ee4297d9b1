"""Which preprocessor a saved state belongs to."""

from typing import Annotated

from pydantic import Field

from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.preprocessors.events import EventPreprocessor, EventState
from gnnrun.graphs.preprocessors.history import HistoryPreprocessor
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.graphs.preprocessors.ratings import RatingPreprocessor, RatingState
from gnnrun.graphs.preprocessors.scans import ScanPreprocessor, ScanState
from gnnrun.graphs.preprocessors.series import SeriesPreprocessor, SeriesState
from gnnrun.graphs.preprocessors.user_items import UserItemPreprocessor, UserItemState
from gnnrun.graphs.transforms.pipeline import NO_STEPS, Pipeline

PreprocessorState = Annotated[
    NetworkState | SeriesState | EventState | ScanState | RatingState | UserItemState | HistoryState,
    Field(discriminator="kind"),
]


def preprocessor_for(state: PreprocessorState, builder: Builder, pipeline: Pipeline = NO_STEPS) -> Preprocessor:
    match state:
        case NetworkState():
            return NetworkPreprocessor(builder, state, pipeline)
        case SeriesState():
            return SeriesPreprocessor(builder, state)
        case EventState():
            return EventPreprocessor(builder, state)
        case ScanState():
            return ScanPreprocessor(builder, state)
        case RatingState():
            return RatingPreprocessor(builder, state)
        case UserItemState():
            return UserItemPreprocessor(builder, state)
        case HistoryState():
            return HistoryPreprocessor(builder, state)
