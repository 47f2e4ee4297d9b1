"""The options of training, and the optimiser and schedule that they describe. The loop that uses them is `loop.py`."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import nn

from gnnrun.options import Count, Natural, Positive, Processes, WeightDecay
from gnnrun.processes.places import place_from_outside
from gnnrun.tasks.inputs import Sampling
from gnnrun.training.adam import Adam, ParameterGroup

SGD_MOMENTUM = 0.9
DECAY_TIMES_ITEMS = 12
HIGHEST_AUTO_DECAY = 0.01
"""Both are for `weight_decay=auto`, and were chosen on the validation parts of the data sets in docs/models.md."""
ONLY_FOR_TRAINING = (
    "lr",
    "weight_decay",
    "dropout",
    "model.input_dropout",
    "model.dropout_at",
    "drop_edge",
    "refit",
    "trainer.optimizer",
    "trainer.schedule",
    "trainer.warmup",
    "trainer.patience",
    "trainer.monitor",
    "trainer.clip",
    "trainer.precision",
)


@dataclass(kw_only=True)
class Trainer:
    """`trainer=full`: every step passes messages over whole graphs."""

    epochs: Natural = 200
    lr: Positive = 0.01
    weight_decay: WeightDecay = 0.0
    optimizer: Literal["adam", "adamw", "sgd"] = "adam"
    schedule: Literal["constant", "cosine", "step"] = "constant"
    """`cosine` lowers the learning rate smoothly to zero, and `step` halves it after each quarter of the epochs."""
    warmup: Natural = 0
    """Over this many epochs the learning rate rises in equal steps to `lr`. The schedule has the epochs after them."""
    patience: Count | None = None
    """Training stops after this many epochs without a new best."""
    monitor: Literal["score", "loss"] = "score"
    """Which figure of the validation part decides the best epoch."""
    clip: Positive | None = None
    """The largest norm that all gradients together may have."""
    precision: Literal["full", "mixed"] = "full"
    """`mixed` runs the forward pass of training in bfloat16, where torch finds that safe."""
    threads: Count | None = None
    """Without it, the size of the graph decides."""
    processes: Processes | None = None
    """How many share each batch. Without it, there is one."""

    @property
    def sampling(self) -> Sampling | None:
        """How to sample neighbourhoods, or None for not at all."""
        return None

    @property
    def num_processes(self) -> int:
        return self.processes or 1

    @property
    def num_processes_here(self) -> int:
        """How many of them share what this one finds. torchrun and Slurm have given each its own part already."""
        return self.num_processes if place_from_outside() is None else 1

    def notes(self) -> list[str]:
        if 0 < self.epochs < self.warmup:
            return [f"Training ends within trainer.warmup={self.warmup}, so the learning rate never reaches lr."]
        return []

    def unused_options(self) -> dict[str, str]:
        """The options that have no effect, each with the reason."""
        if self.epochs == 0:
            return dict.fromkeys(ONLY_FOR_TRAINING, "epochs=0 trains nothing")
        if self.warmup and self.epochs <= self.warmup + 1:
            return {"trainer.schedule": "the warm-up leaves it no epochs in which to lower the rate"}
        return {}

    def idle_values(self) -> dict[str, str]:
        """The options whose present value does nothing. Another would, so a search must not take them for unused."""
        if self.warmup == 1 and self.schedule == "constant":
            return {"trainer.warmup": "a warm-up of one epoch starts at lr, and the schedule is constant"}
        return {}

    def decay_for(self, num_items: int) -> float:
        """With `auto`, the same prior on the weights counts for less, the more training items there are."""
        if self.weight_decay == "auto":
            return min(HIGHEST_AUTO_DECAY, DECAY_TIMES_ITEMS / num_items)
        return self.weight_decay

    def make_optimizer(
        self, model: nn.Module, own_decay: dict[nn.Parameter, float], num_items: int
    ) -> Adam | torch.optim.SGD:
        """An optimiser of the parameters that are not frozen. Those in `own_decay` do not take `weight_decay`."""
        by_decay: dict[float, list[nn.Parameter]] = {}
        for parameter in model.parameters():
            if parameter.requires_grad:
                decay = own_decay.get(parameter, self.decay_for(num_items))
                by_decay.setdefault(decay, []).append(parameter)
        groups: list[ParameterGroup] = [{"params": params, "weight_decay": decay} for decay, params in by_decay.items()]
        if self.optimizer == "sgd":
            return torch.optim.SGD(groups, lr=self.lr, momentum=SGD_MOMENTUM)
        return Adam(groups, self.lr, decoupled=self.optimizer == "adamw")

    def rate(self, epochs_done: int) -> float:
        """The learning rate of the next epoch."""
        if epochs_done < self.warmup:
            return self.lr * (epochs_done + 1) / self.warmup
        progress = (epochs_done - self.warmup) / (self.epochs - self.warmup)
        match self.schedule:
            case "constant":
                return self.lr
            case "cosine":
                return self.lr * (1 + math.cos(math.pi * progress)) / 2
            case "step":
                quarters_done = int(4 * progress)
                return self.lr * 0.5**quarters_done


@dataclass(kw_only=True)
class SampledTrainer(Trainer):
    """`trainer=sampled`: every step sees `batch_size` items, and up to `fanout` neighbours of each node at each hop."""

    fanout: Count = 10
    batch_size: Count | Literal["auto"] = 1024

    @property
    def sampling(self) -> Sampling:
        return Sampling(self.fanout, self.batch_size)
