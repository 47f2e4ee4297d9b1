"""The examples of a history, as rows for boosting. Their past is summed up in counts, ages and means."""

import numpy as np

from gnnrun.data.features.blocks import Matrix
from gnnrun.graphs.batching.order import in_batches
from gnnrun.tasks.boosting.labels import ROWS_AT_A_TIME, LabelRival
from gnnrun.tasks.boosting.matrices import column_stack
from gnnrun.tasks.boosting.narrowing import fit_with_labels
from gnnrun.tasks.objectives.supervision import Supervision
from gnnrun.tasks.predictors.in_time.predictor import HistoryData


class HistoryRival(LabelRival):
    def __init__(self, data: HistoryData, supervision: Supervision, is_asked_for: bool) -> None:
        super().__init__(supervision, is_asked_for)
        self.data = data
        self.has_features = own_columns(data, np.arange(1)).shape[1] > 0
        self.has_edges = bool(data.past.summary_names)

    def content(self, with_graph: bool) -> object:
        past = self.data.past
        return [self.data.examples, past.feature_names, past.own_names, past.summary_names if with_graph else []]

    def columns(self) -> "HistoryColumns":
        return HistoryColumns(self.data, self.supervision)

    def test_groups(self, most: int) -> np.ndarray:
        """The examples about one node stay together, since they tend to be right or wrong together."""
        nodes = self.data.examples.ends[0, self.supervision.parts.test]
        return np.unique(nodes, return_inverse=True)[1] % most


class HistoryColumns:
    def __init__(self, data: HistoryData, supervision: Supervision) -> None:
        self._data = data
        self._parts = supervision.parts
        own = own_columns(data, np.arange(len(data.examples)))
        self._own = fit_with_labels(own, self._parts.train, supervision)(own, self._parts.train)

    def at(self, part: str, rows: np.ndarray, with_graph: bool) -> np.ndarray:
        examples = self._parts[part][rows]
        if not with_graph:
            return self._own[examples]
        chunks = in_batches(examples, ROWS_AT_A_TIME)
        summary = np.concatenate([self._data.past.summary(self._data.examples.take(chunk)) for chunk in chunks])
        return np.hstack([self._own[examples], summary])


def own_columns(data: HistoryData, examples: np.ndarray) -> Matrix:
    """What is known of these examples without any link: their own features, and those of their nodes."""
    chosen = data.examples.take(examples)
    return column_stack([data.past.own(chosen), *data.past.of_ends(chosen)])
