"""Explaining one prediction of a saved run."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gnnrun.probes.explanation import Explanation, explain
from gnnrun.runs.files import write_csv
from gnnrun.runs.folders import RunFolder, slug
from gnnrun.runs.graph_plots import draw_explanation
from gnnrun.runs.saved import reopen
from gnnrun.runs.tracking import Tracker


def explain_saved(
    run: RunFolder, item: str, changes: dict[str, Any], top: int, steps: int, trust: bool, warn: Callable[[str], None]
) -> tuple[Explanation, str, Path]:
    """The explanation, the same in a sentence where the task has words for it, and the folder that it is saved in."""
    experiment = reopen(run, changes, trust)
    subject = experiment.task.subject(item, experiment.encoder)
    explanation = explain(subject, top, steps)
    plain = slug(item) == item and not any(key.startswith("dataset.") for key in changes)
    name = (
        item if plain else f"{slug(item)}-{hashlib.sha256(repr((item, changes)).encode()).hexdigest()[:6]}".lstrip("-")
    )
    folder = run.path / "explanations" / name
    folder.mkdir(parents=True, exist_ok=True)
    for kind, table in explanation.tables.items():
        write_csv(folder / f"{kind}.csv", table.drop(columns=table.filter(like="index").columns))
    draw_explanation(
        folder / "subgraph.png",
        f"{item}: {explanation.outcome.text}",
        explanation.tables,
        subject.node_names,
        explanation.focus,
    )
    metrics = {f"explain/{name}/value": explanation.value}
    for kind, (only, without) in explanation.fidelity.items():
        metrics |= {f"explain/{name}/only_top_{kind}": only, f"explain/{name}/without_top_{kind}": without}
    Tracker(run.output_dir, warn).add(run, metrics)
    strongest = explanation.tables["nodes"]["index"].head(top).tolist()
    return explanation, experiment.task.sentence(item, explanation.outcome.text, strongest), folder
