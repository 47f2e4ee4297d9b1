"""Plots of the probes' tables, for one run or for the settings of a sweep."""

from pathlib import Path

import pandas as pd

from gnnrun.reports.plots.figures import colour, figure, legend_width, log_scale

Tables = dict[str, pd.DataFrame]
"""By label. A table may hold several runs' rows, which are averaged."""


def draw_stability(path: Path, title: str, tables: Tables, metric: str) -> None:
    kinds = list(dict.fromkeys(kind for table in tables.values() for kind in table["deformation"]))
    with figure(path, f"{title}: stability", 2, len(kinds), (3.0, 2.6), legend_width(list(tables))) as panels:
        for index, (label, table) in enumerate(tables.items()):
            for kind, rows in table.groupby("deformation"):
                means = rows.groupby("size")[["output_change", "score_change"]].mean()
                for row, column in enumerate(means):
                    panels[row * len(kinds) + kinds.index(kind)].plot(
                        means[column], ".-", color=colour(index), label=label
                    )
        for axes, kind in zip(panels, kinds, strict=False):
            axes.set(title=kind, ylim=(0, None))
        for axes in panels[len(kinds) :]:
            axes.set_xlabel("size ε")
        for axes in panels:
            axes.locator_params(axis="x", integer=False)
        panels[0].set_ylabel("relative change in output")
        panels[len(kinds)].set_ylabel(f"relative change in {metric}")


def draw_transfer(path: Path, title: str, tables: Tables, metric: str) -> None:
    """Runs of one setting may differ by a few nodes, so sizes are matched by their order."""
    with figure(
        path, f"{title}: the same weights on other sizes", 1, 2, (4.2, 3.3), legend_width(list(tables))
    ) as panels:
        for axes, column, name in zip(
            panels, ("score", "gap"), (f"test {metric}", "RMS gap to the largest graph's predictions"), strict=True
        ):
            for index, (label, table) in enumerate(tables.items()):
                means = table.groupby(level=0).mean()
                axes.plot(means["nodes"], means[column], "o-", color=colour(index), label=label)
            axes.set(title=name, xlabel="nodes", xscale="log")
            axes.minorticks_off()
            axes.set_xticks(means["nodes"], [f"{nodes:,.0f}" for nodes in means["nodes"]])


def draw_equivariance(path: Path, title: str, tables: Tables, metric: str) -> None:
    with figure(path, f"{title}: renumbering the nodes", 1, 1, (5.0, 3.3), legend_width(list(tables))) as (axes,):
        for index, (label, table) in enumerate(tables.items()):
            axes.plot(table["trial"], table["largest_change"].clip(lower=1e-9), "o", color=colour(index), label=label)
        axes.set(title="largest change in any output (0 is drawn at 1e-9)", xlabel="trial")
        log_scale(axes)
        axes.set_ylim(3e-10, max(10, axes.get_ylim()[1]))


def draw_explanation_scores(path: Path, title: str, tables: Tables, metric: str) -> None:
    table = pd.concat(tables.values())
    with figure(path, f"{title}: edge masks", 1, 1, (5.0, 3.3), legend=1.6) as (axes,):
        for motif, rows in table.groupby("motif"):
            axes.hist(
                rows["mask"],
                bins=20,
                range=(0, 1),
                density=True,
                alpha=0.6,
                label="in a motif" if motif else "other edges",
            )
        axes.set(title="density", xlabel="mask", xticks=[0, 0.5, 1])


def draw_response(path: Path, title: str, response: pd.DataFrame, spectrum: pd.DataFrame) -> None:
    layers = list(response.groupby("layer"))[:4]
    with figure(
        path,
        f"{title}: frequency response of the strongest filters",
        1,
        len(layers),
        (5.6 if len(layers) == 1 else 4.0, 3.3),
    ) as panels:
        for axes, (layer, rows) in zip(panels, layers, strict=True):
            for _, curve in rows.groupby("filter"):
                axes.plot(curve["eigenvalue"], curve["response"], linewidth=1.2)
            axes.plot(
                spectrum["eigenvalue"],
                [0.03] * len(spectrum),
                "|",
                color="black",
                alpha=0.3,
                transform=axes.get_xaxis_transform(),
            )
            axes.set(title=f"h(λ), layer {layer}", xlabel="λ (ticks: the graph's eigenvalues)")
            axes.locator_params(axis="x", integer=False)


PROBE_PLOTS = {
    "stability": draw_stability,
    "transfer": draw_transfer,
    "equivariance": draw_equivariance,
    "explanation": draw_explanation_scores,
}
