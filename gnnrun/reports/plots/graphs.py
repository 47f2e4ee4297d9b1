"""Drawings of small graphs."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from gnnrun.reports.plots.figures import figure
from gnnrun.store.files import write_csv

if TYPE_CHECKING:
    from gnnrun.graphs.batching.samples import Drawing

MOST_EDGES, MOST_NAMED, MOST_DRAWN = 40, 45, 150


def save_graph(folder: Path, title: str, drawing: "Drawing") -> None:
    """Writes graph.csv and graph.png."""
    graph, names, positions = drawing
    assert graph is not None
    source, target = graph.edge_index.cpu().numpy()
    edges = pd.DataFrame(
        {
            "source": source,
            "target": target,
            "weight": 1.0 if graph.edge_weight is None else graph.edge_weight.cpu().numpy(),
        }
    )
    write_csv(folder / "graph.csv", edges.assign(source=np.array(names)[source], target=np.array(names)[target]))
    if len(names) > MOST_DRAWN and positions is None:
        names, edges = names[:MOST_DRAWN], edges[(source < MOST_DRAWN) & (target < MOST_DRAWN)]
        title += f" (the first {MOST_DRAWN} nodes)"
    with figure(folder / "graph.png", title, 1, 1, (7.0, 6.4)) as (axes,):
        weight = edges["weight"].abs().to_numpy()
        _draw(
            axes,
            edges[["source", "target"]].to_numpy(dtype=int),
            weight / (weight.max(initial=0) or 1),
            names,
            np.full(len(names), 0.6),
            [],
            positions,
        )


def draw_explanation(
    path: Path, title: str, tables: dict[str, pd.DataFrame], names: list[str], focus: list[int]
) -> None:
    edges, features = tables["edges"].head(MOST_EDGES), tables["features"].head(12)[::-1]
    ends = edges[["source_index", "target_index"]].to_numpy(dtype=int)
    nodes = np.unique(np.concatenate([ends.ravel(), focus, tables["nodes"]["index"].head(5)]).astype(int))
    masks = tables["nodes"].set_index("index")["mask"].reindex(nodes).fillna(1).to_numpy()
    with figure(path, title[:90], 1, 2, (5.8, 5.2)) as (left, right):
        _draw(
            left,
            np.searchsorted(nodes, ends),
            edges["mask"].to_numpy(),
            [names[node] for node in nodes],
            masks,
            np.searchsorted(nodes, focus).tolist(),
            None,
        )
        left.set_title(f"The strongest {'edges' if len(edges) else 'nodes'}; darker is a larger mask")
        right.barh(range(len(features)), features["mask"])
        right.set_yticks(range(len(features)), [name[-16:] for name in features["feature"]])
        right.set(
            title="Feature mask", xlim=(0, 1), xticks=[0, 0.5, 1], ylim=(len(features) - 12.5, len(features) - 0.5)
        )


def _draw(
    axes: Any,
    ends: np.ndarray,
    strength: np.ndarray,
    names: list[str],
    shade: np.ndarray,
    focus: list[int],
    positions: np.ndarray | None,
) -> None:
    positions = _layout(ends, len(names)) if positions is None else positions
    positions = np.pad(positions, ((0, 0), (0, 1)))[:, :2]
    small = len(names) <= MOST_NAMED
    colours = np.column_stack(
        [np.full((len(ends), 3), 0.15), (0.08 + 0.6 * strength) * min(1, (300 / max(len(ends), 1)) ** 0.9)]
    )
    axes.add_collection(
        LineCollection(
            list(positions[ends]), colors=colours, linewidths=(0.5 + 2.5 * strength) * (1 if small else 0.4), zorder=1
        )
    )
    rims = ["#d62728" if node in focus else "#555555" for node in range(len(names))]
    widths = [3 if node in focus else 0.6 for node in range(len(names))]
    axes.scatter(
        *positions[:, :2].T,
        s=170 if small else 14,
        c=shade,
        cmap="Blues",
        vmin=-0.1,
        vmax=1.3,
        edgecolors=rims,
        linewidths=widths,
        zorder=2,
    )
    for name, place in zip(names if small else [], positions, strict=False):
        axes.annotate(
            name[-28:],
            place[:2],
            xytext=(0, 9),
            textcoords="offset points",
            ha="center",
            fontsize=8,
            bbox={"color": "white", "alpha": 0.7, "pad": 0.5},
        )
    axes.margins(0.1)
    axes.set_axis_off()


def _layout(ends: np.ndarray, count: int) -> np.ndarray:
    """Distances on the page follow those in the graph. Separate parts lie one hop further than anything else."""
    import networkx as nx  # Only drawings need it.

    graph = nx.empty_graph(count)
    graph.add_edges_from(ends.tolist())
    hops = nx.floyd_warshall_numpy(graph)
    hops = hops.clip(max=hops[np.isfinite(hops)].max() + 1)
    places = nx.kamada_kawai_layout(graph, {node: dict(enumerate(row)) for node, row in enumerate(hops)})
    return np.array([places[node] for node in range(count)])
