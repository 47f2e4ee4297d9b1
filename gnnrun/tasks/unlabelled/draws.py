"""The random part of a loss without labels: its views, hidden edges or walks."""

import contextlib
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, TypeVar

import torch
from torch import Tensor

T = TypeVar("T")


class Draws:
    """`draw(make)` is `make()`, except in validation.

    Validation has the same draws every epoch. So they are made once and kept, and with them all that a graph keeps,
    such as its sorted edges.
    """

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._kept: list[tuple[Any, list[Tensor]]] = []
        """Each with the state of the generators after it."""
        self._places: Iterator[int] | None = None

    def __call__(self, make: Callable[[], T]) -> T:
        if self._places is None:
            return make()
        place = next(self._places)
        if place == len(self._kept):
            self._kept.append((make(), self._generator_states()))
        drawn, states = self._kept[place]
        self._restore(states)  # So that whatever is drawn next is the same too.
        return drawn

    @contextlib.contextmanager
    def of_validation(self) -> Iterator[None]:
        self._places = count()
        try:
            with fixed_randomness(self._device, seed=0):
                yield
        finally:
            self._places = None

    def _generator_states(self) -> list[Tensor]:
        if self._device.type == "cpu":
            return [torch.get_rng_state()]
        return [torch.get_rng_state(), torch.get_device_module(self._device).get_rng_state(self._device)]

    def _restore(self, states: list[Tensor]) -> None:
        torch.set_rng_state(states[0])
        if self._device.type != "cpu":
            torch.get_device_module(self._device).set_rng_state(states[1], self._device)


@contextlib.contextmanager
def fixed_randomness(device: torch.device, seed: int) -> Iterator[None]:
    """The same draws every time, leaving the generators as they were."""
    if device.type == "cpu":
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    else:
        with torch.random.fork_rng([device.index], device_type=device.type):
            torch.manual_seed(seed)
            yield
