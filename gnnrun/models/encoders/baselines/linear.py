"""A linear map of a whole signal: the baseline that is free to join any two nodes."""

from gnnrun.models.encoders.baselines.dense import Dense
from gnnrun.options import Rate


class LinearMap(Dense):
    """One matrix from the features of all nodes to the outputs of all nodes: `Dense` with a single layer."""

    def __init__(self, *, in_channels: int, out_channels: int, nodes: int, dropout: Rate = 0.0) -> None:
        super().__init__(in_channels=in_channels, out_channels=out_channels, nodes=nodes, layers=1, dropout=dropout)

    def unused_options(self) -> dict[str, str]:
        """None, since it does not take `hidden` in the first place."""
        return {}
