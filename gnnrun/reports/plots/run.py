"""The plots of one run, drawn from the files in its folder."""

import contextlib
from pathlib import Path

from gnnrun.reports.plots.decisions import DECISION_PLOTS, Decided
from gnnrun.reports.plots.embeddings import draw_embeddings
from gnnrun.reports.plots.graphs import draw_graph
from gnnrun.reports.plots.probes import PROBE_PLOTS, draw_response
from gnnrun.reports.plots.tasks import TASK_PLOTS
from gnnrun.reports.plots.training import draw_curves, draw_depth
from gnnrun.store.built_graph import BuiltGraph
from gnnrun.store.config import Config
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.integrity import damaged_files
from gnnrun.store.predictions import load_embeddings, load_predictions
from gnnrun.store.result import Result


def draw_run(run: RunFolder, result: Result) -> None:
    """Draws all that a finished run's files allow. A plot whose file is damaged is left out."""
    damaged = damaged_files(run.path, result)
    history = None if "history.csv" in damaged else run.table("history")
    if history is not None:
        draw_curves(run.path / "curves.png", result, history)

    depth = None if "depth.csv" in damaged else run.table("depth")
    if depth is not None:
        draw_depth(run.path / "depth.png", result, depth)
        with contextlib.suppress(Damaged):
            _draw_embeddings(run, result)

    if result.plots:
        with contextlib.suppress(Damaged):
            _draw_predictions(run, result)
    if result.scoring.positive is not None:
        with contextlib.suppress(Damaged):
            _draw_decisions(run, result)
    _draw_probes(run, result)
    draw_built_graph(run.path, result.config)


def draw_built_graph(folder: Path, config: Config) -> None:
    graph = BuiltGraph.load(folder)
    if graph is not None:
        draw_graph(folder / "graph.png", f"graph={config.graph.choice}", graph)


def _draw_embeddings(run: RunFolder, result: Result) -> None:
    """They are coloured by label, or else by cluster, if the predictions are of nodes and not of edges."""
    _, embeddings = load_embeddings(run, result)
    table = load_predictions(run, result, lambda column: column in ("label", "cluster", "source"))
    labels = None
    if len(table) == len(embeddings) and "source" not in table:
        labels = table["label"] if "label" in table else table.get("cluster")
    draw_embeddings(run.path / "embeddings.png", result.name, embeddings, labels)


def _draw_predictions(run: RunFolder, result: Result) -> None:
    table = load_predictions(run, result, lambda column: not column.startswith("p_"))
    test_part = table[table["split"] == "test"]
    for name in result.plots:
        TASK_PLOTS[name](run.path / f"{name}.png", result.name, test_part)


def _draw_decisions(run: RunFolder, result: Result) -> None:
    decided = {result.config.model.choice: Decided.load(run, result)}
    for name, draw in DECISION_PLOTS.items():
        draw(run.path / f"{name}.png", f"{result.name}: finding {result.scoring.positive!r}", decided)


def _draw_probes(run: RunFolder, result: Result) -> None:
    model = result.config.model.choice
    for name, draw in PROBE_PLOTS.items():
        table = run.table(name)
        if table is not None:
            draw(run.path / f"{name}.png", result.name, {model: table}, result.main_metric)

    response = run.table("response")
    spectrum = run.table("spectrum")
    if response is not None and spectrum is not None:
        draw_response(run.path / "response.png", result.name, response, spectrum)
