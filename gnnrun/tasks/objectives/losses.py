"""The choices of `task.loss`, for targets that are numbers."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.tasks.objectives.metrics import kind_of

NumberLoss = Literal["mse", "l1", "huber"]
Loss = Literal["auto", NumberLoss]


def loss_for(asked: Loss, score: str) -> NumberLoss:
    """`auto` trains on the error that is the score: the squared one for `rmse`, and otherwise the absolute one."""
    if asked != "auto":
        return asked
    return "mse" if kind_of(score) == "rmse" else "l1"


def costs(loss: NumberLoss, errors: Tensor) -> Tensor:
    """What each error adds to the loss. Huber's is half the square up to an error of 1, and then grows as `l1` does."""
    match loss:
        case "mse":
            return errors.square()
        case "l1":
            return errors.abs()
        case "huber":
            return F.huber_loss(errors, torch.zeros_like(errors), reduction="none")
