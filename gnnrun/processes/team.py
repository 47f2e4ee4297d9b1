"""The processes of one run, and what they can do together.

The leader gives the orders, and between them it may do anything alone. The others wait for the next order, and then
call the same method of their own object. Everything in this file but `all_call` must be called by all at once.
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from gnnrun.errors import TrainingError
from gnnrun.processes.lifeline import Lifeline
from gnnrun.processes.places import Place

T = TypeVar("T")


class Order(NamedTuple):
    method: str
    arguments: tuple[Any, ...]


class Team:
    """A process that is alone is a team too, and never touches torch.distributed."""

    def __init__(self, place: Place, lifeline: Lifeline | None = None) -> None:
        self.place = place
        self.rank = place.rank
        self.size = place.size
        self.lifeline = lifeline
        self._on_gpus: Any = None
        self._failure: str | None = None
        """Once an order has failed half way, the processes no longer agree on what comes next."""

    def all_call(self, method: Callable[..., T], *arguments: Any) -> T:
        """For the leader: calls the method here, while each of the others calls its own of that name."""
        if self.size == 1:
            return method(*arguments)
        with self._breaking_on_failure():
            dist.broadcast_object_list([Order(method.__name__, arguments)])
            return method(*arguments)

    def orders(self) -> Iterator[Order]:
        """For each of the others, until the leader dismisses them."""
        while True:
            received: list[Any] = [None]
            dist.broadcast_object_list(received)
            if received[0] is None:
                return
            yield received[0]

    def dismiss(self) -> None:
        with self._breaking_on_failure():
            dist.broadcast_object_list([None])

    def share_of(self, count: int, rank: int | None = None) -> slice:
        """One process's stretch of so many things. The stretches differ in length by one at most."""
        rank = self.rank if rank is None else rank
        return slice(count * rank // self.size, count * (rank + 1) // self.size)

    def gathered(self, value: T) -> list[T]:
        """Every process's value, by rank."""
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        dist.all_gather_object(values, value)
        return values

    def in_turns(self, compute: Callable[[T], Tensor], pieces: Sequence[T], device: torch.device) -> list[Tensor]:
        """`compute` of each piece, in their order. Only one process computes each, and all get the results."""
        if self.size == 1:
            return [compute(piece) for piece in pieces]
        by_rank = self.gathered([compute(piece).cpu() for piece in pieces[self.rank :: self.size]])
        return [by_rank[place % self.size][place // self.size].to(device) for place in range(len(pieces))]

    def joined(self, own_rows: Tensor, count: int) -> Tensor:
        """All `count` rows, from each process's `share_of` them."""
        if self.size == 1:
            return own_rows
        rows = own_rows.new_empty(count, *own_rows.shape[1:])
        rows[self.share_of(count)] = own_rows
        return self.exchange_shares_(rows)

    def exchange_shares_(self, rows: Tensor) -> Tensor:
        """Each process has filled in its `share_of` the rows, and gets those of the others."""
        if self.size == 1:
            return rows
        for rank in range(self.size):
            of_rank = rows[self.share_of(len(rows), rank)]
            if of_rank.numel():
                dist.broadcast(of_rank, rank, self.group_for(rows.device))
        return rows

    def summed(self, values: Tensor) -> Tensor:
        """The sum of every process's `values`. Gradients flow back to all of them."""
        return values if self.size == 1 else _Sum.apply(values, self.group_for(values.device))

    def group_for(self, device: torch.device) -> Any:
        """NCCL for tensors on GPUs. None stands for the default group, which is gloo's and also carries the orders."""
        if device.type != "cuda":
            return None
        if self._on_gpus is None:
            assert self.lifeline is not None
            torch.cuda.set_device(device)
            self._on_gpus = dist.new_group(backend="nccl")
            self.lifeline.when_cut(self._on_gpus.abort)  # Unlike gloo, it would go on waiting for a dead process.
        return self._on_gpus

    @contextlib.contextmanager
    def _breaking_on_failure(self) -> Iterator[None]:
        """An error that another process has caused is raised as what happened to that one."""
        assert self.lifeline is not None
        if self._failure is not None:
            raise TrainingError(self._failure)
        try:
            yield
        except BaseException as error:
            self._failure = "An earlier run failed while the processes worked together. Resume to go on."
            if not comes_from_a_collective(error):
                raise
            self._failure = self.lifeline.explain_loss()
            raise TrainingError(self._failure) from error


def comes_from_a_collective(error: BaseException) -> bool:
    """gloo raises a plain RuntimeError, so only its text tells."""
    return isinstance(error, dist.DistError) or (isinstance(error, RuntimeError) and "gloo" in str(error).lower())


class _Sum(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, group: Any) -> Tensor:
        ctx.group = group
        total = values.clone()
        dist.all_reduce(total, group=group)
        return total

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor, None]:
        return _Sum.apply(grad_out.contiguous(), ctx.group), None


ALONE = Team(Place(rank=0, size=1, local_rank=0))
