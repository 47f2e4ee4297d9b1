"""The probes that are part of a run."""

import pandas as pd
import torch

from gnnrun.probes.depth import DepthProbe
from gnnrun.probes.diagnosis import Diagnosis, Fit, diagnose
from gnnrun.probes.mad import mad
from gnnrun.runs.experiment import Experiment
from gnnrun.store.files import write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import KnowsSkill


class Measurements:
    """Make one while the model is untrained, and call `finish` when it has its best weights."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.probe = DepthProbe(experiment.task) if experiment.task.capabilities.on_one_network else None
        self.untrained = self.probe.measure(experiment.encoder, "untrained") if self.probe else None

    def finish(self, run: RunFolder, metrics: Metrics, history: list[Metrics]) -> tuple[Metrics, Diagnosis | None]:
        """More metrics, and the diagnosis if there is one."""
        task, encoder = self.experiment.task, self.experiment.encoder
        if self.probe is None:
            with torch.no_grad():
                by_layer = [mad(rows, task.graph.batch).value for rows in encoder(task.graph).layers]
            return _mad_metrics(by_layer, 0), None
        trained = self.probe.measure(encoder, "trained")
        depth = pd.concat([self.untrained, trained], ignore_index=True)
        write_csv(run.path / "depth.csv", depth)
        last = trained.iloc[-1]
        measured = _mad_metrics(trained["mad"].tolist(), last["mad_standard_error"]) | {"zero_rows": last["zero_rows"]}
        return measured, self._diagnose(depth, metrics, history)

    def _diagnose(self, depth: pd.DataFrame, metrics: Metrics, history: list[Metrics]) -> Diagnosis | None:
        task, config = self.experiment.task, self.experiment.config
        name = task.scoring.shown[0]
        if not isinstance(task, KnowsSkill):
            return None
        train, val = metrics[f"train/{name}"], metrics[f"val/{name}"]
        train_skill, val_skill = task.skill("train", train), task.skill("val", val)
        scores = [train, *(row[f"train/{name}"] for row in history)]
        peak_skill, peak = max((task.skill("train", score) or 0.0, score) for score in (min(scores), max(scores)))
        fit = Fit(
            name,
            train,
            val,
            peak,
            train_skill,
            val_skill,
            peak_skill,
            len(history),
            int(metrics["best_epoch"]),
            history[-1]["mad"] if history else 0,
        )
        options = self.experiment.model_options | {
            "lr": config.lr,
            "weight_decay": config.weight_decay,
            "epochs": config.epochs,
        }
        return diagnose(depth, fit, options)


def _mad_metrics(by_layer: list[float], standard_error: float) -> Metrics:
    metrics = {"mad": by_layer[-1]} | ({"mad_standard_error": standard_error} if standard_error else {})
    return metrics | {f"mad_by_layer/{layer}": value for layer, value in enumerate(by_layer, 1)}
