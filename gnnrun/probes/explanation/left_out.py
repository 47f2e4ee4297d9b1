"""Which kinds of mask cannot move a prediction. Their entries would all come out equal, and explain nothing."""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.model import Model
from gnnrun.probes.explanation.masks import KINDS, Kind, Masking
from gnnrun.probes.reachability import TRIALS, Reaction, random_scales, reaction_to, why_no_messages
from gnnrun.tasks.predictors.explanation import ExplanationTarget

NONE_IN_REACH: dict[Kind, str] = {
    "features": "every feature that this prediction reads is zero.",
    "edges": "no edge leads to this prediction.",
    "nodes": "this prediction reads no other node.",
}
WITHOUT_EFFECT: dict[Kind, str] = {
    "features": "this prediction does not follow the values in graph.x as they are scaled.",
    "edges": "scaling the messages does not move this prediction.",
    "nodes": "this prediction does not follow other nodes' rows of graph.x as they are scaled.",
}


def kinds_left_out(target: ExplanationTarget, model: Model, example: Graph) -> dict[Kind, str]:
    """Each such kind, with the reason. `example` is a graph as the model's encoder reads it."""
    reasons: dict[Kind, str] = {}
    fault_of_model = _why_no_edge_masks(target, model, example)
    if fault_of_model is not None:
        reasons["edges"] = fault_of_model

    masking = Masking(target)
    for kind in KINDS:
        if kind in reasons:
            continue
        if not masking.num_free(kind):
            reasons[kind] = NONE_IN_REACH[kind]
        elif not _has_effect(masking, kind):
            reasons[kind] = WITHOUT_EFFECT[kind]
    return reasons


def _why_no_edge_masks(target: ExplanationTarget, model: Model, example: Graph) -> str | None:
    """A reason that lies in the encoder, and so holds for any prediction. Unlike the others it comes with a fix."""
    if not target.graph.num_edges or not example.num_edges:
        return None
    only_the_head_reads_edges = model.head.reads_edges and not model.encoder.capabilities.reads_edges
    if only_the_head_reads_edges:
        return None
    return why_no_messages(example, model.encoder, needs_gradient=True)


def _has_effect(masking: Masking, kind: Kind) -> bool:
    """Whether masks of this kind move the output, and have a gradient to be optimised by."""

    def output(mask: Tensor) -> Tensor:
        return masking.output({kind: mask})

    generator = torch.Generator().manual_seed(0)
    for _ in range(TRIALS):
        mask = random_scales(masking.num_free(kind), generator, masking.device)
        if reaction_to(output, mask, torch.ones_like(mask)) is Reaction.WITH_GRADIENT:
            return True
    return False
