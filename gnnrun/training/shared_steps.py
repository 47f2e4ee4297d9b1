"""Training steps that a team shares: each process takes a part of every batch, and their gradients add up."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from gnnrun.processes.team import Team
from gnnrun.tasks.task import Task
from gnnrun.training.shared_norm import norms_shared

Costs = Callable[[Any], tuple[Tensor, Tensor]]
"""From a batch to its loss, and that with the encoder's penalty."""


class Share(NamedTuple):
    batch: Any
    weight: float
    """Its part in the whole batch's loss. The weights of all processes add up to 1."""
    is_whole: bool = False


class SharedSteps:
    """With these weights, a step has the gradients that one process would get from the whole batch."""

    def __init__(self, modules: nn.Module, costs: Costs, task: Task, team: Team) -> None:
        self._task = task
        self._team = team
        self._norms = [module for module in modules.modules() if isinstance(module, nn.BatchNorm1d)]
        self._parallel = DistributedDataParallel(
            _Step(modules, costs),
            process_group=team.group_for(task.inputs.device),
            find_unused_parameters=True,  # Such as a relation that no edge of a batch has.
            init_sync=False,
        )

    def batches(self, random_state: Tensor) -> Iterable[Any]:
        """All draw the same ones, from the leader's `random_state`. Then each process draws noise of its own.

        That follows from the leader's state too, so a checkpoint needs no other.
        """
        torch.set_rng_state(random_state)
        batches = list(self._task.batches(torch.default_generator))
        if self._team.rank:
            torch.manual_seed(int(torch.randint(2**62, ())) + self._team.rank)
        return batches

    def backward(self, batch: Any) -> Tensor:
        """Leaves the whole batch's gradients in the parameters, and returns this process's part of its loss."""
        share = self._share_of(batch)
        with contextlib.nullcontext() if share.is_whole else norms_shared(self._norms, self._team):
            loss, penalised = self._parallel(share.batch)
        (penalised * (share.weight * self._team.size)).backward()  # The gradients are averaged.
        return loss.detach() * share.weight

    def _share_of(self, batch: Any) -> Share:
        """If any process would be left with nothing to learn from, each takes the whole batch."""
        team = self._team
        parts = [batch[team.share_of(len(batch), rank)] for rank in range(team.size)]
        weights = [self._task.weight_in_loss(part) if len(part) else 0 for part in parts]
        if not all(weights):
            return Share(batch, 1 / team.size, is_whole=True)
        return Share(parts[team.rank], weights[team.rank] / sum(weights))


class _Step(nn.Module):
    """DistributedDataParallel wants all use of the weights inside one `forward`.

    It is shown no buffers, which it would send around at every step. The shared norms keep theirs equal.
    """

    def __init__(self, modules: nn.Module, costs: Costs) -> None:
        super().__init__()
        self.weights = nn.ParameterList(modules.parameters())
        self._costs = costs
        # Told to look for unused weights, it prints a warning unless it finds one.
        self.unused = nn.Parameter(next(modules.parameters()).new_zeros(1))

    def forward(self, batch: Any) -> tuple[Tensor, Tensor]:
        return self._costs(batch)
