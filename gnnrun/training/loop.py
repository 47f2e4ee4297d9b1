"""The one training loop."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.errors import TrainingError
from gnnrun.models.encoder import Encoder
from gnnrun.tasks.objectives.metrics import LOWER_IS_BETTER, Metrics
from gnnrun.tasks.task import Task, Validation
from gnnrun.training.devices import random_state, restore_random_state
from gnnrun.training.trainer import Trainer


def trainable(encoder: Encoder, task: Task) -> nn.Module:
    """The encoder, the task's head, and whatever else its loss learns, as one module."""
    return nn.ModuleDict({"encoder": encoder, "task": task})


class Training:
    """A run's progress. Between epochs, `state_dict` holds all that is needed to go on with the same result."""

    def __init__(self, trainer: Trainer, task: Task, encoder: Encoder) -> None:
        self.trainer = trainer
        self.task = task
        self.encoder = encoder
        self.modules = trainable(encoder, task)
        self.optimizer = trainer.make_optimizer(self.modules, encoder.own_weight_decay())
        self.is_frozen = not all(parameter.requires_grad for parameter in encoder.parameters())

        self.history: list[Metrics] = []
        self.best_epoch = 0
        self.seconds = 0.0
        self._weights = self.modules.state_dict()  # Views of the live tensors.
        self.best_weights = {name: weights.clone() for name, weights in self._weights.items()}
        torch.manual_seed(task.inputs.seed + 2**32)  # Another stream than the one that drew the weights.

    def epochs(self, measure: Callable[[Validation], Metrics]) -> Iterator[Metrics]:
        """Trains, yielding each epoch's row of the history. At the end the model has its best weights."""
        while len(self.history) < self.trainer.epochs and not self._is_out_of_patience():
            started = time.perf_counter()
            row = {"epoch": len(self.history) + 1, "train/loss": self._train_once()}
            row = self._validated(row, measure)
            self.history.append(row)
            self._keep_if_best(row)
            self.seconds += time.perf_counter() - started
            yield row
        self.modules.load_state_dict(self.best_weights)
        self.modules.eval()

    def parameter_names(self) -> list[list[str]]:
        """Those in each of the optimiser's groups."""
        names = {parameter: name for name, parameter in self.modules.named_parameters()}
        return [[names[parameter] for parameter in group["params"]] for group in self.optimizer.param_groups]

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self._weights,
            "best_weights": self.best_weights,
            "optimizer": self.optimizer.state_dict(),
            "random": random_state(self.task.inputs.device),
            "history": {key: [float(row[key]) for row in self.history] for key in self.history[0]},
            "best_epoch": self.best_epoch,
            "seconds": self.seconds,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.modules.load_state_dict(state["weights"])
        for name, weights in state["best_weights"].items():
            self.best_weights[name].copy_(weights)
        self.optimizer.load_state_dict(state["optimizer"])
        restore_random_state(state["random"], self.task.inputs.device)
        columns = state["history"] | {"epoch": [int(epoch) for epoch in state["history"]["epoch"]]}
        self.history = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        self.best_epoch = state["best_epoch"]
        self.seconds = state["seconds"]

    def _train_once(self) -> float:
        for group in self.optimizer.param_groups:
            group["lr"] = self.trainer.rate(len(self.history))
        self.task.train()
        self.encoder.train(not self.is_frozen)
        # The global generator is the one that checkpoints save.
        losses = [self._step(batch) for batch in self.task.batches(torch.default_generator)]
        return torch.stack(losses).mean().item()  # The only wait for the device in an epoch's steps.

    def _step(self, batch: Any) -> Tensor:
        with self._precision():
            loss = self.task.loss(self.encoder, batch).float()
        penalty = self.encoder.penalty()
        self.optimizer.zero_grad()
        (loss if penalty is None else loss + penalty).backward()
        if self.trainer.clip is not None:
            nn.utils.clip_grad_norm_(self.modules.parameters(), self.trainer.clip)
        self.optimizer.step()
        return loss.detach()

    def _precision(self) -> contextlib.AbstractContextManager[Any]:
        if self.trainer.precision == "mixed":
            return torch.autocast(self.task.inputs.device.type, torch.bfloat16)
        return contextlib.nullcontext()

    @torch.no_grad()
    def _validated(self, row: Metrics, measure: Callable[[Validation], Metrics]) -> Metrics:
        self.modules.eval()
        validation = self.task.validate(self.encoder)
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
        if math.isnan(score):
            score = 0.0
        return -score if name in LOWER_IS_BETTER else score, -row["val/loss"]

    def _is_out_of_patience(self) -> bool:
        patience = self.trainer.patience
        return patience is not None and len(self.history) - self.best_epoch >= patience
