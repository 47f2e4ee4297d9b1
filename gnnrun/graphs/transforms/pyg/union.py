"""Joining the transformed graphs again, and giving each attribute that they gained its place."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.conversion import every_edge_has_a_mirror
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError, listing
from gnnrun.graphs.transforms.attributes import as_encoding
from gnnrun.graphs.transforms.pyg.member import Member
from gnnrun.graphs.transforms.transform import ADDED, Encoding, Outcome


def outcome_of(members: list[Member], before: Graph, sizes_before: np.ndarray, name: str) -> Outcome:
    """A new attribute of the nodes becomes an encoding, and one of the edges is joined to their features."""
    sizes = np.array([len(member.origin) for member in members])
    if not sizes.all():
        raise InputError(f"{name} leaves a graph without any node. Leave that graph out, or use another transform.")
    origin = np.concatenate([member.origin for member in members])
    origin = np.where(origin == ADDED, ADDED, origin + (sizes_before.cumsum() - sizes_before).repeat(sizes))
    starts = (sizes.cumsum() - sizes).tolist()
    edge_index = torch.cat([member.edge_index + start for member, start in zip(members, starts, strict=True)], 1)

    of_nodes = _joined([member.of_nodes for member in members], name)
    of_edges = _joined([member.of_edges for member in members], name)
    new_of_nodes, new_of_edges, others = _added_by_level(members, name)
    x, encodings = _features(of_nodes.pop("x", None), before.x, origin, name)
    edge_features = [of_edges.pop("edge_attr", None), *new_of_edges.values()]
    edge_columns = [_as_columns(values) for values in edge_features if values is not None]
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

    rewritten = {key: values for key, values in of_nodes.items() if not _is_kept(values, before, key, origin)}
    encodings += [as_encoding(key, values.numpy()) for key, values in (rewritten | new_of_nodes).items()]
    return Outcome(
        graph=_with_counts(graph, before),
        sizes=sizes,
        origin=origin,
        encodings=encodings,
        notes=_notes(name, [*rewritten, *new_of_nodes], list(new_of_edges), others),
    )


def _joined(attributes: list[dict[str, Tensor]], name: str) -> dict[str, Tensor]:
    joined = {}
    for key in dict.fromkeys(key for own in attributes for key in own):
        pieces = [own[key] for own in attributes if key in own]
        if len(pieces) < len(attributes) or len({piece.shape[1:] for piece in pieces}) > 1:
            raise InputError(f"{name} must give {key} to every graph, with the same number of columns.")
        joined[key] = torch.cat(pieces).detach()
    return joined


def _added_by_level(members: list[Member], name: str) -> tuple[dict[str, Tensor], dict[str, Tensor], list[str]]:
    """Those of the nodes, those of the edges, and the names of the rest. As in PyG, `edge` in a name breaks a tie."""
    of_nodes: dict[str, Tensor] = {}
    of_edges: dict[str, Tensor] = {}
    others = []
    for key in dict.fromkeys(key for member in members for key in member.added):
        pieces = [{key: _as_tensor(member.added.get(key))} for member in members]
        rows = [piece[key].shape[:1] for piece in pieces]
        fits_nodes = rows == [(len(member.origin),) for member in members]
        fits_edges = rows == [member.edge_index.shape[1:] for member in members]
        if "index" in key or key == "face" or not (fits_nodes or fits_edges):  # Those have a column for each item.
            others.append(key)
        elif fits_edges and ("edge" in key or not fits_nodes):
            of_edges |= _joined(pieces, name)
        else:
            of_nodes |= _joined(pieces, name)
    return of_nodes, of_edges, others


def _as_tensor(value: Any) -> Tensor:
    """What is no dense array of numbers becomes a tensor without rows."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return torch.tensor(value)
    return value if isinstance(value, Tensor) and value.layout == torch.strided else torch.zeros(())


def _features(x: Tensor | None, before: Tensor, origin: np.ndarray, name: str) -> tuple[Tensor, list[Encoding]]:
    """Columns that were appended to the features are an encoding too."""
    if x is None:
        if before.shape[1]:
            raise InputError(f"{name} removed x, and a model needs features. Keep it, or set it to a constant.")
        return torch.empty(len(origin), 0), []
    x = _as_columns(x)
    width = before.shape[1]
    if x.shape[1] > width and _same_rows(x[:, :width], before, origin):
        return x[:, :width], [Encoding(name, x[:, width:].numpy())]
    return x, []


def _is_kept(values: Tensor, before: Graph, key: str, origin: np.ndarray) -> bool:
    return key not in before.node_attributes or _same_rows(values, before.node_attributes[key], origin)


def _same_rows(values: Tensor, before: Tensor, origin: np.ndarray) -> bool:
    is_old = origin != ADDED
    return np.array_equal(values.numpy()[is_old], before.numpy()[origin[is_old]], equal_nan=True)


def _as_columns(values: Tensor) -> Tensor:
    return values.reshape(len(values), values.shape[1:].numel()).float()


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
