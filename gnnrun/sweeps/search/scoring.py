"""Training one trial's model. It is scored on the validation part, and the test part is never touched."""

import math
from collections.abc import Callable
from typing import NamedTuple

import optuna

from gnnrun.errors import TrainingError
from gnnrun.processes.team import Team
from gnnrun.runs.experiment import Experiment
from gnnrun.system.interrupts import raise_if_interrupted
from gnnrun.tasks.objectives.metrics import lower_is_better
from gnnrun.training.loop import Training

CHECKS_PER_TRIAL = 20
"""How often in its epochs a trial is compared with the earlier ones, and may be pruned."""


class TrialScore(NamedTuple):
    metric: str
    value: float

    @property
    def merit(self) -> float:
        """The value, turned so that higher is better."""
        return -self.value if lower_is_better(self.metric) else self.value


def train_and_score(
    experiment: Experiment, team: Team, trial: optuna.Trial, on_epoch: Callable[[dict[str, float]], None]
) -> TrialScore:
    """Notes the score on the trial. Raises `optuna.TrialPruned` if the trial falls behind."""
    task = experiment.task
    # A task without labels picks epochs by its loss, which cannot compare settings. Its score comes only at the end.
    is_scored_each_epoch = task.scoring.score != "loss"
    metric = task.scoring.score if is_scored_each_epoch else task.scoring.shown[0]

    experiment.use_threads()
    training = Training(experiment.trainer, task, experiment.encoder, team)
    last_check = 0
    for row in training.epochs(lambda validation: {}):
        raise_if_interrupted()
        on_epoch(row)
        check = CHECKS_PER_TRIAL * int(row["epoch"]) // experiment.config.epochs
        if is_scored_each_epoch and check > last_check:
            best_row = training.history[training.best_epoch - 1]
            _prune_if_behind(trial, TrialScore(metric, best_row[f"val/{metric}"]), check)
            last_check = check
    score = _final_score(training, metric)
    _note(trial, score)
    return score


def _prune_if_behind(trial: optuna.Trial, best_so_far: TrialScore, check: int) -> None:
    trial.report(best_so_far.merit, check)
    if trial.should_prune():
        _note(trial, best_so_far)
        raise optuna.TrialPruned


def _note(trial: optuna.Trial, score: TrialScore) -> None:
    trial.set_user_attr("metric", f"val {score.metric}")
    trial.set_user_attr("score", score.value)


def _final_score(training: Training, metric: str) -> TrialScore:
    value = training.scores(["val"])[f"val/{metric}"]
    if not math.isfinite(value):
        raise TrainingError(f"val/{metric} is undefined")
    return TrialScore(metric, value)
