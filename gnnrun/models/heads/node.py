"""A prediction for each node."""

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.norm import BatchNorm
from gnnrun.models.model import Head, Output


class NodeHead(Head):
    """Without a `width` it does nothing, and the encoder's last layer gives the outputs, as in Kipf's GCN."""

    def __init__(self, width: int | None, num_outputs: int, normalises: bool = False) -> None:
        super().__init__()
        self.norm: nn.Module = nn.Identity()
        self.linear: nn.Module = nn.Identity()
        if width is not None and normalises:
            self.norm = BatchNorm(width, momentum=0.5, affine=False)
        if width is not None:
            self.linear = nn.Linear(width, num_outputs)

    def forward(self, z: Tensor) -> Tensor:
        """norm(z) W + b: [nodes, width] -> [nodes, num_outputs]."""
        return self.linear(self.norm(z))

    def read_out(self, encoder: Encoder, graph: Graph, items: Tensor | None) -> Output:
        """`items` are nodes, or None for all."""
        z, layers = encoder(graph)
        # Class scores make a poor embedding, so that is the last layer that is not them.
        ends_in_scores = isinstance(self.linear, nn.Identity) and layers[-1] is z and len(layers) > 1
        return Output(self(z if items is None else z[items]), layers[-2] if ends_in_scores else layers[-1])
