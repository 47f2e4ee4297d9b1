"""A function of a vector on each edge, computed a chunk of edges at a time, and again in the backward pass.

A tensor with a vector for every edge is far larger than the processor's cache, and autograd would keep several. Making
one chunk's vectors twice takes less time than writing them all to memory once, and nothing is kept for an edge.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.models.chunk_sizes import items_per_chunk
from gnnrun.models.per_edge.chunk import Chunk
from gnnrun.models.per_edge.sorted_edges import SortedEdges
from gnnrun.models.second_order import require_first_order
from gnnrun.models.sparse import Pattern

FLOATS_PER_CHUNK = 3 * 2**17
"""For each thread."""
MOST_CHUNKS_KEPT = 2
"""So few vectors, as in a batch of molecules, are quicker to keep than to make again."""

Step = Callable[[Tensor, Chunk, Tensor | None], Tensor]
"""Takes z [num_edges, width] and the weights [num_edges] of one chunk. It draws no random numbers."""
Gradient = Callable[[Tensor, Chunk, Tensor | None, Tensor], Tensor]
"""Takes what a step does and the gradient of its result, and gives the gradient of z. It may overwrite z."""


class EdgeInputs(NamedTuple):
    """The terms of z_ij = a_j + b_i + W e_ij, for the edge from j to i.

    Any linear map of x_j ‖ x_i ‖ e_ij has this form, in which the wide products are taken once for each node.
    """

    of_sources: Tensor
    """a: [num_nodes, width]"""
    of_targets: Tensor | None = None
    """b: [num_targets, width]"""
    features: Tensor | None = None
    """e: [num_edges, edge_channels], in the order of the operator's entries."""
    feature_map: Tensor | None = None
    """W: [width, edge_channels]"""

    def with_features(self, features: Tensor, feature_map: Tensor) -> "EdgeInputs":
        return self._replace(features=features, feature_map=feature_map)

    def all_at_once(self, edges: Pattern) -> Tensor:
        """z [num_edges, width], which autograd keeps. The features must be in the order of these `edges`."""
        z = self.of_sources.index_select(0, edges.column)
        if self.of_targets is not None:
            z.add_(self.of_targets.index_select(0, edges.row))
        if self.features is not None and self.feature_map is not None:
            z.add_(F.linear(self.features, self.feature_map))
        return z


def map_edges(
    step: Step,
    edges: SortedEdges,
    inputs: EdgeInputs,
    weights: Tensor | None = None,
    reads: Iterable[Tensor] = (),
    dim: int = 0,
    gradient: Gradient | None = None,
) -> Tensor:
    """What `step` gives for each chunk of the edges, joined along `dim`. It is computed in at least single precision.

    `weights` are in the order of the operator's entries. `reads` must list any other tensors that the step uses and
    that need gradients, such as a module's parameters. Where only z needs one, a `gradient` spares running the step a
    second time.
    """
    dtype = torch.promote_types(inputs.of_sources.dtype, torch.float32)
    width = inputs.of_sources.shape[1]
    if inputs.features is not None:
        inputs = inputs._replace(features=edges.sort(inputs.features))
    weights = None if weights is None else edges.sort(weights).to(dtype)

    if len(edges) * width <= MOST_CHUNKS_KEPT * FLOATS_PER_CHUNK:
        return _apply(step, inputs.all_at_once(edges.pattern).to(dtype), edges.whole, weights)

    has_targets = inputs.of_targets is not None
    table = inputs.of_sources if inputs.of_targets is None else torch.cat([inputs.of_sources, inputs.of_targets])
    features = None if inputs.features is None else inputs.features.to(dtype)
    # With few features, the gradient of Wᵀ takes a fraction of the time that the gradient of W does.
    feature_map = None if inputs.feature_map is None else inputs.feature_map.T.to(dtype).contiguous()
    chunks = edges.chunks(items_per_chunk(width, FLOATS_PER_CHUNK * torch.get_num_threads(), table.device))
    trained = [tensor for tensor in reads if tensor.requires_grad]
    plan = _Plan(step, gradient, edges, chunks, has_targets, trained, dim)
    return _MapEdges.apply(plan, table.to(dtype).contiguous(), features, feature_map, weights, *plan.reads)


