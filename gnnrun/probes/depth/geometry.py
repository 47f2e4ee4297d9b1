"""Measures of how one layer's embeddings lie, among themselves and on the graph.

They work in chunks, so that a large graph's embeddings are never copied whole into float64.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.graphs.statistics import edges_to_judge_by
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.incoming import incoming
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.probes.mad import mad, normalized

NODES_AT_A_TIME = 10_000
CHANNELS_AT_A_TIME = 16
MOST_NODES_FOR_RANK = 10_000
MOST_EDGES_KEPT = 2_000_000

NEAR_HOPS = 3
REMOTE_HOPS = 8
FEWEST_SOURCES = 4
MOST_SOURCES = 64
MOST_TARGETS = 4096
SEARCH_BUDGET = 2_000_000
"""About how many nodes and edges the searches from all sources may visit."""


@dataclass(frozen=True, kw_only=True)
class EmbeddingMeasures:
    """The fields are columns of depth.csv. If the embeddings overflowed, the norm is infinite and the others NaN."""

    mad: float = math.nan
    mad_standard_error: float = math.nan
    cosine_mad: float = math.nan
    madgap: float = math.nan
    dirichlet_energy: float = math.nan
    effective_rank: float = math.nan
    zero_rows: float = math.nan
    """The share of the nodes whose embedding is exactly 0."""
    activation_norm: float
    """The mean of ‖z_i‖."""


class Adjacency(NamedTuple):
    """A 0/1 matrix, under the names that SciPy's CSR has."""

    indptr: np.ndarray
    indices: np.ndarray


class Geometry:
    """Measures embeddings on one graph, which is taken as undirected and unweighted."""

    def __init__(self, graph: Graph) -> None:
        self._dirichlet_energy: DirichletEnergy | SampledEnergy
        if graph.is_large:  # Its edges are taken as they are, since adding any mirrors would copy them.
            starts, sources, _ = incoming(graph)
            matrix = Adjacency(starts, sources)
            self._dirichlet_energy = SampledEnergy(graph)
        else:
            symmetric = adjacency(graph.edge_index.cpu().numpy(), graph.num_nodes)
            matrix = Adjacency(symmetric.indptr, symmetric.indices)
            self._dirichlet_energy = DirichletEnergy(symmetric)
        self._madgap = MadGap(matrix)

    @classmethod
    def of(cls, graph: Graph) -> "Geometry":
        """It stays with a small graph. For a large one it is made anew each time, so that training has the memory."""
        if graph.num_edges > MOST_EDGES_KEPT:
            return cls(graph)
        return graph.from_edges("geometry", lambda: cls(graph))

    def measure(self, z: Tensor, rough: bool = False) -> EmbeddingMeasures:
        """`z` is [num_nodes, channels]. `rough` is as for `mad`."""
        z = z.cpu().float()
        lengths = lengths_of(z)
        if not lengths.isfinite().all():
            return EmbeddingMeasures(activation_norm=math.inf)
        estimate = mad(z, rough=rough)
        rank_step = math.ceil(len(z) / MOST_NODES_FOR_RANK)
        return EmbeddingMeasures(
            mad=estimate.value,
            mad_standard_error=estimate.standard_error,
            cosine_mad=cosine_mad(z, lengths),
            madgap=self._madgap(z),
            dirichlet_energy=self._dirichlet_energy(z, lengths),
            effective_rank=effective_rank(z[::rank_step]),
            zero_rows=(lengths == 0).double().mean().item(),
            activation_norm=lengths.mean().item(),
        )


def lengths_of(z: Tensor) -> Tensor:
    """‖z_i‖ in float64: [num_nodes, channels] -> [num_nodes]."""
    return torch.cat([chunk.cpu().double().norm(dim=1) for chunk in z.split(NODES_AT_A_TIME)])


def cosine_mad(z: Tensor, lengths: Tensor) -> float:
    """The mean of 1 − cos(z_i, z_j) over all pairs i ≠ j.

    It takes linear time, since with u_i = z_i / ‖z_i‖ the cosines sum to ‖Σ u_i‖² − Σ ‖u_i‖².
    """
    sums_of_chunks = [normalized(chunk).sum(0) for chunk in z.split(NODES_AT_A_TIME)]
    sum_of_directions = torch.stack(sums_of_chunks).sum(0)
    sum_of_cosines = sum_of_directions.square().sum() - (lengths > 0).sum()
    mean_cosine = sum_of_cosines / (len(z) * (len(z) - 1))
    return max(0.0, 1 - mean_cosine.item())


def effective_rank(z: Tensor) -> float:
    """exp(−Σ p_k log p_k), where p_k = σ_k / Σ σ are the singular values of `z`, scaled to sum to 1."""
    z = z.double()
    singular_values = torch.linalg.eigvalsh(z.T @ z).clamp(min=0).sqrt()
    if not singular_values.any():
        return 0.0
    entropy = torch.special.entr(singular_values / singular_values.sum()).sum()
    return entropy.exp().item()


