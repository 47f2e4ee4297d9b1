"""What all training shares: the steps of an epoch, and the state that lets it go on after a stop."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.models.encoder import Encoder
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import Task
from gnnrun.training.devices import random_state, restore_random_state
from gnnrun.training.modes import ModeSwitch
from gnnrun.training.trainer import Trainer


def trainable(encoder: Encoder, task: Task) -> nn.Module:
    """The encoder, the task's head, and whatever else its loss learns, as one module."""
    return nn.ModuleDict({"encoder": encoder, "task": task})


class Fit:
    """Between epochs, `state_dict` holds all that is needed to go on with the same result. A subclass has the loop."""

    def __init__(self, trainer: Trainer, task: Task, encoder: Encoder) -> None:
        self.trainer = trainer
        self.task = task
        self.encoder = encoder
        self.modules = trainable(encoder, task)
        self.optimizer = trainer.make_optimizer(self.modules, encoder.own_weight_decay(), task.num_training_items)
        self.is_frozen = not all(parameter.requires_grad for parameter in encoder.parameters())

        self._task_mode = ModeSwitch(task)
        self._encoder_mode = ModeSwitch(encoder)

        self.history: list[Metrics] = []
        self.seconds = 0.0
        self._weights = self.modules.state_dict()  # Views of the live tensors.
        torch.manual_seed(task.inputs.seed + 2**32)  # Another stream than the one that drew the weights.

    def state_dict(self) -> dict[str, Any]:
        return {
            "weights": self._weights,
            "optimizer": self.optimizer.state_dict(),
            "random": random_state(self.task.inputs.device),
            "history": {key: [float(row[key]) for row in self.history] for key in self.history[0]},
            "seconds": self.seconds,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.modules.load_state_dict(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        restore_random_state(state["random"], self.task.inputs.device)
        columns = state["history"] | {"epoch": [int(epoch) for epoch in state["history"]["epoch"]]}
        self.history = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        self.seconds = state["seconds"]

    def _train_once(self) -> float:
        for group in self.optimizer.param_groups:
            group["lr"] = self.trainer.rate(len(self.history))
        self._set_modes(training=True)
        # The global generator is the one that checkpoints save.
        losses = [self._step(batch) for batch in self.task.batches(torch.default_generator)]
        return torch.stack(losses).mean().item()  # The only wait for the device in an epoch's steps.

    def _set_modes(self, training: bool) -> None:
        self._task_mode.train(training)
        self._encoder_mode.train(training and not self.is_frozen)

    def _step(self, batch: Any) -> Tensor:
        loss = self._loss(batch).float()
        penalty = self.encoder.penalty()
        self.optimizer.zero_grad()
        (loss if penalty is None else loss + penalty).backward()
        if self.trainer.clip is not None:
            nn.utils.clip_grad_norm_(self.modules.parameters(), self.trainer.clip)
        self.optimizer.step()
        return loss.detach()

    def _loss(self, batch: Any) -> Tensor:
        if self.trainer.precision == "full":
            return self.task.loss(self.encoder, batch)
        with torch.autocast(self.task.inputs.device.type, torch.bfloat16):
            return self.task.loss(self.encoder, batch)
