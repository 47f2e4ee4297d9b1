"""Whole graphs, or windows of a recording, as rows for boosting."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from gnnrun.data.features.blocks import Matrix, as_matrix
from gnnrun.data.fingerprint import fingerprint_of
from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.graphs.batching.events import EventSamples
from gnnrun.graphs.batching.order import in_batches, spread_sample
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.batching.series import SeriesSamples
from gnnrun.graphs.batching.windows import Windows
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.tasks.boosting.labels import LabelRival
from gnnrun.tasks.boosting.matrices import column_stack, content_of, edge_content
from gnnrun.tasks.boosting.narrowing import fit_with_labels, fit_without_labels
from gnnrun.tasks.boosting.neighbours import FeatureLayout, neighbour_columns
from gnnrun.tasks.objectives.supervision import Supervision

SAMPLES_AT_A_TIME = 256
MOST_MEANS = 128
MOST_PERIODS = 20


class SampleRival(LabelRival):
    def __init__(
        self, samples: Samples, preprocessor: Preprocessor, supervision: Supervision, is_asked_for: bool
    ) -> None:
        super().__init__(supervision, is_asked_for)
        self.samples = samples
        self.windows = samples.windows if isinstance(samples, SeriesSamples | EventSamples) else None
        if isinstance(preprocessor.state, NetworkState):
            self.layout = FeatureLayout.of(preprocessor.state)
        else:
            self.layout = FeatureLayout(own=slice(0, len(samples.feature_names)), derived=slice(0, 0))
        self.has_features = True  # Any graph has a number of nodes.
        self.has_edges = samples.graph_to_describe().num_edges > 0

    def content(self, with_graph: bool) -> object:
        content_of_batch = self._graph_content if with_graph else self._own_content
        return [fingerprint_of(content_of_batch(batch)) for part in PARTS for batch in self.batches(part)]

    def columns(self) -> "SampleColumns":
        return SampleColumns(self)

    def test_groups(self, most: int) -> np.ndarray:
        if self.windows is None:
            return super().test_groups(most)
        return periods(self.windows, self.supervision.parts.test)

    def batches(self, part: str) -> Iterator[np.ndarray]:
        yield from in_batches(self.supervision.parts[part], SAMPLES_AT_A_TIME)

    def window_features(self, batch: np.ndarray) -> np.ndarray:
        """A window's nodes are always the same sensors, which pooling would mix up."""
        features = self.samples.plain_features(batch)
        if isinstance(self.samples, SeriesSamples):
            return np.hstack([features, self.samples.clock.at(batch)])
        return features

    def _own_content(self, batch: np.ndarray) -> object:
        if self.windows is not None:
            return self.window_features(batch)
        graph = self.samples.batch(batch)
        return [content_of(self.layout.own_of(graph)), _sizes(graph)]

    def _graph_content(self, batch: np.ndarray) -> object:
        graph = self.samples.batch(batch)
        return [self._own_content(batch), content_of(as_matrix(graph.x)), edge_content(graph)]


class SampleColumns:
    """The columns of a sample's nodes, pooled."""

    def __init__(self, rival: SampleRival) -> None:
        self._rival = rival
        examples = rival.samples.batch(spread_sample(rival.supervision.parts.train, SAMPLES_AT_A_TIME))
        self._narrowing = fit_without_labels(rival.layout.own_of(examples), np.arange(examples.num_nodes))
        self._own = self._narrow_tables(self._pooled_features if rival.windows is None else rival.window_features)

    def at(self, part: str, rows: np.ndarray, with_graph: bool) -> np.ndarray:
        own = self._own[part][rows]
        return np.hstack([own, self._of_graph[part][rows]]) if with_graph else own

    @functools.cached_property
    def _of_graph(self) -> dict[str, np.ndarray]:
        return self._narrow_tables(self._pooled_neighbours)

    def _narrow_tables(self, of_batch: Callable[[np.ndarray], Matrix]) -> dict[str, np.ndarray]:
        def wide_table(part: str) -> Matrix:
            blocks = [sparse.csr_array(of_batch(batch), dtype=np.float32) for batch in self._rival.batches(part)]
            return sparse.vstack(blocks, format="csr")

        train = wide_table("train")
        rows = np.arange(train.shape[0])
        narrowing = fit_with_labels(train, rows, self._rival.supervision)
        return {"train": narrowing(train, rows), **{part: narrowing(wide_table(part)) for part in ("val", "test")}}

    def _pooled_features(self, batch: np.ndarray) -> Matrix:
        graph = self._rival.samples.batch(batch)
        own = self._rival.layout.own_of(graph)
        sizes = _sizes(graph)
        return column_stack([sizes[:, None], *_sums_and_means(own, sizes), *_extremes(self._narrowing(own), sizes)])

    def _pooled_neighbours(self, batch: np.ndarray) -> Matrix:
        graph = self._rival.samples.batch(batch)
        layout = self._rival.layout
        derived = layout.derived_of(graph)
        x = np.hstack([self._narrowing(layout.own_of(graph)), derived])
        means = neighbour_columns(graph, x, MOST_MEANS)
        # Pooled, the neighbours' means are nearly the nodes' own. Products with those say who is joined to whom.
        width = min(x.shape[1], means.shape[1])
        of_nodes = np.hstack([derived, means, x[:, :width] * means[:, :width]])
        sizes = _sizes(graph)
        return column_stack([*_sums_and_means(of_nodes, sizes), *_extremes(of_nodes, sizes)])


def periods(windows: Windows, chosen: np.ndarray) -> np.ndarray:
    """Groups of windows that follow one another, each at least as long as a window with its horizon.

    Windows that overlap, or are close in time, are right or wrong together.
    """
    span = windows.timeline.window + windows.cut.horizon
    starts = windows.starts[chosen]
    stretches, stretch_of_window = np.unique((starts - starts[0]) // span, return_inverse=True)
    return stretch_of_window * min(MOST_PERIODS, len(stretches)) // len(stretches)


def _sizes(graph: Graph) -> np.ndarray:
    assert graph.batch is not None
    return np.bincount(graph.batch.numpy())


def _sums_and_means(x: Matrix, sizes: np.ndarray) -> list[Matrix]:
    num_nodes = x.shape[0]
    entries = (np.ones(num_nodes, dtype=np.float32), np.arange(num_nodes), np.append(0, sizes.cumsum()))
    sums = sparse.csr_array(entries) @ x
    return [sums, sparse.diags_array(1 / sizes) @ sums]


def _extremes(x: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    starts = sizes.cumsum() - sizes
    return [np.minimum.reduceat(x, starts), np.maximum.reduceat(x, starts)]
