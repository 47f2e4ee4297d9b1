"""A linear graph filter."""

from typing import Annotated, Literal

from pydantic import Field
from torch import nn

from gnnrun.models.encoders.convolution.filter_gnn import FilterGNN
from gnnrun.options import NonNegative, Normalization, Rate


class Filter(FilterGNN):
    """One bank and a linear readout: linear in the signal."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        hidden: int = 16,
        dropout: Rate = 0.0,
        drop_edge: Rate = 0.0,
        taps: Annotated[int, Field(ge=1, le=100)] = 3,
        shift: Literal["adjacency", "laplacian"] = "adjacency",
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
        self.activation = nn.Identity()
