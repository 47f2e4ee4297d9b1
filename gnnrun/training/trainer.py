"""The options of training, and the optimiser and schedule that they describe."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import nn

from gnnrun.options import Count, Natural, NonNegative, Positive
from gnnrun.tasks.task import Sampling
from gnnrun.training.adam import Adam


@dataclass(kw_only=True)
class Trainer:
    epochs: Natural = 200
    lr: Positive = 0.01
    weight_decay: NonNegative = 0.0
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    schedule: Literal["constant", "cosine", "step"] = "constant"
    patience: Count | None = None
    monitor: Literal["score", "loss"] = "score"
    clip: Positive | None = None
    precision: Literal["full", "mixed"] = "full"
    threads: Count | None = None

    @property
    def sampling(self) -> Sampling | None:
        return None

    def unused_options(self) -> dict[str, str]:
        if self.epochs:
            return {}
        own = (f"trainer.{name}" for name in ("optimizer", "schedule", "patience", "monitor", "clip", "precision"))
        return dict.fromkeys(("lr", "weight_decay", "dropout", "drop_edge", *own), "epochs=0 trains nothing")

    def make_optimizer(self, model: nn.Module, own_decay: dict[nn.Parameter, float]) -> "Adam | torch.optim.SGD":
        by_decay: dict[float, list[nn.Parameter]] = {}
        for parameter in model.parameters():
            if parameter.requires_grad:
                by_decay.setdefault(own_decay.get(parameter, self.weight_decay), []).append(parameter)
        groups: list[dict[str, Any]] = [{"params": group, "weight_decay": decay} for decay, group in by_decay.items()]
        if self.optimizer == "sgd":
            return torch.optim.SGD(groups, lr=self.lr, momentum=0.9)
        return Adam(groups, self.lr, decoupled=self.optimizer == "adamw")

    def rate(self, epochs_done: int) -> float:
        """`step` halves the rate after each quarter of the epochs."""
        progress = epochs_done / self.epochs
        factors = {"constant": 1, "cosine": (1 + math.cos(math.pi * progress)) / 2, "step": 0.5 ** int(4 * progress)}
        return self.lr * factors[self.schedule]


@dataclass(kw_only=True)
class SampledTrainer(Trainer):
    fanout: Count = 10
    batch_size: Count = 1024

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.fanout, self.batch_size)
