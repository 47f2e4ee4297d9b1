"""Models for graphs whose edges or nodes have types."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.sparse import Linear, Pattern, Rows, SparseMatrix
from gnnrun.models.stack import Stack
from gnnrun.options import Count

NEEDS_TYPES = "needs edge types, and this graph has none. Use model=gcn, or name the column with dataset.edge_type."


def relational_operator(graph: Graph) -> SparseMatrix:
    """[N, N·R]: takes the weighted mean over each relation's neighbours, from rows laid out by node, then relation."""

    def build() -> SparseMatrix:
        assert graph.edge_type is not None
        (source, target), relations = graph.edge_index, graph.num_relations
        weight = torch.ones_like(source, dtype=torch.float32) if graph.edge_weight is None else graph.edge_weight
        slot = target * relations + graph.edge_type
        totals = weight.new_zeros(graph.num_nodes * relations).index_add(0, slot, weight)
        weight = weight / totals[slot].clamp(min=1e-30)
        pattern = Pattern(target, source * relations + graph.edge_type, (graph.num_nodes, graph.num_nodes * relations))
        return SparseMatrix(pattern, weight if graph.message_scale is None else weight * graph.message_scale)

    return graph.from_edges("relational", build)


class RGCNLayer(nn.Module):
    """h' = W₀·h + Σ_r W_r·mean_r(h_j) + b, where with bases W_r = Σ_b a_rb·V_b."""

    def __init__(self, inputs: int, outputs: int, relations: int, bases: int | None) -> None:
        super().__init__()
        self.own = Linear(inputs, outputs)
        bound = (6 / (inputs + outputs)) ** 0.5
        self.weights = nn.Parameter(torch.empty(inputs, bases or relations, outputs).uniform_(-bound, bound))
        self.mix = None if bases is None else nn.Parameter(nn.init.xavier_uniform_(torch.empty(relations, bases)))

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        weights = self.weights if self.mix is None else self.mix @ self.weights
        messages = (rows @ weights.flatten(1)).reshape(-1, weights.shape[2])
        return self.own(rows) + relational_operator(graph) @ messages


class RGCN(Stack):
    needs_degrees = True

    def __init__(self, *, relations: int, bases: Count | None = None, **stack: Any) -> None:
        if not relations:
            raise InputError(f"model=rgcn {NEEDS_TYPES}")
        super().__init__(lambda inputs, outputs, last: RGCNLayer(inputs, outputs, relations, bases), **stack)
        self.floats_per_node = 2 * relations * self.typical_width
