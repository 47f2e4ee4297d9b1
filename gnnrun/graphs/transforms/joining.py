"""Joining encodings to the nodes' features, on the scale of the training part."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.states import ArrayState, UsersNames
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.changes import Change, changes_between
from gnnrun.graphs.transforms.pipeline import Transformed
from gnnrun.graphs.transforms.transform import Levels
from gnnrun.models.layers.edge_features import edge_channels

SIGNED_COLUMNS = "signed_columns"
"""The graph attribute that lists the columns of `x` whose sign is arbitrary."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TransformState:
    """What was learned from the transformed training part."""

    data_encodings: list[str]
    """The data's own attributes that are joined to the features."""
    feature_names: UsersNames
    """Of all the columns that the model gets."""
    scaling: ArrayState | None
    """Of the encodings, if there are any."""
    notes: list[str]
    changes: list[Change]
    edge_channels_before: int = 0
    """How many numbers each edge had before the transform."""
    levels: list[Levels | None] = field(default_factory=list)
    """Of each step. New data cannot tell them: a graph may have as many edges as nodes."""


def fit_joining(before: Transformed, graphs: Transformed, train: np.ndarray, names: list[str]) -> TransformState:
    """`graphs` is what became of `before`. `train` are nodes of that, and `names` are those of its features."""
    width = graphs.graph.x.shape[1]
    if width != len(names):
        names = [f"transformed feature {column + 1}" for column in range(width)]
    scaling = _fit_scaling(graphs, train) if graphs.encodings else None
    return TransformState(
        data_encodings=[encoding.name for encoding in before.encodings],
        feature_names=names if scaling is None else [*names, *scaling.names],
        scaling=scaling,
        notes=list(dict.fromkeys(graphs.notes)),
        changes=changes_between(before, graphs),
        edge_channels_before=edge_channels(before.graph),
        levels=list(graphs.levels),
    )


def joined(graphs: Transformed, state: TransformState) -> Graph:
    graph = graphs.graph
    width = graph.x.shape[1] + graphs.num_encodings
    if width != len(state.feature_names):
        raise InputError(
            f"After the transform, the nodes had {len(state.feature_names)} features in training, and here they have "
            f"{width}. Use a transform that gives every graph the same columns."
        )
    if state.scaling is None:
        return graph

    columns = _as_features(graphs).transform(state.scaling)
    if graph.x.is_sparse:
        x = torch.cat([graph.x, columns.to_sparse()], 1).coalesce()
    else:
        x = torch.cat([graph.x, columns], 1)
    signed = graph.x.shape[1] + np.flatnonzero(_is_signed(graphs))
    if len(signed):
        graph = replace(graph, graph_attributes={**graph.graph_attributes, SIGNED_COLUMNS: signed.tolist()})
    return graph.with_features(x)


def _fit_scaling(graphs: Transformed, train: np.ndarray) -> ArrayState:
    """A signed column is not moved, or flipping it would change more than its sign."""
    scaling = _as_features(graphs).fit(np.flatnonzero(np.isin(graphs.origin, train)))
    is_signed = torch.from_numpy(_is_signed(graphs))
    root_mean_square = torch.hypot(scaling.centre, scaling.scale)
    return replace(
        scaling,
        fill=scaling.fill.masked_fill(is_signed, 0),
        centre=scaling.centre.masked_fill(is_signed, 0),
        scale=torch.where(is_signed, root_mean_square, scaling.scale),
    )


def _as_features(graphs: Transformed) -> ArrayFeatures:
    for encoding in graphs.encodings:
        if np.isinf(encoding.values).any():
            raise InputError(f"The encoding {encoding.name} has infinite values. Make them finite, or NaN for blank.")
    values = np.concatenate([encoding.values for encoding in graphs.encodings], axis=1)
    names = tuple(name for encoding in graphs.encodings for name in encoding.column_names)
    return ArrayFeatures(values, "standard", names)


def _is_signed(graphs: Transformed) -> np.ndarray:
    return np.concatenate([np.full(encoding.values.shape[1], encoding.is_signed) for encoding in graphs.encodings])
