"""What is measured in every run: MAD by layer and, on one network, the depth probe and the diagnosis."""

from dataclasses import replace
from typing import NamedTuple

import torch

from gnnrun.probes.depth.advice import Settings
from gnnrun.probes.depth.diagnosis import Fit, diagnose
from gnnrun.probes.depth.layers import Depth, Layer, measure_layers
from gnnrun.probes.mad import mad
from gnnrun.runs.experiment import Experiment
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Diagnosis
from gnnrun.system.phases import phase
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import KnowsHomophily, KnowsSkill
from gnnrun.training.loop import Training


class Measured(NamedTuple):
    metrics: Metrics
    diagnosis: Diagnosis | None


@phase("measuring the untrained model")
def measure_untrained(experiment: Experiment) -> list[Layer] | None:
    """The first half of the depth probe, or None if the task is not on one network."""
    if not experiment.task.capabilities.on_one_network:
        return None
    return measure_layers(experiment.task, experiment.encoder, "untrained")


@phase("measuring over-smoothing")
def measure_trained(
    experiment: Experiment, untrained: list[Layer] | None, training: Training, scores: Metrics, run: RunFolder
) -> Measured:
    """For a model that has its best weights, and got `scores` with them. It writes depth.csv."""
    if untrained is None:
        return Measured(_mad_within_graphs(experiment), diagnosis=None)
    depth = Depth(untrained, measure_layers(experiment.task, experiment.encoder, "trained"))
    write_csv(run.path / "depth.csv", depth.table())

    last = depth.trained[-1].embeddings
    metrics = _mad_metrics([layer.embeddings.mad for layer in depth.trained], last.mad_standard_error)
    metrics["zero_rows"] = last.zero_rows
    return Measured(metrics, _diagnosis(experiment, depth, training, scores))


@torch.no_grad()
def _mad_within_graphs(experiment: Experiment) -> Metrics:
    graph = experiment.task.graph
    return _mad_metrics([mad(z, graph.batch).value for z in experiment.encoder(graph).layers])


def _mad_metrics(by_layer: list[float], standard_error: float = 0.0) -> Metrics:
    metrics = {"mad": by_layer[-1]}
    if standard_error:
        metrics["mad_standard_error"] = standard_error
    for number, value in enumerate(by_layer, start=1):
        metrics[f"mad_by_layer/{number}"] = value
    return metrics


def _diagnosis(experiment: Experiment, depth: Depth, training: Training, scores: Metrics) -> Diagnosis | None:
    task = experiment.task
    if not isinstance(task, KnowsSkill):
        return None
    metric = task.scoring.shown[0]
    history = training.history
    train = scores[f"train/{metric}"]
    val = scores[f"val/{metric}"]
    all_train = [train, *(epoch[f"train/{metric}"] for epoch in history)]
    peak = min(all_train) if task.scoring.lower_is_better else max(all_train)
    fit = Fit(
        metric=metric,
        train=train,
        val=val,
        peak=peak,
        train_skill=task.skill("train", train),
        val_skill=task.skill("val", val),
        peak_skill=task.skill("train", peak),
        epochs=len(history),
        best_epoch=training.best_epoch,
        final_mad=history[-1]["mad"] if history else 0.0,
        stopped_early=len(history) < experiment.trainer.epochs,
    )
    settings = _settings(experiment)
    finding = diagnose(depth, fit, settings)
    if finding.verdict == "unclear" and metric == "average_precision":
        by_roc_auc = diagnose(depth, _by_roc_auc(fit, scores), settings)
        if by_roc_auc.verdict == "healthy":
            finding = by_roc_auc
    return Diagnosis(verdict=finding.verdict, evidence=finding.evidence, advice=finding.advice)


def _by_roc_auc(fit: Fit, scores: Metrics) -> Fit:
    """On a rare class, even a good model's average precision can be far from 1."""
    train = scores.get("train/roc_auc", 0.5)
    val = scores.get("val/roc_auc", 0.5)
    train_skill = 2 * train - 1
    at_best_epoch = replace(fit, metric="roc_auc", train=train, val=val, train_skill=train_skill, val_skill=2 * val - 1)
    return replace(at_best_epoch, peak=train, peak_skill=train_skill)


def _settings(experiment: Experiment) -> Settings:
    config = experiment.config
    of_model = experiment.model_options
    task = experiment.task
    return Settings(
        homophily=task.known_homophily() if isinstance(task, KnowsHomophily) else None,
        reads_edges=experiment.encoder.capabilities.reads_edges,
        self_loops=of_model.get("self_loops"),
        lr=config.lr,
        weight_decay=experiment.trainer.decay_for(task.num_training_items),
        epochs=config.epochs,
        layers=of_model.get("layers"),
        normalization=of_model.get("normalization"),
        skip=of_model.get("skip"),
        feature_norm=of_model.get("feature_norm"),
        dropout=None if "dropout" in experiment.unused_options() else of_model.get("dropout"),
    )
