"""Explaining one prediction of a saved run."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.errors import InputError
from gnnrun.inference.reopening import apply_run
from gnnrun.inference.saved_model import SavedRun
from gnnrun.probes.explanation import KINDS, Explanation, explain, kinds_left_out
from gnnrun.reports.plots.graphs import draw_explanation
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder, slug
from gnnrun.tasks.predictors.predictor import Explains
from gnnrun.tracking.mirror import Tracker


class Explained(NamedTuple):
    """`sentence` is the explanation in words, where the task has any. `left_out` says why a kind has no masks."""

    explanation: Explanation
    sentence: str
    left_out: dict[str, str]
    folder: Path


def explain_saved(
    run: RunFolder, item: str, changes: dict[str, Any], top: int, steps: int, trust: bool, warn: Callable[[str], None]
) -> Explained:
    applied = apply_run(SavedRun(run, trust), changes, warn)
    predictor, model = applied.predictor, applied.model
    if not isinstance(predictor, Explains):
        raise InputError("This run makes no prediction to explain. Train on labels, with init_from=RUN if you like.")
    subject = predictor.explanation_target(model, applied.data, item)
    left_out = kinds_left_out(subject, model, model.head.prepare(predictor.example(applied.data)))
    kinds = tuple(kind for kind in KINDS if kind not in left_out)
    if not kinds:
        raise InputError(
            f"No mask can explain the prediction for {item}.",
            *(f"No {kind}: {reason}" for kind, reason in left_out.items()),
        )
    explanation = explain(subject, top, steps, kinds)
    name = item
    if slug(item) != item or applied.is_new_data:  # On other data it is another item.
        known_by = item, applied.record.fingerprint
        name = f"{slug(item)}-{hashlib.sha256(repr(known_by).encode()).hexdigest()[:6]}".lstrip("-")
    folder = run.path / "explanations" / name
    folder.mkdir(parents=True, exist_ok=True)
    for kind, table in explanation.tables.items():
        write_csv(folder / f"{kind}.csv", table.drop(columns=table.filter(like="index").columns))
    if explanation.focus or kinds != ("features",):  # Otherwise there is no node to draw.
        title = f"{item}: {explanation.outcome.text}"
        draw_explanation(folder / "subgraph.png", title, explanation.tables, subject.node_names, explanation.focus)
    metrics = {f"explain/{name}/value": explanation.value}
    for kind, (only, without) in explanation.fidelity.items():
        metrics |= {f"explain/{name}/only_top_{kind}": only, f"explain/{name}/without_top_{kind}": without}
    Tracker(run.output_dir, warn).add(run, metrics)
    strongest = explanation.tables["nodes"]["index"].head(top).tolist()
    sentence = subject.sentence(explanation.outcome.text, strongest) if strongest and subject.sentence else ""
    return Explained(explanation, sentence, left_out, folder)
