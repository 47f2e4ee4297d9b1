"""A logit for each pair of nodes being a link."""

from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Output
from gnnrun.models.readout.common_neighbours import CommonNeighbours
from gnnrun.models.readout.decoders import DecoderName, make_decoder


class LinkHead(Head):
    """A subclass's `forward(z, links)` gives one logit for each column of `links`."""

    def read_out(self, encoder: Encoder, graph: Graph, items: Tensor) -> Output:
        z = encoder(graph).output
        return Output(self(z, items), z)


class PairHead(LinkHead):
    def __init__(self, decoder: DecoderName, width: int, directed: bool) -> None:
        super().__init__()
        self.decoder = make_decoder(decoder, width, directed)

    def forward(self, z: Tensor, pairs: Tensor) -> Tensor:
        """decoder(z[source], z[target]): [nodes, width] and [2, pairs] -> [pairs]."""
        source, target = pairs
        return self.decoder(z.index_select(0, source), z.index_select(0, target))


class NeighbourHead(LinkHead):
    def __init__(self, width: int, directed: bool) -> None:
        super().__init__()
        self.decoder = CommonNeighbours(width, directed)

    def forward(self, z: Tensor, pairs: Tensor, adjacency: sparse.csr_array) -> Tensor:
        """[nodes, width], [2, pairs] and the links that are known, [nodes, nodes] -> [pairs]."""
        return self.decoder(z, pairs, adjacency)
