"""From a network, or a collection of graphs, to the graph that a model reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnnrun.data.graph import Graph
from gnnrun.data.records import Collection, Network
from gnnrun.errors import InputError
from gnnrun.graphs.batching.collection import GraphSamples
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.builders.nodes import Points
from gnnrun.graphs.preprocessors.links import edge_rows_of, fit_links
from gnnrun.graphs.preprocessors.network_graph import build_graph, build_links
from gnnrun.graphs.preprocessors.network_notes import notes_on, options_without_effect
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.graphs.preprocessors.shared_values import fit_shared
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.graphs.transforms.attributes import data_encodings, encoding_names
from gnnrun.graphs.transforms.joining import fit_joining, joined
from gnnrun.graphs.transforms.pipeline import NO_STEPS, Pipeline, Transformed, require_same_nodes
from gnnrun.graphs.transforms.structural import structural_features


@dataclass(frozen=True, eq=False)
class NetworkPreprocessor(Preprocessor[NetworkState]):
    pipeline: Pipeline = NO_STEPS

    node_kinds = (Points,)
    builder_choices = "That graph= is for sensor data or ratings. Here, choose from: given, knn, radius, shared, none."

    @classmethod
    def fit(
        cls,
        network: Network,
        builder: Builder,
        train: np.ndarray,
        *,
        visible: Visible = EVERYTHING,
        train_edge_rows: np.ndarray | None = None,
        label_copies: Sequence[str] = (),
        graph_sizes: np.ndarray | None = None,
        pipeline: Pipeline = NO_STEPS,
    ) -> "NetworkPreprocessor":
        """On the nodes `train`, and on `train_edge_rows` or else the rows of all visible links."""
        cls.require_builder(builder)
        if network.leaky_transforms and visible is not EVERYTHING:
            raise InputError(
                f"{network.leaky_transforms[0]} changes the graph before the split, so the links or nodes that this "
                "run holds out could leak into training. Make it the run's own, with transform=."
            )
        if train_edge_rows is None:
            train_edge_rows = _visible_edge_rows(network, visible)
        links = replace(fit_links(network, train_edge_rows), shared_columns=fit_shared(network, builder, train))

        features = None if network.features is None else network.features.without(list(label_copies)).fit(train)
        is_structural = features is None or not features.names
        rows = train if visible.nodes is None else np.searchsorted(visible.nodes, train)
        if features is None or is_structural:
            built = build_links(network, builder, links, visible, graph_sizes, x=None)
            features = structural_features(built, len(visible.of_nodes(network.ids))).fit(rows)
        state = NetworkState(
            features=features,
            is_structural=is_structural,
            node_types=list(network.node_type_names),
            links=links,
            label_copies=list(label_copies),
        )
        plain = cls(builder, state, pipeline)

        # The data's own encodings were computed with whatever is held out here.
        takes_encodings = pipeline.transform.data_encodings and visible is EVERYTHING
        own_encodings = encoding_names(network) if takes_encodings else []
        if not pipeline.has_steps and not own_encodings:
            return plain
        before = plain._untransformed(network, visible, graph_sizes, own_encodings)
        transformed = fit_joining(before, pipeline(before), rows, features.names)
        return cls(builder, replace(state, transformed=transformed), pipeline)

    @classmethod
    def fit_collection(
        cls,
        collection: Collection,
        builder: Builder,
        train: np.ndarray,
        label_copies: Sequence[str],
        pipeline: Pipeline = NO_STEPS,
    ) -> "NetworkPreprocessor":
        """On the graphs `train`."""
        network = collection.network
        is_trained = np.isin(np.arange(len(collection)), train).repeat(collection.sizes)
        return cls.fit(
            network,
            builder,
            np.flatnonzero(is_trained),
            train_edge_rows=edge_rows_of(network, np.flatnonzero(is_trained[network.link_index[0]])),
            label_copies=label_copies,
            graph_sizes=collection.sizes,
            pipeline=pipeline,
        )

    def transform(self, network: Network, visible: Visible = EVERYTHING) -> Graph:
        """The nodes are numbered in the order of `visible.nodes`. Any that the run's transform adds come after them."""
        return self._finished(network, visible, graph_sizes=None).graph

    def transform_collection(self, collection: Collection) -> GraphSamples:
        graphs = self._finished(collection.network, EVERYTHING, collection.sizes)
        return GraphSamples(collection, graphs, self.state.feature_names, self.notes(collection.network))

    def notes(self, network: Network) -> list[str]:
        """What `transform` does to this network that the user should know."""
        return notes_on(network, self.builder, self.state)

    def unused_options(self, network: Network) -> dict[str, str]:
        """A new run is refused for these. A saved one that has them still opens and resumes, with a note."""
        return options_without_effect(network, self.builder, self.state)

    def _finished(self, network: Network, visible: Visible, graph_sizes: np.ndarray | None) -> Transformed:
        fitted = self.state.transformed
        if fitted is None:
            return self._untransformed(network, visible, graph_sizes, own_encodings=[])
        before = self._untransformed(network, visible, graph_sizes, fitted.data_encodings)
        graphs = self.pipeline(before, fitted.levels)
        if graph_sizes is None:
            require_same_nodes(graphs, before.graph.num_nodes)
        return replace(graphs, graph=joined(graphs, fitted))

    def _untransformed(
        self, network: Network, visible: Visible, graph_sizes: np.ndarray | None, own_encodings: list[str]
    ) -> Transformed:
        graph = build_graph(network, self.builder, self.state, visible, graph_sizes)
        return Transformed.of(graph, graph_sizes, data_encodings(graph, own_encodings))


def _visible_edge_rows(network: Network, visible: Visible) -> np.ndarray:
    """They serve only to fit the edges' features, and finding them takes long in a large network."""
    if network.edge_features is None:
        return np.empty(0)
    return edge_rows_of(network, visible.links_in(network))
