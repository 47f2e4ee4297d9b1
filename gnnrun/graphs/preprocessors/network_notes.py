"""What the user is told of how a network became a graph."""

from gnnrun.data.features.states import FeatureState, IdentityState, TypedState
from gnnrun.data.leaks.label_copies import note_on_copies
from gnnrun.data.records import Network
from gnnrun.errors import counted
from gnnrun.graphs.builders.builder import Builder, Given
from gnnrun.graphs.builders.distance import Nearest, Radius
from gnnrun.graphs.builders.shared import Shared
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.shared_values import notes_on_shared
from gnnrun.graphs.transforms.attributes import notes_on_attributes

ALL_EQUALLY_FAR = "nodes that are known only by their ids are all equally far apart"


def notes_on(network: Network, builder: Builder, state: NetworkState) -> list[str]:
    notes = note_on_copies(state.label_copies)
    num_links = network.link_index.shape[1]
    if num_links and not isinstance(builder, Given):
        notes.append(f"Messages do not pass over the data's own {counted(num_links, 'edge')}: see graph=.")
    if isinstance(builder, Shared):
        notes += notes_on_shared(network, builder, state.links.shared_columns)
    if _measures_between_ids(network, builder, state):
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


def options_without_effect(network: Network, builder: Builder, state: NetworkState) -> dict[str, str]:
    if _measures_between_ids(network, builder, state):
        return {"graph": f"{ALL_EQUALLY_FAR}, so it cannot tell which of them to join"}
    return {}


def _measures_between_ids(network: Network, builder: Builder, state: NetworkState) -> bool:
    measures_features = isinstance(builder, Nearest | Radius) and network.pos is None
    return measures_features and _is_only_ids(state.features)


def _is_only_ids(features: FeatureState) -> bool:
    if isinstance(features, TypedState):
        return all(map(_is_only_ids, features.types.values()))
    return isinstance(features, IdentityState)
