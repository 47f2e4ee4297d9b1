"""A linear graph filter: the baseline that shows what a filter GNN's activations add."""

from gnnrun.models.encoders.convolution.filter_gnn import FilterGNN, ShiftName, Taps
from gnnrun.options import NonNegative, Normalization, Rate, Width


class Filter(FilterGNN):
    """(Σ_k S^k X W_k + b) W_out + b_out: a filter GNN of one layer and no activation, and so linear in the signal."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        drop_edge: Rate = 0.0,
        taps: Taps = 3,
        shift: ShiftName = "adjacency",
        scaled: bool = True,
        lipschitz: NonNegative = 0.0,
        self_loops: bool = False,
        normalization: Normalization = "none",
    ) -> None:
        super().__init__(
            in_channels=in_channels,
            out_channels=out_channels,
            layers=1,
            hidden=hidden,
            dropout=dropout,
            drop_edge=drop_edge,
            taps=taps,
            shift=shift,
            scaled=scaled,
            lipschitz=lipschitz,
            self_loops=self_loops,
            normalization=normalization,
        )
        (block,) = self.blocks
        block.activation = None  # type: ignore[assignment]
