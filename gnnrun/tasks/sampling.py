"""Training on one network: on all of it at once, or on batches with sampled neighbours."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.graphs.batching.order import shuffled_batches
from gnnrun.models.encoder import Encoder
from gnnrun.tasks.inputs import Sampling
from gnnrun.tasks.signs import with_random_signs

Batch = np.ndarray | slice


def training_batches(num_items: int, sampling: Sampling | None, generator: torch.Generator) -> list[Batch]:
    """Indices into the training items."""
    if sampling is None:
        return [slice(None)]
    return list(shuffled_batches(np.arange(num_items), sampling.size_for(num_items), generator))


def at_batch(values: Tensor, batch: Batch, dim: int = 0) -> Tensor:
    """The part of `values` that belongs to a batch, where they have an entry for each training item along `dim`."""
    index = batch if isinstance(batch, slice) else send(batch, values.device)
    return values[(*[slice(None)] * dim, index)]


def embeddings_at(encoder: Encoder, graph: Graph, nodes: Tensor, sampling: Sampling | None) -> Tensor:
    """The encoder's output at `nodes`, for a training step."""
    z, rows = embeddings_with(encoder, graph, nodes, sampling)
    return z.index_select(0, rows)


def embeddings_with(encoder: Encoder, graph: Graph, nodes: Tensor, sampling: Sampling | None) -> tuple[Tensor, Tensor]:
    """An output that covers `nodes`, and the row of each in it. Nodes that are asked for many times are not copied."""
    if sampling is None:
        return encoder(with_random_signs(graph, encoder)).output, nodes
    reach = encoder.capabilities.reach
    assert reach is not None
    sampler = graph.from_edges(("sampler", sampling.fanout), lambda: NeighbourSampler(graph, sampling.fanout))
    sample, rows = sampler.around(nodes, reach)
    return encoder(with_random_signs(sample, encoder)).output, rows
