"""Joining the transformed graphs again, and giving each attribute that they gained its place."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.conversion import every_edge_has_a_mirror
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError, listing
from gnnrun.graphs.transforms.attributes import as_encoding
from gnnrun.graphs.transforms.pyg.levels import APPENDED, added_at, as_columns, levels_of_added, levels_of_rewritten
from gnnrun.graphs.transforms.pyg.member import Member
from gnnrun.graphs.transforms.transform import ADDED, Encoding, Levels, Outcome


def outcome_of(
    members: list[Member], before: Graph, sizes_before: np.ndarray, name: str, levels: Levels | None
) -> Outcome:
    """A new attribute of the nodes becomes an encoding, and one of the edges is joined to their features.

    `levels` are those of training. Without them, the data tells which attribute is which.
    """
    sizes = np.array([len(member.origin) for member in members])
    if not sizes.all():
        raise InputError(f"{name} leaves a graph without any node. Leave that graph out, or use another transform.")
    origin = np.concatenate([member.origin for member in members])
    origin = np.where(origin == ADDED, ADDED, origin + (sizes_before.cumsum() - sizes_before).repeat(sizes))
    starts = (sizes.cumsum() - sizes).tolist()
    edge_index = torch.cat([member.edge_index + start for member, start in zip(members, starts, strict=True)], 1)

    of_nodes = _joined([member.of_nodes for member in members], name)
    of_edges = _joined([member.of_edges for member in members], name)
    if levels is None:
        levels = levels_of_rewritten(of_nodes, before, origin) | levels_of_added(members)
    x, encodings = _features(of_nodes.pop("x", None), before.x, len(origin), levels, name)
    rewritten = {key: values for key, values in of_nodes.items() if key in levels}
    added = {key: level for key, level in levels.items() if key not in (APPENDED, *rewritten)}
    new_of_nodes = _joined(added_at("node", added, members, name), name)
    new_of_edges = _joined(added_at("edge", added, members, name), name)
    left_out = [key for key, level in added.items() if level == "none"]
    edge_features = [of_edges.pop("edge_attr", None), *new_of_edges.values()]
    edge_columns = [as_columns(values) for values in edge_features if values is not None]
    edge_weight = of_edges.pop("edge_weight", None)
    graph = Graph(
        x=x,
        edge_index=edge_index,
        edge_weight=None if edge_weight is None else edge_weight.float(),
        edge_attr=torch.cat(edge_columns, 1) if edge_columns else None,
        edge_type=of_edges.pop("edge_type", None),
        pos=of_nodes.pop("pos", None),
        node_type=of_nodes.pop("node_type", None),
        node_attributes=of_nodes | new_of_nodes,
        edge_attributes=of_edges | new_of_edges,
    )
    _require_finite(graph, name)

    encodings += [as_encoding(key, values.numpy()) for key, values in (rewritten | new_of_nodes).items()]
    return Outcome(
        graph=_with_counts(graph, before),
        sizes=sizes,
        origin=origin,
        encodings=encodings,
        notes=_notes(name, [*rewritten, *new_of_nodes], list(new_of_edges), left_out),
        levels=levels,
    )


def _joined(attributes: list[dict[str, Tensor]], name: str) -> dict[str, Tensor]:
    joined = {}
    for key in dict.fromkeys(key for own in attributes for key in own):
        pieces = [own[key] for own in attributes if key in own]
        if len(pieces) < len(attributes) or len({piece.shape[1:] for piece in pieces}) > 1:
            raise InputError(f"{name} must give {key} to every graph, with the same number of columns.")
        joined[key] = torch.cat(pieces).detach()
    return joined


def _features(
    x: Tensor | None, before: Tensor, num_nodes: int, levels: Levels, name: str
) -> tuple[Tensor, list[Encoding]]:
    """Columns that were appended to the features are an encoding too."""
    if x is None:
        if before.shape[1]:
            raise InputError(f"{name} removed x, and a model needs features. Keep it, or set it to a constant.")
        return torch.empty(num_nodes, 0), []
    x = as_columns(x)
    width = before.shape[1]
    if APPENDED in levels:
        return x[:, :width], [Encoding(name, x[:, width:].numpy())]
    return x, []


def _require_finite(graph: Graph, name: str) -> None:
    for key in ("x", "edge_weight", "edge_attr", "pos"):
        values = getattr(graph, key)
        if values is not None and not values.isfinite().all():
            raise InputError(f"{name} gives {key} values that are not finite. Check its arguments.")


def _with_counts(graph: Graph, before: Graph) -> Graph:
    """Typed edges always gain a type for those that are added, so that the count does not depend on the data."""
    num_relations = 0
    if graph.edge_type is not None:
        num_relations = max(before.num_relations + 1, int(graph.edge_type.numpy().max(initial=0)) + 1)
    num_node_types = 0
    if graph.node_type is not None:
        num_node_types = max(before.num_node_types, int(graph.node_type.max()) + 1)
    is_undirected = graph.edge_type is None and every_edge_has_a_mirror(graph)
    return replace(graph, num_relations=num_relations, num_node_types=num_node_types, undirected=is_undirected)


def _notes(name: str, of_nodes: list[str], of_edges: list[str], others: list[str]) -> list[str]:
    notes = []
    if of_nodes:
        notes.append(f"Joined to the nodes' features, from {name}: {listing(of_nodes)}.")
    if of_edges:
        notes.append(f"Joined to the edges' features, from {name}: {listing(of_edges)}.")
    if others:
        notes.append(f"Left out from {name}, as they are not numbers for each node or edge: {listing(others)}.")
    return notes
