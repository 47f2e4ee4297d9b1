"""A logit for each triple of a head, a relation and a tail."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.models.heads.links import LinkHead
from gnnrun.models.readout.complex_numbers import complex_product, conjugate, squared_moduli, unit_moduli
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups.pair_dots import pair_dots

TripleForm = Literal["distmult", "complex", "rotate"]


class TripleHead(LinkHead):
    """The score of a triple, from the embeddings h and t of its ends and a vector r of its relation:

        distmult    Σ h·r·t                     cannot tell the two directions apart
        complex     Re Σ h·r·conj(t)            ComplEx
        rotate      −‖h·r − t‖, with |r| = 1    RotatE, with the Euclidean norm, as in PyG

    Asking for a head is asking for the tail of the inverse relation, which has a vector of its own.
    A softmax fixes only the order of the scores. So a head that trains by one `is_calibrated` afterwards.
    """

    calibration: Tensor | None
    """The slope and the bias that make a logit of a score."""

    def __init__(self, num_relations: int, width: int, form: TripleForm, is_calibrated: bool = False) -> None:
        super().__init__()
        self.form = form
        self.relations = nn.Parameter(torch.randn(2 * num_relations, width))
        self.bias = nn.Parameter(torch.zeros(2 * num_relations), requires_grad=not is_calibrated)
        self.register_buffer("calibration", torch.tensor([1.0, 0.0]) if is_calibrated else None)

    def forward(self, z: Tensor, triples: Tensor) -> Tensor:
        """[nodes, width] and [3, triples], of head, tail and relation -> a logit for each triple."""
        head, tail, relation = triples
        scores = self.scores(z.index_select(0, head), relation, z.index_select(0, tail))
        if self.calibration is None:
            return scores
        slope, bias = self.calibration
        return slope * scores + bias

    def scores(self, heads: Tensor, relation: Tensor, tails: Tensor) -> Tensor:
        """[triples, width], [triples] and [triples, width] -> [triples]"""
        questions = self._questions(heads, relation)
        if self.form == "rotate":
            return self.bias[relation] - (questions - tails).norm(dim=1)
        return self.bias[relation] + (questions * tails).sum(1)

    def against(self, heads: Tensor, relation: Tensor, tails: Tensor) -> Tensor:
        """[questions, tails]: every one of the embeddings `tails` as the answer to each head and relation."""
        questions = self._questions(heads, relation)
        if self.form == "rotate":
            return self.bias[relation, None] - _distances(questions.float(), tails.float())
        return torch.addmm(self.bias[relation, None], questions, tails.T)

    def turned(self, tails: Tensor, relation: Tensor, heads: Tensor, pairs: Pattern) -> Tensor:
        """Of ComplEx, for each pair (i, j): the triple from embedding `heads[j]` to `tails[i]` under `relation[i]`.

        Its score is also that of conj(h)·conj(r)·t, whose last two factors are multiplied once for each tail.
        """
        questions = complex_product(tails, conjugate(self.relations).index_select(0, relation))
        return pair_dots(pairs, questions, heads.to(questions.dtype)) + self.bias[relation].index_select(0, pairs.row)

    def cubed_moduli(self, heads: Tensor, relation: Tensor, tails: Tensor) -> Tensor:
        """Σ |h|³ + |r|³ + |t|³ over some triples: the penalty N3 of Lacroix and others 2018. A rotation has none."""
        factors = [heads, tails] if self.form == "rotate" else [heads, tails, self.relations.index_select(0, relation)]
        vectors = torch.cat(factors).float()
        squares = vectors.square() if self.form == "distmult" else squared_moduli(vectors)
        return (squares * squares.clamp(min=1e-12).sqrt()).sum()

    def _questions(self, heads: Tensor, relation: Tensor) -> Tensor:
        """[questions, width]: h·r, which the tail's embedding is compared with."""
        relations = unit_moduli(self.relations) if self.form == "rotate" else self.relations
        product = torch.mul if self.form == "distmult" else complex_product
        return product(heads, relations.index_select(0, relation))


def _distances(first: Tensor, second: Tensor) -> Tensor:
    """[rows of first, rows of second], by one product. `torch.cdist` is several times slower to differentiate."""
    squared_lengths = first.square().sum(1, keepdim=True)
    left = torch.cat([-2 * first, squared_lengths, torch.ones_like(squared_lengths)], 1)
    right = torch.cat([F.pad(second, (0, 1), value=1.0), second.square().sum(1, keepdim=True)], 1)
    with torch.autocast(first.device.type, enabled=False):  # The terms cancel.
        return (left @ right.T).clamp(min=1e-12).sqrt()
