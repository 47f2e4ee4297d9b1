"""Whether a probe can reach a model's messages through `graph.message_scale`.

A model that ignores it would look perfectly stable, and have no edge that matters. Models declare nothing about it, so
this tries it out.
"""

import copy
from collections.abc import Callable
from enum import Enum, auto

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.probes.probed import relative_change

ROUNDING = 1e-4
"""A relative change in the output that is below this is no effect."""
LOWEST_SCALE = 0.4
TRIALS = 4
MOST_EDGES = 20_000


class Reaction(Enum):
    """How an output responds when some of its inputs are scaled."""

    NONE = auto()
    WITHOUT_GRADIENT = auto()
    WITH_GRADIENT = auto()


def require_messages(probe: str, graph: Graph, encoder: Encoder, needs_gradient: bool = False) -> None:
    cause = why_no_messages(graph, encoder, needs_gradient)
    if cause is not None:
        raise InputError(f"The {probe} probe scales each edge's message, but {cause}")


def why_no_messages(graph: Graph, encoder: Encoder, needs_gradient: bool) -> str | None:
    """The cause and the fix, if scaling single messages tells nothing about this model."""
    if not graph.num_edges:
        return "this graph has no edges. Build some, as with graph=knn."
    with torch.random.fork_rng():  # An encoder may draw random numbers.
        reaction = _reaction_to_messages(encoder, _small_part(graph, encoder))
    if reaction is Reaction.NONE and not encoder.capabilities.reads_edges:
        return "this model reads no edges. Use one that does, such as model=gcn."
    if reaction is Reaction.NONE:
        return (
            "this model passes no messages that graph.message_scale acts on. Use one that does, such as model=gcn, or "
            "make your own multiply each message by it, as docs/probes.md shows."
        )
    if needs_gradient and reaction is Reaction.WITHOUT_GRADIENT:
        return "no gradient flows from this model to graph.message_scale. Use it without detaching or rounding it."
    return None


def reaction_to(output: Callable[[Tensor], Tensor], scales: Tensor, other_scales: Tensor) -> Reaction:
    """Whether `output` tells two sets of scales apart, and has a gradient at the first."""

    def seeded_output(values: Tensor) -> Tensor:
        torch.manual_seed(0)  # A model may use dropout even in eval mode.
        return output(values)

    scales = scales.clone().requires_grad_()
    # cuDNN refuses the backward pass of an LSTM in eval mode.
    with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=False):
        with torch.no_grad():
            other_out = seeded_output(other_scales)
            noise = relative_change(seeded_output(other_scales), other_out)
        with torch.enable_grad():
            out = seeded_output(scales)
            # An overflow gives NaN, which proves nothing against the model and so passes.
            if relative_change(out.detach(), other_out) <= max(ROUNDING, 3 * noise):
                return Reaction.NONE
            return Reaction.WITH_GRADIENT if _has_gradient(out, scales) else Reaction.WITHOUT_GRADIENT


def random_scales(count: int, generator: torch.Generator, device: torch.device) -> Tensor:
    """They are unequal, since a norm or a mean cancels a factor that all entries share."""
    return torch.empty(count).uniform_(LOWEST_SCALE, 1, generator=generator).to(device)


def _has_gradient(out: Tensor, scales: Tensor) -> bool:
    if not out.requires_grad:
        return False
    direction = torch.randn_like(out)  # The plain sum of normalised embeddings is constant.
    (gradient,) = torch.autograd.grad(out, scales, direction, allow_unused=True)
    return gradient is not None and bool(gradient.any())


def _reaction_to_messages(encoder: Encoder, graph: Graph) -> Reaction:
    """Works on a copy, whose weights are shaken between trials: zeros or dead units must not hide the messages."""
    encoder = copy.deepcopy(encoder).eval()

    def output(scales: Tensor) -> Tensor:
        return encoder(graph.with_edges(message_scale=scales)).output

    generator = torch.Generator().manual_seed(0)
    strongest = Reaction.NONE
    for _ in range(TRIALS):
        scales = random_scales(graph.num_edges, generator, graph.x.device)
        # The same values on other edges: a model that uses only their mean cannot tell one edge from another.
        other_scales = scales.roll(1) if graph.num_edges > 1 else torch.ones_like(scales)
        reaction = reaction_to(output, scales, other_scales)
        if reaction is Reaction.WITH_GRADIENT:
            return reaction
        if reaction is Reaction.WITHOUT_GRADIENT:
            strongest = reaction
        _shake(encoder, generator)
    return strongest


def _shake(encoder: Encoder, generator: torch.Generator) -> None:
    """Adds noise of the size of a usual initialisation to every weight."""
    for weights in encoder.parameters():
        if nn.parameter.is_lazy(weights) or not weights.is_floating_point() or not weights.numel():
            continue
        fan_in = weights[0].numel() if weights.ndim > 1 else 1
        noise = torch.randn(weights.shape, generator=generator) / fan_in**0.5
        weights.detach().add_(noise.to(weights))


def _small_part(graph: Graph, encoder: Encoder) -> Graph:
    """At most `MOST_EDGES` edges of a large network, since the gradient keeps a message for each edge."""
    is_one_large_network = graph.num_edges > MOST_EDGES and graph.batch is None
    takes_subgraphs = encoder.capabilities.reach is not None  # Any other model may have weights for each node.
    if not (is_one_large_network and takes_subgraphs):
        return graph
    step = graph.num_edges // MOST_EDGES + 1
    edges = torch.arange(0, graph.num_edges, step, device=graph.edge_index.device)
    nodes, edge_index = graph.edge_index[:, edges].unique(return_inverse=True)
    return graph.select(nodes, edges, edge_index)
