"""Models that take an `aggregation`."""

from collections.abc import Callable
from typing import Any

from torch import nn

from gnnrun.models.layers.aggregation import Aggregate, Neighbourhood
from gnnrun.models.stack import Stack
from gnnrun.options import Aggregation, Normalization


class Aggregating(Stack):
    """A stack of layers made from input width, inner width, output width and neighbourhood."""

    def __init__(
        self,
        make_layer: Callable[[int, int, int, Neighbourhood], nn.Module],
        *,
        aggregation: Aggregation = "mean",
        self_loops: bool = False,
        normalization: Normalization | None = None,
        **stack: Any,
    ) -> None:
        around, hidden = Neighbourhood(aggregation, self_loops, normalization), stack.get("hidden", 16)
        super().__init__(lambda inputs, outputs, last: make_layer(inputs, hidden, outputs, around), **stack)
        self.needs_degrees, self.needs_source_degrees = around.weights != "none", around.weights == "symmetric"
        self.neighbourhood = around
        widths = [module.width for module in self.modules() if isinstance(module, Aggregate)] or [hidden]
        mean_width = sum(widths) // len(widths)
        self.floats_per_edge = around.floats_per_edge(mean_width)
        self.floats_per_node = around.floats_per_node(mean_width)
        if normalization:
            self.idle["aggregation"] = f"normalization={normalization} sums the neighbours with its own weights"

    def _count_weighted_extremes(self, edge_channels: int) -> None:
        """For layers that take a max or min before their map. With weights, that copies the input for each edge."""
        if edge_channels and self.neighbourhood.reduction in ("max", "min"):
            self.floats_per_edge = max(self.floats_per_edge, self.neighbourhood.floats_per_edge(self.mean_input_width))
