"""Switching between training and evaluation, twice an epoch."""

from torch import nn


class ModeSwitch:
    """Does what `module.train(mode)` does. Its walk over the modules is up to a tenth of a small model's epoch."""

    def __init__(self, module: nn.Module) -> None:
        self._module = module
        self._parts = list(module.modules())
        self._has_own_switch = any(type(part).train is not nn.Module.train for part in self._parts)

    def train(self, mode: bool = True) -> None:
        if self._has_own_switch:
            self._module.train(mode)
            return
        for part in self._parts:
            object.__setattr__(part, "training", mode)  # A module's own would first look for a parameter of that name.
