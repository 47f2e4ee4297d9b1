"""From a network, or a collection of graphs, to the graph that a model reads."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.feature_states import FeatureState, IdentityState, TypedState
from gnnrun.data.graph import Graph
from gnnrun.data.label_copies import note_on_copies
from gnnrun.data.records import Collection, Links, Network
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.collection import GraphSamples
from gnnrun.graphs.builders.builder import Builder, Given, NoEdges
from gnnrun.graphs.builders.distance import Nearest, Radius
from gnnrun.graphs.builders.nodes import Points
from gnnrun.graphs.edges import graph_of
from gnnrun.graphs.preprocessors.links import LinkState, edge_rows_of, fit_links, numbered_as_trained, transform_links
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.graphs.transforms.attributes import data_encodings, encoding_names, notes_on_attributes
from gnnrun.graphs.transforms.joining import TransformState, fit_joining, joined
from gnnrun.graphs.transforms.pipeline import NO_STEPS, Pipeline, Transformed, require_same_nodes
from gnnrun.graphs.transforms.structural import structural_features
from gnnrun.system.memory import require_memory

ALL_EQUALLY_FAR = "nodes that are known only by their ids are all equally far apart"


class Visible(NamedTuple):
    """The part of a network that a stage of training may see. Built edges and structural features come from it alone.

    None stands for all.
    """

    nodes: np.ndarray | None = None
    """Sorted."""
    links: np.ndarray | None = None

    def of_nodes(self, values: np.ndarray) -> np.ndarray:
        return values if self.nodes is None else values[self.nodes]

    def links_in(self, network: Network) -> np.ndarray:
        """The numbers of the links that are visible, and whose ends are."""
        links = np.arange(network.link_index.shape[1]) if self.links is None else self.links
        if self.nodes is None:
            return links
        return links[np.isin(network.link_index[:, links], self.nodes).all(0)]


EVERYTHING = Visible()


@dataclass(frozen=True, eq=False, kw_only=True)
class NetworkState:
    kind: Literal["network"] = "network"
    features: FeatureState
    is_structural: bool
    """Whether the nodes have no features of their own, and get degrees and the like."""
    node_types: list[str]
    links: LinkState
    label_copies: list[str]
    """The features that were left out."""
    transformed: TransformState | None = None

    @property
    def feature_names(self) -> list[str]:
        """Of all the columns that the model gets."""
        return self.features.names if self.transformed is None else self.transformed.feature_names

    @property
    def own_feature_names(self) -> list[str]:
        """Of the columns that come before the encodings."""
        if self.transformed is None or self.transformed.scaling is None:
            return self.feature_names
        return self.feature_names[: -len(self.transformed.scaling.names)]


@dataclass(frozen=True, eq=False)
class NetworkPreprocessor(Preprocessor[NetworkState]):
    pipeline: Pipeline = NO_STEPS

    node_kinds = (Points,)
    builder_choices = "That graph= is for sensor data or ratings. Here, choose from: given, knn, radius, none."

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
        links = fit_links(network, train_edge_rows)

        features = None if network.features is None else network.features.without(list(label_copies)).fit(train)
        is_structural = features is None or not features.names
        rows = train if visible.nodes is None else np.searchsorted(visible.nodes, train)
        if features is None or is_structural:
            built = _build_links(network, builder, links, visible, graph_sizes, x=None)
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
        state = self.state
        notes = note_on_copies(state.label_copies)
        num_links = network.link_index.shape[1]
        if num_links and not isinstance(self.builder, Given):
            notes.append(f"Messages do not pass over the data's own {counted(num_links, 'edge')}: see graph=.")
        if self._measures_between_ids(network):
            notes.append(f"The edges are arbitrary, since {ALL_EQUALLY_FAR}.")
        if state.is_structural:
            notes.append("The nodes have no features, so structural ones are used: degrees, clustering and PageRank.")
        elif network.features is not None:
            notes += network.features.notes(state.features)
        if network.edge_features is not None and state.links.features is not None:
            notes += network.edge_features.notes(state.links.features)
        if state.transformed is None:
            return notes + notes_on_attributes(network, joined=[])
        return notes + notes_on_attributes(network, state.transformed.data_encodings) + state.transformed.notes

    def unused_options(self, network: Network) -> dict[str, str]:
        """A new run is refused for these. A saved one that has them still opens and resumes, with a note."""
        if self._measures_between_ids(network):
            return {"graph": f"{ALL_EQUALLY_FAR}, so it cannot tell which of them to join"}
        return {}

    def _finished(self, network: Network, visible: Visible, graph_sizes: np.ndarray | None) -> Transformed:
        fitted = self.state.transformed
        if fitted is None:
            return self._untransformed(network, visible, graph_sizes, own_encodings=[])
        before = self._untransformed(network, visible, graph_sizes, fitted.data_encodings)
        graphs = self.pipeline(before)
        if graph_sizes is None:
            require_same_nodes(graphs, before.graph.num_nodes)
        return replace(graphs, graph=joined(graphs, fitted))

    def _untransformed(
        self, network: Network, visible: Visible, graph_sizes: np.ndarray | None, own_encodings: list[str]
    ) -> Transformed:
        graph = self._built(network, visible, graph_sizes)
        return Transformed.of(graph, graph_sizes, data_encodings(graph, own_encodings))

    def _built(self, network: Network, visible: Visible, graph_sizes: np.ndarray | None) -> Graph:
        state = self.state
        x = None if state.is_structural else self._own_features(network, visible)
        links = _build_links(network, self.builder, state.links, visible, graph_sizes, x)
        if x is None:
            x = structural_features(links, len(visible.of_nodes(network.ids))).transform(state.features)

        attributes = {name: torch.from_numpy(visible.of_nodes(values)) for name, values in network.attributes.items()}
        graph = replace(graph_of(x, links), node_attributes=attributes)
        if network.pos is not None:
            origin = network.pos.mean(0).round(-3)  # Map coordinates are too large for float32.
            graph = replace(graph, pos=torch.from_numpy(visible.of_nodes(network.pos) - origin).float())
        if network.node_type is not None:
            codes = visible.of_nodes(network.node_type)
            codes = numbered_as_trained(codes, network.node_type_names, state.node_types, "node type")
            graph = replace(graph, node_type=torch.from_numpy(codes), num_node_types=len(state.node_types))
        return graph

    def _measures_between_ids(self, network: Network) -> bool:
        measures_features = isinstance(self.builder, Nearest | Radius) and network.pos is None
        return measures_features and _is_only_ids(self.state.features)

    def _own_features(self, network: Network, visible: Visible) -> Tensor:
        if network.features is None:
            raise InputError("The model was trained on node features, and this data has none.")
        x = network.features.transform(self.state.features)
        return x if visible.nodes is None else x.index_select(0, torch.from_numpy(visible.nodes))


def _visible_edge_rows(network: Network, visible: Visible) -> np.ndarray:
    """They serve only to fit the edges' features, and finding them takes long in a large network."""
    if network.edge_features is None:
        return np.empty(0)
    return edge_rows_of(network, visible.links_in(network))


def _is_only_ids(features: FeatureState) -> bool:
    if isinstance(features, TypedState):
        return all(map(_is_only_ids, features.types.values()))
    return isinstance(features, IdentityState)


def _build_links(
    network: Network,
    builder: Builder,
    state: LinkState,
    visible: Visible,
    graph_sizes: np.ndarray | None,
    x: Tensor | None,
) -> Links:
    given = transform_links(network, state)
    if given is not None and visible.links is not None:
        given = given.take(visible.links)
    if given is not None and visible.nodes is not None:
        given = given.among(visible.nodes, len(network))

    coordinates = None
    if network.pos is not None:
        coordinates = visible.of_nodes(network.pos)
    elif x is not None and not isinstance(builder, Given | NoEdges):  # Those two would not look at them.
        require_memory(8 * x.numel(), "Measuring distances between these features", "Use graph=given.")
        coordinates = x.to_dense().numpy()
    return builder.links(Points(given=given, coordinates=coordinates, graph_sizes=graph_sizes))