def _apply(step: Step, z: Tensor, chunk: Chunk, weights: Tensor | None) -> Tensor:
    with torch.autocast(z.device.type, enabled=False):  # The backward pass must find the same values.
        return step(z, chunk, weights)


class _Plan(NamedTuple):
    step: Step
    gradient: Gradient | None
    edges: SortedEdges
    chunks: list[Chunk]
    has_targets: bool
    reads: list[Tensor]
    dim: int

    def vectors(self, chunk: Chunk, table: Tensor, features: Tensor | None, feature_map: Tensor | None) -> Tensor:
        """The chunk's z. A bag of two rows looks up and adds a_j and b_i in one pass."""
        if self.has_targets:
            z = F.embedding_bag(self.edges.ends[chunk.edges], table.detach(), mode="sum")
        else:
            z = table.index_select(0, self.edges.sources[chunk.edges])
        if features is not None and feature_map is not None:
            z.addmm_(features[chunk.edges], feature_map)
        return z

    def gradients(
        self, z: Tensor, chunk: Chunk, weights: Tensor | None, others: list[Tensor], grad_part: Tensor
    ) -> tuple[Tensor, ...]:
        """Of z, and of each of the `others` that the step uses."""
        if self.gradient is not None and not others:
            with torch.autocast(z.device.type, enabled=False):
                return (self.gradient(z, chunk, weights, grad_part),)
        with torch.enable_grad():
            part = _apply(self.step, z.requires_grad_(), chunk, weights)
        return torch.autograd.grad(part, [z, *others], grad_part)


class _MapEdges(torch.autograd.Function):
    """Autograd differentiates the step. The linear part is done here, so that all chunks add to one gradient."""

    @staticmethod
    def forward(
        ctx: Any,
        plan: _Plan,
        table: Tensor,
        features: Tensor | None,
        feature_map: Tensor | None,
        weights: Tensor | None,
        *reads: Tensor,
    ) -> Tensor:
        parts = []
        for chunk in plan.chunks:
            z = plan.vectors(chunk, table, features, feature_map)
            parts.append(_apply(plan.step, z, chunk, None if weights is None else weights[chunk.edges]))
        ctx.plan = plan
        ctx.sizes = [part.shape[plan.dim] for part in parts]
        ctx.save_for_backward(table, features, feature_map, weights, *reads)
        return torch.cat(parts, plan.dim)

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        require_first_order("On a graph of this size, this model", "Use PyG's layer, with model=pyg.")
        plan = ctx.plan
        table, features, feature_map, weights, *_ = ctx.saved_tensors
        grad_table, grad_features, grad_map, grad_weights, *grad_reads = (
            torch.zeros_like(tensor) if is_needed else None
            for tensor, is_needed in zip(ctx.saved_tensors, ctx.needs_input_grad[1:], strict=True)
        )

        for chunk, grad_part in zip(plan.chunks, grad_out.split(ctx.sizes, plan.dim), strict=True):
            z = plan.vectors(chunk, table, features, feature_map)
            chunk_weights = None if weights is None else weights[chunk.edges].detach()
            others: list[tuple[Tensor, Any]] = list(zip(plan.reads, grad_reads, strict=True))
            if chunk_weights is not None and grad_weights is not None:
                others.append((chunk_weights.requires_grad_(), grad_weights[chunk.edges]))
            grad_z, *grad_others = plan.gradients(z, chunk, chunk_weights, [tensor for tensor, _ in others], grad_part)

            for (_, total), gradient in zip(others, grad_others, strict=True):
                total.add_(gradient)
            if grad_table is not None:
                grad_table.index_add_(0, plan.edges.sources[chunk.edges], grad_z)
                if plan.has_targets:
                    grad_table[plan.edges.num_sources :][chunk.nodes] = chunk.sum(grad_z)
            if grad_features is not None:
                grad_features[chunk.edges] = grad_z @ feature_map.T
            if grad_map is not None:
                grad_map.addmm_(features[chunk.edges].T, grad_z)
        return None, grad_table, grad_features, grad_map, grad_weights, *grad_reads
