"""A logit for each pair of nodes, or each triple, being a link."""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Output
from gnnrun.models.readout.decoders import DecoderName, complex_product, conjugate, make_decoder
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups.pair_dots import pair_dots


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


class TripleHead(LinkHead):
    """DistMult scores a triple as Σ h·r·t. ComplEx, which knows direction, takes the real part of Σ h·r·conj(t).

    Asking for a head is asking for the tail of the inverse relation, which has a vector of its own.
    """

    def __init__(self, num_relations: int, width: int, is_complex: bool) -> None:
        super().__init__()
        self.is_complex = is_complex
        self.relations = nn.Parameter(torch.randn(2 * num_relations, width))
        self.bias = nn.Parameter(torch.zeros(2 * num_relations))

    def forward(self, z: Tensor, triples: Tensor) -> Tensor:
        """[nodes, width] and [3, triples], of head, tail and relation -> [triples]."""
        head, tail, relation = triples
        return (self._questions(z, head, relation) * z.index_select(0, tail)).sum(1) + self.bias[relation]

    def against(self, z: Tensor, head: Tensor, relation: Tensor, tails: Tensor) -> Tensor:
        """[questions, tails]: every one of the embeddings `tails` as the answer to each (head, relation)."""
        return torch.addmm(self.bias[relation, None], self._questions(z, head, relation), tails.T)

    def turned(self, tails: Tensor, relation: Tensor, heads: Tensor, pairs: Pattern) -> Tensor:
        """Of ComplEx, for each pair (i, j): the triple from embedding `heads[j]` to `tails[i]` under `relation[i]`.

        Its score is also that of conj(h)·conj(r)·t, whose last two factors are multiplied once for each tail.
        """
        questions = complex_product(tails, conjugate(self.relations).index_select(0, relation))
        return pair_dots(pairs, questions, heads.to(questions.dtype)) + self.bias[relation].index_select(0, pairs.row)

    def _questions(self, z: Tensor, head: Tensor, relation: Tensor) -> Tensor:
        """[questions, width], whose dot product with a tail's embedding is the score."""
        product = complex_product if self.is_complex else torch.mul
        return product(z.index_select(0, head), self.relations.index_select(0, relation))
