"""Plots of the probes' tables, for one run or for the settings of a sweep."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from gnnrun.reports.plots.figures import allow_fractions, colour, figure, height_with_legend, legend_width, log_scale

MOST_LAYERS = 4

Tables = dict[str, pd.DataFrame]
"""A probe's table for each label. One may hold the rows of several runs, which are averaged."""


def draw_stability(path: Path, title: str, tables: Tables, metric: str) -> None:
    """A column for each deformation: above, how much the output changes, and below, how much the score does."""
    kinds = list(dict.fromkeys(kind for table in tables.values() for kind in table["deformation"]))
    legend = legend_width(list(tables))
    title = f"{title}: stability"
    with figure(path, title, rows=2, columns=len(kinds), panel_size=(3.0, 2.6), legend=legend) as panels:
        output_panels = panels[: len(kinds)]
        score_panels = panels[len(kinds) :]
        for index, (label, table) in enumerate(tables.items()):
            for kind, rows in table.groupby("deformation"):
                means = rows.groupby("size")[["output_change", "score_change"]].mean()
                column = kinds.index(kind)
                output_panels[column].plot(means["output_change"], ".-", color=colour(index), label=label)
                score_panels[column].plot(means["score_change"], ".-", color=colour(index), label=label)
        for kind, output_panel, score_panel in zip(kinds, output_panels, score_panels, strict=True):
            output_panel.set(title=kind, ylim=(0, None))
            score_panel.set_xlabel("size ε")
        for axes in panels:
            allow_fractions(axes)
        output_panels[0].set_ylabel("relative change in output")
        score_panels[0].set_ylabel(f"relative change in {metric}")


def draw_transfer(path: Path, title: str, tables: Tables, metric: str) -> None:
    """Runs of one setting may differ by a few nodes, so sizes are matched by their order."""
    means = {label: table.groupby(level=0).mean() for label, table in tables.items()}
    sizes = list(means.values())[-1]["nodes"]
    panel_titles = {"score": f"test {metric}", "gap": "RMS gap to the largest graph's predictions"}
    title = f"{title}: the same weights on other sizes"
    size = (4.2, height_with_legend(3.3, len(tables)))
    with figure(path, title, columns=2, panel_size=size, legend=legend_width(list(tables))) as panels:
        for axes, (column, panel_title) in zip(panels, panel_titles.items(), strict=True):
            for index, (label, mean) in enumerate(means.items()):
                axes.plot(mean["nodes"], mean[column], "o-", color=colour(index), label=label)
            axes.set(title=panel_title, xlabel="nodes", xscale="log")
            axes.minorticks_off()
            axes.set_xticks(sizes, [f"{size:,.0f}" for size in sizes])


def draw_equivariance(path: Path, title: str, tables: Tables, metric: str) -> None:
    title = f"{title}: renumbering the nodes"
    size = (5.0, height_with_legend(3.3, len(tables)))
    with figure(path, title, panel_size=size, legend=legend_width(list(tables))) as (axes,):
        for index, (label, table) in enumerate(tables.items()):
            changes = table["largest_change"].clip(lower=1e-9)
            axes.plot(table["trial"], changes, "o", color=colour(index), label=label)
        axes.set(title="largest change in any output (0 is drawn at 1e-9)", xlabel="trial")
        log_scale(axes)
        _, top = axes.get_ylim()
        axes.set_ylim(3e-10, max(10, top))


def draw_explanation_scores(path: Path, title: str, tables: Tables, metric: str) -> None:
    """Whether the edges of known motifs got larger masks than the others."""
    table = pd.concat(tables.values())
    with figure(path, f"{title}: edge masks", panel_size=(5.0, 3.3), legend=1.6) as (axes,):
        for is_in_motif, edges in table.groupby("motif"):
            label = "in a motif" if is_in_motif else "other edges"
            axes.hist(edges["mask"], bins=20, range=(0, 1), density=True, alpha=0.6, label=label)
        axes.set(title="density", xlabel="mask", xticks=[0, 0.5, 1])


def draw_response(path: Path, title: str, response: pd.DataFrame, spectrum: pd.DataFrame) -> None:
    """The frequency response h(λ) of a graph filter's first layers, over the eigenvalues of the graph."""
    layers = list(response.groupby("layer"))[:MOST_LAYERS]
    width = 5.6 if len(layers) == 1 else 4.0
    title = f"{title}: frequency response of the strongest filters"
    with figure(path, title, columns=len(layers), panel_size=(width, 3.3)) as panels:
        for axes, (layer, rows) in zip(panels, layers, strict=True):
            for _, curve in rows.groupby("filter"):
                axes.plot(curve["eigenvalue"], curve["response"], linewidth=1.2)
            near_the_bottom = [0.03] * len(spectrum)
            transform = axes.get_xaxis_transform()  # y is a share of the panel's height.
            axes.plot(spectrum["eigenvalue"], near_the_bottom, "|", color="black", alpha=0.3, transform=transform)
            axes.set(title=f"h(λ), layer {layer}", xlabel="λ (ticks: the graph's eigenvalues)")
            allow_fractions(axes)


PROBE_PLOTS: dict[str, Callable[[Path, str, Tables, str], None]] = {
    "stability": draw_stability,
    "transfer": draw_transfer,
    "equivariance": draw_equivariance,
    "explanation": draw_explanation_scores,
}
"""For a probe's NAME.csv, what draws NAME.png from a path, a title, the tables and the name of the main metric."""
