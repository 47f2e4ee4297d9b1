"""Graph U-Net: convolve, keep the best nodes, convolve there, and put the result back."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.encoders.convolution.gcn import GCNLayer
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.remedies import RowNorm, drop_edges
from gnnrun.models.layers.selection import membership, top_nodes
from gnnrun.models.sparse import Rows, features
from gnnrun.options import Depth, FeatureNorm, Normalization, Rate, Share, Skip, Width
from gnnrun.system.memory import require_memory

MOST_NODES = 20_000
BYTES_PER_COARSE_EDGE = 120
DENSE_ABOVE_EDGES = 10**6


class GraphUNet(Encoder):
    """`layers` GCN layers over (layers − 1) // 2 coarser levels. An even count puts two layers on the coarsest.

    `skip` joins the way down to the way up. A node that a level dropped keeps its last row in `Encoding.layers`.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        layers: Depth = 7,
        hidden: Width = 32,
        dropout: Rate = 0.0,
        input_dropout: Rate = 0.0,
        ratio: Share = 0.5,
        self_loops: bool = True,
        normalization: Normalization = "symmetric",
        skip: Skip = "residual",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        if skip == "initial":
            raise InputError("model=graph_unet joins its two halves with skip=residual, concat or none, not initial.")
        self.levels, self.ratio, self.skip, self.drop_edge = (layers - 1) // 2, ratio, skip, drop_edge
        self.first_up = layers - self.levels
        joined = hidden * (2 if skip == "concat" else 1)
        inputs = [in_channels] + [hidden] * (self.first_up - 1) + [joined] * self.levels
        outputs = [hidden] * (layers - 1) + [out_channels]
        self.layers = nn.ModuleList(
            GCNLayer(*widths, self_loops, normalization) for widths in zip(inputs, outputs, strict=True)
        )
        self.norms = nn.ModuleList(RowNorm(feature_norm, hidden) for _ in range(layers - 1))
        self.directions = nn.Parameter(torch.empty(self.levels, hidden).uniform_(-1, 1) / hidden**0.5)
        self.dropout, self.input_dropout = Dropout(dropout), Dropout(input_dropout)
        self.needs_degrees = normalization != "none"
        if not self.levels:
            self.idle |= dict.fromkeys(("skip", "model.ratio"), "the U-Net has no coarser level below layers=3")
        if layers == 1:
            self.idle |= dict.fromkeys(("hidden", "feature_norm", "dropout"), "with layers=1 there is no hidden layer")

    def forward(self, graph: Graph) -> Encoding:
        if self.training:
            graph = drop_edges(graph, self.drop_edge)
        inputs: Rows = self.input_dropout(features(graph))
        nodes = torch.arange(graph.num_nodes, device=graph.x.device)
        above: list[tuple[Graph, Tensor, Tensor, Tensor]] = []
        seen: list[Tensor] = []
        for index, layer in enumerate(self.layers):
            rows = layer(inputs, graph)
            if index == len(self.norms):
                break
            rows = F.relu(self.norms[index](rows, graph))
            seen.append(seen[-1].index_copy(0, nodes, rows) if above else rows)
            if index < self.levels:
                score = torch.tanh(rows @ F.normalize(self.directions[index], dim=0))
                kept = top_nodes(score, graph, self.ratio)
                above.append((graph, nodes, rows, kept))
                graph, nodes, rows = _coarsen(graph, kept), nodes[kept], (rows * score[:, None])[kept]
            elif index + 1 >= self.first_up:
                graph, nodes, earlier, kept = above.pop()
                rows = torch.zeros_like(earlier).index_copy(0, kept, rows.to(earlier.dtype))
                if self.skip != "none":
                    rows = torch.cat([earlier, rows], 1) if self.skip == "concat" else earlier + rows
            inputs = self.dropout(rows)
        return Encoding(rows, [*seen, rows])

    def conflicts(self, graph: Graph) -> list[str]:
        if self.levels and int(torch.bincount(membership(graph)).max()) > MOST_NODES:
            return [
                f"model=graph_unet squares the adjacency, so it takes at most {MOST_NODES:,} nodes. Try model=gcnii."
            ]
        require_memory(
            BYTES_PER_COARSE_EDGE * _expected_coarse_edges(graph, self.levels, self.ratio),
            "model=graph_unet joins nodes that are two hops apart, which on this graph",
            "Lower model.ratio or layers, or use model=gcnii.",
        )
        return []


def _expected_coarse_edges(graph: Graph, levels: int, ratio: float) -> float:
    """On all coarser levels. Each squares the degrees, so a hub makes a clique of its neighbours."""
    out_degree, in_degree = (torch.bincount(end, minlength=graph.num_nodes) for end in graph.edge_index)
    within_two_hops = ((in_degree + 1) * (out_degree + 1)).sum().item() / graph.num_nodes
    nodes = float(graph.num_nodes)
    largest_graph = float(torch.bincount(membership(graph)).max())
    edges = 0.0
    for _ in range(levels):
        nodes *= ratio
        largest_graph *= ratio
        degree = min(ratio * within_two_hops, largest_graph)
        edges += nodes * degree
        within_two_hops = degree**2
    return edges


def _coarsen(graph: Graph, kept: Tensor) -> Graph:
    """Joins the kept nodes that are at most two hops apart, so that dropping nodes does not cut the graph up."""
    source, target = graph.edge_index.cpu().numpy()
    count, chosen = graph.num_nodes, kept.cpu().numpy()
    reach = sparse.csr_array((np.ones(len(source), dtype=bool), (target, source)), shape=(count, count))
    reach = reach + sparse.eye_array(count, dtype=bool, format="csr")
    if reach.nnz > max(DENSE_ABOVE_EDGES, count**2 / 4):  # A hub's clique takes a sparse product minutes.
        into, out_of = (part.astype(np.float32).toarray() for part in (reach[chosen], reach[:, chosen]))
        pairs = sparse.coo_array(into @ out_of)
    else:
        pairs = (reach[chosen] @ reach[:, chosen]).tocoo()
    index = np.stack([pairs.col, pairs.row])[:, pairs.row != pairs.col]
    return Graph(
        x=torch.empty(len(kept), 0, device=kept.device),
        edge_index=torch.from_numpy(index).to(kept),
        batch=None if graph.batch is None else graph.batch[kept],
        num_graphs=graph.num_graphs,
    )
