"""The depth probe: what each layer does to the rows, and what gradient reaches it."""

import copy
import math

import numpy as np
import pandas as pd
import torch
from scipy.sparse.csgraph import dijkstra
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.probes.mad import mad, unit_rows
from gnnrun.tasks.task import Task

NEAR_HOPS, REMOTE_HOPS = 3, 8
MOST_RANK_ROWS, CHUNK_ROWS = 10_000, 10_000
MEASURES = ("mad", "mad_standard_error", "cosine_mad", "madgap", "dirichlet_energy", "effective_rank", "zero_rows")


class DepthProbe:
    """Works on a copy of the encoder with a forked generator, so it never changes training."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def measure(self, encoder: Encoder, stage: str) -> pd.DataFrame:
        """One row a layer. `stage` is `untrained` or `trained`."""
        encoder = copy.deepcopy(encoder).eval().requires_grad_()
        if stage == "untrained":  # There are no running statistics yet.
            for module in encoder.modules():
                module.train(isinstance(module, nn.BatchNorm1d))
        self.task.eval()
        # cuDNN refuses the backward pass of an LSTM in eval mode.
        with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=False):
            torch.manual_seed(0)
            gradients = self._gradient_norms(encoder)
            with torch.no_grad():
                layers = encoder(self.task.graph).layers
        geometry = Geometry(self.task.graph)  # Not kept, so that training has the memory.
        return pd.DataFrame(
            {"stage": stage, "layer": layer} | geometry.measure(rows, layer < len(layers)) | {"gradient_norm": gradient}
            for layer, (rows, gradient) in enumerate(zip(layers, gradients, strict=True), 1)
        )

    def _gradient_norms(self, encoder: Encoder) -> list[float]:
        """The norm of the training loss's gradient with respect to each layer's rows."""
        seen: list[Encoding] = []
        hook = encoder.register_forward_hook(lambda module, arguments, encoding: seen.append(encoding))
        loss = self.task.loss(encoder, next(iter(self.task.batches(torch.default_generator))))
        hook.remove()
        layers = seen[0].layers
        if not layers:
            raise InputError("This model's Encoding has no layers to measure. Give it each layer's rows, or [output].")
        reachable = [rows for rows in layers if rows.requires_grad]
        if not reachable:
            return [math.nan] * len(layers)
        found = dict(zip(map(id, reachable), torch.autograd.grad(loss, reachable, allow_unused=True), strict=True))
        gradients = (found.get(id(rows)) for rows in layers)
        return [math.nan if gradient is None else _lengths(gradient).norm().item() for gradient in gradients]


class Geometry:
    """What the measures need to know of a graph, taken as undirected and unweighted."""

    def __init__(self, graph: Graph) -> None:
        nodes = graph.num_nodes
        matrix = adjacency(graph.edge_index.cpu().numpy(), nodes)
        degree = np.diff(matrix.indptr)
        self.scale = torch.from_numpy((degree + 1.0) ** -0.5)[:, None]
        row = torch.from_numpy(np.arange(nodes, dtype=np.int32).repeat(degree))
        column = torch.from_numpy(matrix.indices)
        self.adjacency = SparseMatrix(Pattern(row, column, (nodes, nodes)), torch.ones(len(row)))
        self.degree = torch.from_numpy(degree)[:, None]
        rng = np.random.default_rng(0)
        # Each source costs a search of the graph.
        self.sources = rng.permutation(nodes)[: int(np.clip(2e6 // (matrix.nnz + nodes), 4, 64))]
        self.targets = rng.permutation(nodes)[:4096]
        hops = dijkstra(matrix, indices=self.sources, unweighted=True, limit=REMOTE_HOPS - 1)[:, self.targets]
        self.gap = _averaging(hops >= REMOTE_HOPS) - _averaging((hops > 0) & (hops <= NEAR_HOPS))

    def measure(self, rows: Tensor, rough: bool = False) -> dict[str, float]:
        """Works in chunks, so that a large graph's rows are never copied whole into float64."""
        rows, count = rows.cpu().float(), len(rows)
        chunks = rows.split(CHUNK_ROWS)
        lengths = _lengths(rows)
        if not lengths.isfinite().all():
            return dict.fromkeys(MEASURES, math.nan) | {"activation_norm": math.inf}
        estimate = mad(rows, rough=rough)
        cosines = torch.stack([unit_rows(chunk).sum(0) for chunk in chunks]).sum(0).square().sum() - (lengths > 0).sum()
        return {
            "mad": estimate.value,
            "mad_standard_error": estimate.standard_error,
            "cosine_mad": max(0.0, 1 - (cosines / (count * (count - 1))).item()),
            "madgap": -(unit_rows(rows[self.sources]) * (self.gap @ unit_rows(rows[self.targets]))).sum().item(),
            "dirichlet_energy": self._energy(rows, lengths.norm().item()),
            "effective_rank": effective_rank(rows[:: 1 + (count - 1) // MOST_RANK_ROWS]),
            "zero_rows": (lengths == 0).double().mean().item(),
            "activation_norm": lengths.mean().item(),
        }

    def _energy(self, rows: Tensor, norm: float) -> float:
        """tr(HᵀLH) / ‖H‖², with L = I − D̃^-½ Ã D̃^-½. Dividing keeps shrinking rows from passing for smooth ones."""
        if not norm:
            return math.nan
        energy = 0.0
        for columns in rows.split(16, 1):
            scaled = columns.double().mul_(self.scale / norm)
            # D − A ignores a constant, and float32 does better without it.
            scaled = scaled.sub_(scaled.mean(0)).float()
            energy += (scaled * (self.degree * scaled - self.adjacency @ scaled)).sum().item()
        return max(0.0, energy)


def effective_rank(rows: Tensor) -> float:
    """The exponential of the entropy of the singular values, scaled to sum to 1."""
    rows = rows.double()
    values = torch.linalg.eigvalsh(rows.T @ rows).clamp(min=0).sqrt()
    return torch.special.entr(values / values.sum()).sum().exp().item() if values.any() else 0.0


def _lengths(rows: Tensor) -> Tensor:
    return torch.cat([chunk.cpu().double().norm(dim=1) for chunk in rows.split(CHUNK_ROWS)])


def _averaging(pairs: np.ndarray) -> Tensor:
    """Weights that take each source's mean over its pairs, then the mean over the sources that have any."""
    counts = pairs.sum(1, keepdims=True)
    return torch.from_numpy(pairs / counts.clip(1)) / int(np.count_nonzero(counts))
