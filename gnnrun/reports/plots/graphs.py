"""Drawings of small graphs: the one that a builder made, and the part of one that explains a prediction."""

import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gnnrun.reports.plots.figures import figure
from gnnrun.reports.plots.node_names import write_names
from gnnrun.store.built_graph import BuiltGraph

MOST_LAID_OUT = 150
"""Laying out a graph takes time cubic in its nodes."""
MOST_NAMED = 45
STRONGEST_EDGES = 40
STRONGEST_NODES = 5
STRONGEST_FEATURES = 12


def draw_graph(path: Path, title: str, graph: BuiltGraph) -> None:
    """Nodes without positions are laid out by their edges."""
    edge_index, edge_weight, names, positions = graph
    if positions is None:
        if len(names) > MOST_LAID_OUT:
            is_kept = (edge_index < MOST_LAID_OUT).all(axis=0)
            edge_index = edge_index[:, is_kept]
            edge_weight = edge_weight[is_kept]
            names = names[:MOST_LAID_OUT]
            title += f" (the first {MOST_LAID_OUT} nodes)"
        positions = _layout(edge_index, len(names))

    strength = np.abs(edge_weight)
    if strength.any():
        strength = strength / strength.max()
    in_the_plane = np.pad(positions, ((0, 0), (0, 1)))[:, :2]  # Places on a line get y = 0.
    with figure(path, title, panel_size=(7.0, 6.4)) as (axes,):
        _draw_edges(axes, in_the_plane, edge_index, strength)
        _draw_nodes(axes, in_the_plane, names, shades=np.full(len(names), 0.6), is_focus=np.zeros(len(names), bool))


def draw_explanation(
    path: Path, title: str, tables: dict[str, pd.DataFrame], names: list[str], focus: list[int]
) -> None:
    """The strongest edges and nodes, beside the strongest features.

    `tables` has the masks of the `edges`, `nodes` and `features`, the largest first. `names` has every node's name, and
    `focus` the nodes that the prediction is about.
    """
    edges = tables["edges"].head(STRONGEST_EDGES)
    edge_index = edges[["source_index", "target_index"]].to_numpy(dtype=int).T
    strongest_nodes = tables["nodes"]["index"].head(STRONGEST_NODES)
    nodes = np.unique(np.concatenate([edge_index.ravel(), focus, strongest_nodes]).astype(int))
    edge_index = np.searchsorted(nodes, edge_index)  # Numbered among the nodes that are drawn.
    node_masks = tables["nodes"].set_index("index")["mask"].reindex(nodes).fillna(1).to_numpy()
    positions = _layout(edge_index, len(nodes))

    with figure(path, title[:90], columns=2, panel_size=(5.8, 5.2)) as (graph_panel, feature_panel):
        _draw_edges(graph_panel, positions, edge_index, edges["mask"].to_numpy())
        _draw_nodes(graph_panel, positions, [names[node] for node in nodes], node_masks, np.isin(nodes, focus))
        graph_panel.set_title(f"The strongest {'edges' if len(edges) else 'nodes'}; darker is a larger mask")
        _draw_feature_masks(feature_panel, tables["features"])


def _draw_feature_masks(axes: Axes, features: pd.DataFrame) -> None:
    weakest_first = features.head(STRONGEST_FEATURES)[::-1]
    places = range(len(weakest_first))
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left + 0.3 * width, bottom, 0.7 * width, height))  # The names must not reach into the graph.
    axes.barh(places, weakest_first["mask"])
    axes.set_yticks(places, [_wrapped(name, 30) for name in weakest_first["feature"]], fontsize=8)
    top = len(places) - 0.5
    axes.set(title="Feature mask", xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(top - STRONGEST_FEATURES, top))


def _draw_edges(axes: Axes, positions: np.ndarray, edge_index: np.ndarray, strength: np.ndarray) -> None:
    """`strength`, from 0 to 1, makes an edge darker and wider. Many edges are all drawn fainter."""
    num_edges = edge_index.shape[1]
    fading = min(1, (300 / max(num_edges, 1)) ** 0.9)
    opacity = (0.08 + 0.6 * strength) * fading
    colours = np.column_stack([np.full((num_edges, 3), 0.15), opacity])
    widths = 0.5 + 2.5 * strength
    if len(positions) > MOST_NAMED:
        widths = 0.4 * widths
    segments = list(positions[edge_index.T])
    axes.add_collection(LineCollection(segments, colors=colours, linewidths=widths, zorder=1))


def _draw_nodes(axes: Axes, positions: np.ndarray, names: list[str], shades: np.ndarray, is_focus: np.ndarray) -> None:
    """`shades` run from 0 to 1. A node in focus gets a red rim."""
    has_room_for_names = len(names) <= MOST_NAMED
    axes.scatter(
        positions[:, 0],
        positions[:, 1],
        s=170 if has_room_for_names else 14,
        c=shades,
        cmap="Blues",
        vmin=-0.1,
        vmax=1.3,
        edgecolors=np.where(is_focus, "#d62728", "#555555").tolist(),
        linewidths=np.where(is_focus, 3, 0.6).tolist(),
        zorder=2,
    )
    axes.margins(0.1)
    axes.set_axis_off()
    if has_room_for_names:
        write_names(axes, [_wrapped(name, 22) for name in names], positions)


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill(name, width, max_lines=2, placeholder="…")


def _layout(edge_index: np.ndarray, num_nodes: int) -> np.ndarray:
    """Places [num_nodes, 2] whose distances follow those in the graph."""
    import networkx as nx  # Only drawings need it.

    graph = nx.empty_graph(num_nodes)
    graph.add_edges_from(edge_index.T.tolist())
    hops = nx.floyd_warshall_numpy(graph)
    diameter = hops[np.isfinite(hops)].max()
    hops = hops.clip(max=diameter + 1)  # Separate parts lie one hop further than anything else.
    distances = {node: dict(enumerate(row)) for node, row in enumerate(hops)}
    places = nx.kamada_kawai_layout(graph, distances)
    return np.array([places[node] for node in range(num_nodes)])
