"""A linear map between all nodes."""

from gnnrun.models.encoders.baselines.dense import Dense
from gnnrun.options import Rate


class LinearMap(Dense):
    """One matrix from the whole signal to the whole output."""

    def __init__(self, *, nodes: int, in_channels: int, out_channels: int, dropout: Rate = 0.0) -> None:
        super().__init__(nodes=nodes, in_channels=in_channels, out_channels=out_channels, layers=1, dropout=dropout)
        self.idle.clear()
