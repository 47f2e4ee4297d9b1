"""The widths of the layers in a `Stack`."""

from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Widths:
    """How wide a stack's layers are. The means are for estimates of memory."""

    first_input: int
    hidden: int
    last_output: int
    num_layers: int

    @property
    def of_layers(self) -> list[tuple[int, int]]:
        """The `in_channels` and `out_channels` of each layer."""
        between_layers = [self.hidden] * (self.num_layers - 1)
        return list(pairwise([self.first_input, *between_layers, self.last_output]))

    @property
    def mean_input(self) -> int:
        return sum(in_channels for in_channels, _ in self.of_layers) // self.num_layers

    @property
    def mean_output(self) -> int:
        return sum(out_channels for _, out_channels in self.of_layers) // self.num_layers

    @property
    def typical(self) -> int:
        """The hidden width, unless a wide output layer outweighs the hidden ones."""
        return max(self.hidden, self.mean_output)