class DirichletEnergy:
    """How much neighbours differ: tr(Zᵀ L Z) / ‖Z‖², with L = I − D̃^-½ Ã D̃^-½ = D̃^-½ (D − A) D̃^-½.

    Ã and D̃ are the adjacency and the degrees with self-loops. Dividing by ‖Z‖² keeps embeddings that shrink from
    passing for smooth ones.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        num_nodes = matrix.shape[0]
        degree = np.diff(matrix.indptr)
        row = torch.from_numpy(np.arange(num_nodes, dtype=np.int32).repeat(degree))
        column = torch.from_numpy(matrix.indices)
        self._adjacency = SparseMatrix(Pattern(row, column, (num_nodes, num_nodes)), torch.ones(len(row)))
        self._degree = torch.from_numpy(degree)[:, None]
        self._inverse_root_degree = torch.from_numpy((degree + 1.0) ** -0.5)[:, None]

    def __call__(self, z: Tensor, lengths: Tensor) -> float:
        norm = lengths.norm().item()
        if norm == 0:
            return math.nan
        energy = 0.0
        for channels in z.split(CHANNELS_AT_A_TIME, dim=1):
            scaled = channels.double().mul_(self._inverse_root_degree / norm)
            centred = scaled.sub_(scaled.mean(0)).float()  # D − A ignores a constant, which would cost float32 digits.
            differences = self._degree * centred - self._adjacency @ centred
            energy += (centred * differences).sum().item()
        return max(0.0, energy)


class SampledEnergy:
    """The same from a sample of the edges, as the sum over links of ‖z_i / √d̃_i − z_j / √d̃_j‖², over ‖Z‖²."""

    def __init__(self, graph: Graph) -> None:
        self._ends = torch.from_numpy(edges_to_judge_by(graph))
        self._inverse_root_degree = torch.from_numpy((np.diff(incoming(graph).starts) + 1.0) ** -0.5)[:, None]
        num_links = graph.num_edges / 2 if graph.undirected else graph.num_edges
        self._links_for_each = num_links / self._ends.shape[1]

    def __call__(self, z: Tensor, lengths: Tensor) -> float:
        norm = lengths.norm().item()
        if norm == 0:
            return math.nan
        energy = 0.0
        for ends in self._ends.split(NODES_AT_A_TIME, dim=1):
            source, target = z[ends] * self._inverse_root_degree[ends] / norm
            energy += (source - target).square().sum().item()
        return energy * self._links_for_each


class MadGap:
    """The mean of 1 − cos(z_i, z_j) over remote pairs, less that over near pairs. NaN if there is no pair of one kind.

    Pairs are remote from `REMOTE_HOPS` hops on, and near up to `NEAR_HOPS`. They run from a few sampled sources to a
    sample of targets.
    """

    def __init__(self, matrix: Adjacency) -> None:
        num_nodes = len(matrix.indptr) - 1
        num_sources = np.clip(SEARCH_BUDGET // (len(matrix.indices) + num_nodes), FEWEST_SOURCES, MOST_SOURCES)
        rng = np.random.default_rng(0)
        self._sources = rng.permutation(num_nodes)[:num_sources]
        self._targets = rng.permutation(num_nodes)[:MOST_TARGETS]
        within = reached_by_hops(matrix, self._sources, self._targets, REMOTE_HOPS - 1)
        is_remote = ~within[-1]
        is_near = within[NEAR_HOPS] & ~within[0]
        self._weights = _averaging_weights(is_remote) - _averaging_weights(is_near)

    def __call__(self, z: Tensor) -> float:
        """The weights w sum to 0, so Σ w_ij (1 − cos_ij) = −Σ w_ij cos_ij."""
        sources = normalized(z[self._sources])
        targets = normalized(z[self._targets])
        return -(sources * (self._weights @ targets)).sum().item()


def reached_by_hops(matrix: Adjacency, sources: np.ndarray, targets: np.ndarray, hops: int) -> np.ndarray:
    """[hops + 1, num_sources, num_targets]: whether a target is at most so many hops from a source, of up to 64.

    All sources search at once. A node has a bit for each, and in a hop it takes on the bits of its neighbours.
    """
    dtype = np.min_scalar_type(2 ** len(sources) - 1)
    bits = (2 ** np.arange(len(sources), dtype=np.uint64)).astype(dtype)
    reached = np.zeros(len(matrix.indptr) - 1, dtype)
    reached[sources] = bits
    connected = np.flatnonzero(np.diff(matrix.indptr))  # `reduceat` has no result for an empty row.
    at_targets = [reached[targets]]
    for _ in range(hops):
        reached[connected] |= np.bitwise_or.reduceat(reached[matrix.indices], matrix.indptr[connected])
        at_targets.append(reached[targets])
    return (np.stack(at_targets)[:, None] & bits[:, None]) != 0


def _averaging_weights(is_pair: np.ndarray) -> Tensor:
    """[num_sources, num_targets]: they take each source's mean over its pairs, then the mean over sources with any."""
    pairs_per_source = is_pair.sum(1, keepdims=True)
    within_source = torch.from_numpy(is_pair / pairs_per_source.clip(min=1))
    return within_source / int(np.count_nonzero(pairs_per_source))
