"""Adam, on torch's fused kernel.

`torch.optim.Adam` gives the same numbers, but any `torch.optim.Optimizer` imports torch's compiler, which takes over a
second and 70 MB in every process. The functional form that is called here does not.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.optim.adam import adam

ParameterGroup = dict[str, Any]
"""As in `torch.optim`: the `params`, their `weight_decay` and, once in an optimiser, their `lr`."""


class Moments(NamedTuple):
    """What Adam remembers about one parameter."""

    mean: Tensor
    """The running mean of its gradient."""
    mean_square: Tensor
    num_steps: Tensor


class Adam:
    """The part of `torch.optim.Adam`'s interface that training uses. With `decoupled` weight decay it is AdamW."""

    def __init__(self, groups: list[ParameterGroup], lr: float, decoupled: bool = False) -> None:
        self.param_groups: list[ParameterGroup] = [group | {"lr": lr} for group in groups]
        self.decoupled = decoupled
        self.state: dict[Tensor, Moments] = {}
        for group in groups:
            for parameter in group["params"]:
                num_steps = torch.zeros((), device=parameter.device)
                self.state[parameter] = Moments(torch.zeros_like(parameter), torch.zeros_like(parameter), num_steps)

    def zero_grad(self) -> None:
        for parameter in self.state:
            parameter.grad = None

    @torch.no_grad()
    def step(self) -> None:
        """Updates each parameter that has a gradient."""
        for group in self.param_groups:
            parameters = [parameter for parameter in group["params"] if parameter.grad is not None]
            states = [self.state[parameter] for parameter in parameters]
            adam(
                params=parameters,
                grads=[parameter.grad for parameter in parameters],
                exp_avgs=[state.mean for state in states],
                exp_avg_sqs=[state.mean_square for state in states],
                max_exp_avg_sqs=[],
                state_steps=[state.num_steps for state in states],
                fused=True,
                decoupled_weight_decay=self.decoupled,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=group["lr"],
                weight_decay=group["weight_decay"],
                eps=1e-8,
                maximize=False,
            )

    def state_dict(self) -> dict[str, list[list[Tensor]]]:
        """The moments of each parameter, in the order of the groups. They are plain lists, as in any saved file."""
        return {"moments": [list(moments) for moments in self.state.values()]}

    def load_state_dict(self, state: dict[str, list[list[Tensor]]]) -> None:
        for moments, saved_moments in zip(self.state.values(), state["moments"], strict=True):
            for tensor, saved in zip(moments, saved_moments, strict=True):
                tensor.copy_(saved)
