"""Adam, straight on torch's fused kernel. `torch.optim` gives the same numbers, but imports the compiler: that is over
a second and 70 MB in every process."""

from typing import Any

import torch
from torch import Tensor


class Adam:
    """With `decoupled` weight decay it is AdamW. Each group has `params` and `weight_decay`."""

    def __init__(self, groups: list[dict[str, Any]], lr: float, decoupled: bool = False) -> None:
        self.param_groups: list[dict[str, Any]] = [group | {"lr": lr} for group in groups]
        self.kernel = torch._fused_adamw_ if decoupled else torch._fused_adam_
        self.state: dict[Tensor, list[Tensor]] = {
            weights: [torch.zeros_like(weights), torch.zeros_like(weights), torch.zeros((), device=weights.device)]
            for group in groups
            for weights in group["params"]
        }

    def zero_grad(self) -> None:
        for weights in self.state:
            weights.grad = None

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            if moved := [weights for weights in group["params"] if weights.grad is not None]:
                means, squares, steps = map(list, zip(*(self.state[weights] for weights in moved), strict=True))
                torch._foreach_add_(steps, [torch.ones_like(steps[0])] * len(steps))  # A plain 1 is slower.
                constants: Any = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False, "maximize": False}
                gradients = [weights.grad for weights in moved]
                self.kernel(
                    moved,
                    gradients,
                    means,
                    squares,
                    [],
                    steps,
                    lr=group["lr"],
                    weight_decay=group["weight_decay"],
                    **constants,
                )

    def state_dict(self) -> dict[str, Any]:
        return {"moments": list(self.state.values())}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for own, saved in zip(self.state.values(), state["moments"], strict=True):
            for tensor, value in zip(own, saved, strict=True):
                tensor.copy_(value)
