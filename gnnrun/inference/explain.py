"""Explaining one prediction of a saved run, and adding the explanation to its folder."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.errors import InputError
from gnnrun.inference.new_data.applying import Applied
from gnnrun.inference.new_data.reader import Warn
from gnnrun.inference.reopening import apply_run
from gnnrun.inference.saved_model import SavedRun
from gnnrun.inference.threshold import OPTION, Threshold
from gnnrun.probes.explanation.explain import Explanation, explain
from gnnrun.probes.explanation.left_out import kinds_left_out
from gnnrun.probes.explanation.masks import KINDS, Kind
from gnnrun.reports.plots.graphs import draw_explanation
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder, slug
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.predictor import Explains
from gnnrun.tracking.mirror import Tracker


class Explained(NamedTuple):
    explanation: Explanation
    sentence: str
    """The explanation in words, after any threshold. It is empty unless the task has words for it."""
    left_out: dict[Kind, str]
    """The kinds that have no mask, each with the reason."""
    folder: Path


def explain_saved(
    run: RunFolder, item: str, changes: dict[str, Any], top: int, steps: int, trust: bool, warn: Warn
) -> Explained:
    """`item` is an id from the table of predictions. `changes` may name new data, as for `gnnrun predict`."""
    saved = SavedRun(run, trust)
    changes = dict(changes)
    deciding = Threshold(saved.preprocessing.fitted, changes.pop(OPTION, None)).objective
    applied = apply_run(saved, changes, warn)
    predictor = applied.predictor if deciding is None else replace(applied.predictor, objective=deciding)
    if not isinstance(predictor, Explains):
        raise InputError(
            "This run makes no prediction to explain by masks. Train on labels, with init_from=RUN if you like, or on "
            "ratings with task=rating."
        )
    target = predictor.explanation_target(applied.model, applied.data, item)

    example = applied.model.head.prepare(predictor.example(applied.data))
    left_out = kinds_left_out(target, applied.model, example)
    kinds = tuple(kind for kind in KINDS if kind not in left_out)
    if not kinds:
        reasons = [f"No {kind}: {reason}" for kind, reason in left_out.items()]
        raise InputError(f"No mask can explain the prediction for {item}.", *reasons)
    explanation = explain(target, top, steps, kinds)

    name = _folder_name(item, applied)
    folder = run.path / "explanations" / name
    _save_masks(explanation, folder)
    has_nodes_to_draw = bool(target.focus) or kinds != ("features",)
    if has_nodes_to_draw:
        _draw(explanation, target, item, folder)
    Tracker(run.output_dir, warn).add(run, _metrics(explanation, name))
    sentence = _sentence(explanation, target, top)
    if deciding is not None:
        sentence = f"{deciding.rule()} {sentence}".strip()
    return Explained(explanation, sentence, left_out, folder)


def _folder_name(item: str, applied: Applied) -> str:
    """The id itself, unless it is unfit for a folder or names an item of other data. A hash then keeps names apart."""
    if slug(item) == item and not applied.is_new_data:
        return item
    identity = repr((item, applied.record.fingerprint))
    digest = hashlib.sha256(identity.encode()).hexdigest()[:6]
    return f"{slug(item)}-{digest}".lstrip("-")


def _save_masks(explanation: Explanation, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for kind, table in explanation.tables.items():
        for_showing = table.filter(regex="index|both_ways").columns
        write_csv(folder / f"{kind}.csv", table.drop(columns=for_showing))


def _draw(explanation: Explanation, target: ExplanationTarget, item: str, folder: Path) -> None:
    title = f"{item}: {explanation.outcome.text}"
    tables = {str(kind): table for kind, table in explanation.tables.items()}
    draw_explanation(folder / "subgraph.png", title, tables, target.node_names, list(target.focus))


def _metrics(explanation: Explanation, name: str) -> dict[str, float]:
    metrics = {f"explain/{name}/value": explanation.value}
    for kind, fidelity in explanation.fidelity.items():
        metrics[f"explain/{name}/only_top_{kind}"] = fidelity.only_top
        metrics[f"explain/{name}/without_top_{kind}"] = fidelity.without_top
    return metrics


def _sentence(explanation: Explanation, target: ExplanationTarget, top: int) -> str:
    ranked_nodes = explanation.tables["nodes"]["index"].tolist()
    if target.sentence is None or not ranked_nodes:
        return ""
    return target.sentence(explanation.outcome.text, ranked_nodes, top)
