"""The training loop, which validates after each epoch and keeps the best."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor

from gnnrun.errors import TrainingError
from gnnrun.models.encoder import Encoder
from gnnrun.models.shortcuts import has_only_known_classes, takes_shortcuts, trains_as_it_evaluates
from gnnrun.processes.team import ALONE, Team
from gnnrun.tasks.objectives.metrics import Metrics, lower_is_better
from gnnrun.tasks.task import Task, Validation
from gnnrun.training.fit import Fit
from gnnrun.training.shared_pass import SharedPass
from gnnrun.training.trainer import Trainer


class Training(Fit):
    def __init__(self, trainer: Trainer, task: Task, encoder: Encoder, team: Team = ALONE) -> None:
        super().__init__(trainer, task, encoder, team)
        self.best_epoch = 0
        self.best_weights = {name: weights.clone() for name, weights in self._weights.items()}
        self._shared_pass = SharedPass(encoder) if self._can_share_pass() else None

    @property
    def is_over(self) -> bool:
        return len(self.history) >= self.trainer.epochs or self._is_out_of_patience()

    def epochs(self, measure: Callable[[Validation], Metrics]) -> Iterator[Metrics]:
        """Trains, yielding each epoch's row of the history. At the end the model has its best weights."""
        self._hand_state_to_team()
        while not self.is_over:
            started = time.perf_counter()
            row = {"epoch": len(self.history) + 1, "train/loss": self._train_once()}
            row = self._validated(row, measure)
            self.history.append(row)
            self._keep_if_best(row)
            self.seconds += time.perf_counter() - started
            yield row
        self._shared_pass = None  # It holds a pass that no step will use.
        self.modules.load_state_dict(self.best_weights)
        self.modules.eval()

    def parameter_names(self) -> list[list[str]]:
        """Those in each of the optimiser's groups."""
        names = {parameter: name for name, parameter in self.modules.named_parameters()}
        return [[names[parameter] for parameter in group["params"]] for group in self.optimizer.param_groups]

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"best_weights": self.best_weights, "best_epoch": self.best_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        for name, weights in state["best_weights"].items():
            self.best_weights[name].copy_(weights)
        self.best_epoch = state["best_epoch"]

    def _can_share_pass(self) -> bool:
        if self.trainer.precision == "mixed" or self.team.size > 1:  # Validation is then another computation.
            return False
        if not takes_shortcuts(self.encoder) or not has_only_known_classes(self.task):
            return False
        return self.is_frozen or trains_as_it_evaluates(self.encoder)

    def _loss(self, batch: Any) -> Tensor:
        with contextlib.nullcontext() if self._shared_pass is None else self._shared_pass.step():
            return super()._loss(batch)

    @torch.no_grad()
    def _validated(self, row: Metrics, measure: Callable[[Validation], Metrics]) -> Metrics:
        with contextlib.nullcontext() if self._shared_pass is None else self._shared_pass.validation():
            validation = self.team.all_call(self.validate)
        row = row | validation.metrics
        for key in ("train/loss", "val/loss"):
            if not math.isfinite(row[key]):
                raise TrainingError(
                    f"{key} is {row[key]} at epoch {row['epoch']}. Try a lower lr, trainer.clip=1, or a normalisation."
                )
        return row | measure(validation)

    def _keep_if_best(self, row: Metrics) -> None:
        if self.best_epoch and self._merit(row) <= self._merit(self.history[self.best_epoch - 1]):
            return
        self.best_epoch = len(self.history)
        for name, weights in self._weights.items():
            self.best_weights[name].copy_(weights)

    def _merit(self, row: Metrics) -> tuple[float, float]:
        """Higher is better. The loss breaks ties in the score, and stands in where the score is undefined."""
        name = self.task.scoring.score if self.trainer.monitor == "score" else "loss"
        score = row[f"val/{name}"]
        merit = -score if lower_is_better(name) else score
        return -math.inf if math.isnan(merit) else merit, -row["val/loss"]

    def _is_out_of_patience(self) -> bool:
        """The epochs of the warm-up do not count, since its low rates may change little."""
        patience = self.trainer.patience
        waiting_since = max(self.best_epoch, self.trainer.warmup)
        return patience is not None and len(self.history) - waiting_since >= patience
