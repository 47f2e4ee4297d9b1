"""The operator of a batch whose members are signals on one graph, such as users' ratings on a graph of items.

It is copies of one block along the diagonal. A product costs as much for each entry with 2 channels as with 16, so
narrow signals are laid side by side as the channels of one graph, and multiplied by the block alone.
"""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.sparse import Pattern, SparseMatrix

NARROW_BELOW = 16


class Copies(SparseMatrix):
    def __init__(self, whole: SparseMatrix, block: SparseMatrix) -> None:
        super().__init__(whole.pattern, whole.values, whole.symmetric)
        self._block = block

    def product(self, dense: Tensor, transposed: bool = False) -> Tensor:
        width = dense.shape[1]
        if width >= NARROW_BELOW:
            return super().product(dense, transposed)
        num_nodes = self._block.shape[0]
        side_by_side = dense.detach().unflatten(0, (-1, num_nodes)).transpose(0, 1).flatten(1)
        out = dense.new_empty(dense.shape)  # Not a view, so that the caller may overwrite it.
        by_node = out.view(-1, num_nodes, width).transpose(0, 1)
        by_node.copy_(self._block.product(side_by_side, transposed).view(by_node.shape))
        return out


def with_copies_found(operator: SparseMatrix, graph: Graph) -> SparseMatrix:
    """The same matrix. The blocks are compared, since dropping edges or a probe can make them differ."""
    num_copies = graph.num_graphs
    if not graph.members.share_edges or num_copies == 1 or operator.values.requires_grad:
        return operator
    num_nodes, extra_nodes = divmod(graph.num_nodes, num_copies)
    if extra_nodes or len(operator.values) % num_copies:
        return operator

    pattern = operator.pattern
    order = (pattern.row // num_nodes).int().argsort(stable=True).view(num_copies, -1)
    first_nodes = num_nodes * torch.arange(num_copies, device=order.device)[:, None]
    rows = pattern.row[order] - first_nodes
    columns = pattern.column[order] - first_nodes
    values = operator.values[order]
    if not all((of_copies == of_copies[0]).all() for of_copies in (rows, columns, values)):
        return operator
    block = Pattern(rows[0].clone(), columns[0].clone(), (num_nodes, num_nodes))
    return Copies(operator, SparseMatrix(block, values[0].clone()))
