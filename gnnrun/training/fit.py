"""What all training shares: the steps of an epoch, and the state that lets it go on after a stop."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.records import PARTS
from gnnrun.models.encoder import Encoder
from gnnrun.processes.team import ALONE, Team
from gnnrun.system.phases import phase
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import Task, Validation
from gnnrun.training.devices import random_state, restore_random_state
from gnnrun.training.modes import ModeSwitch
from gnnrun.training.shared_steps import SharedSteps
from gnnrun.training.trainer import Trainer


def trainable(encoder: Encoder, task: Task) -> nn.Module:
    """The encoder, the task's head, and whatever else its loss learns, as one module."""
    return nn.ModuleDict({"encoder": encoder, "task": task})


class Fit:
    """Between epochs, `state_dict` holds all that is needed to go on with the same result. A subclass has the loop.

    In a team only the leader has that loop. The others have a plain `Fit`, whose public methods it has them call.
    """

    def __init__(self, trainer: Trainer, task: Task, encoder: Encoder, team: Team = ALONE) -> None:
        self.team = team
        self.trainer = trainer
        self.task = task
        self.encoder = encoder
        self.modules = trainable(encoder, task)
        self.optimizer = trainer.make_optimizer(self.modules, encoder.own_weight_decay(), task.num_training_items)
        self.is_frozen = not all(parameter.requires_grad for parameter in encoder.parameters())

        self._task_mode = ModeSwitch(task)
        self._encoder_mode = ModeSwitch(encoder)

        self._shared_steps: SharedSteps | None = None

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

    def scores(self, parts: Iterable[str] = PARTS) -> Metrics:
        """Once training is over: fits what needs the trained model, and scores it."""
        self._hand_state_to_team()
        return self.team.all_call(self.evaluate, tuple(parts))

    def take_over(self, weights: dict[str, Tensor], optimizer: dict[str, Any]) -> None:
        """For the others in a team, from their leader."""
        if self.team.rank:
            self.modules.load_state_dict(weights)
            self.optimizer.load_state_dict(optimizer)
        if self._shared_steps is None:
            self._shared_steps = SharedSteps(self.modules, self._costs, self.task, self.team)

    def train_epoch(self, rate: float, leaders_generator: Tensor | None) -> float:
        """The mean loss of its steps. A team needs the state of its leader's generator."""
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self._set_modes(training=True)
        if self._shared_steps is None or leaders_generator is None:
            batches = self.task.batches(torch.default_generator)  # That is the one that checkpoints save.
        else:
            batches = self._shared_steps.batches(leaders_generator)
        with phase(f"epoch {len(self.history) + 1}") as epoch:
            losses = [self._step(batch) for batch in epoch.counting(batches)]
            return self.team.summed(torch.stack(losses).mean()).item()  # The only wait for a loss in an epoch's steps.

    @torch.no_grad()
    def validate(self) -> Validation:
        self._set_modes(training=False)
        with phase("validating"), self.task.shared_by(self.team):
            return self.task.validate(self.encoder)

    @torch.no_grad()
    def evaluate(self, parts: tuple[str, ...]) -> Metrics:
        self.modules.eval()
        with self.task.shared_by(self.team):
            self.task.after_training(self.encoder)
            return self.task.evaluate(self.encoder, parts)

    def _hand_state_to_team(self) -> None:
        if self.team.size > 1:
            self.team.all_call(self.take_over, *_on_the_cpu((dict(self._weights), self.optimizer.state_dict())))

    def _train_once(self) -> float:
        generator = torch.get_rng_state() if self.team.size > 1 else None
        return self.team.all_call(self.train_epoch, self.trainer.rate(len(self.history)), generator)

    def _set_modes(self, training: bool) -> None:
        self._task_mode.train(training)
        self._encoder_mode.train(training and not self.is_frozen)

    def _step(self, batch: Any) -> Tensor:
        self.optimizer.zero_grad()
        if self._shared_steps is None:
            loss, penalised = self._costs(batch)
            penalised.backward()
        else:
            loss = self._shared_steps.backward(batch)
        if self.trainer.clip is not None:
            nn.utils.clip_grad_norm_(self.modules.parameters(), self.trainer.clip)
        self.optimizer.step()
        return loss.detach()

    def _costs(self, batch: Any) -> tuple[Tensor, Tensor]:
        loss = self._loss(batch).float()
        penalty = self.encoder.penalty()
        return loss, loss if penalty is None else loss + penalty

    def _loss(self, batch: Any) -> Tensor:
        if self.trainer.precision == "full":
            return self.task.loss(self.encoder, batch)
        with torch.autocast(self.task.inputs.device.type, torch.bfloat16):
            return self.task.loss(self.encoder, batch)


def _on_the_cpu(value: Any) -> Any:
    """For tensors in plain containers. On a GPU they would arrive on the leader's, and not on each process's own."""
    if isinstance(value, dict):
        return {key: _on_the_cpu(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_on_the_cpu(entry) for entry in value]
    return value.cpu() if isinstance(value, Tensor) else value
