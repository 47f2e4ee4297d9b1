"""A graph in the forms that PyG's layers are quickest with."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor
from torch_geometric import EdgeIndex, utils
from torch_geometric.data import Batch
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from gnnrun.data.graph import Graph

SPARSE_BELOW = 0.1
"""The share of features that are not zero. At Amazon Photo's third, sparse features are slower than dense ones."""
MATRIX_FROM_EDGES = 20_000
"""Fewer edges do not repay making a sparse matrix for one step."""
MATRIX_FROM_NUMBERS = 300_000
"""With fewer numbers in all messages, as on Cora at width 16, a list of edges is quicker even than a kept matrix."""


@dataclass(frozen=True, kw_only=True)
class Edges:
    """All of a graph or a batch but its features. Each form is made once, when a layer first asks for it."""

    num_nodes: int
    edge_index: Tensor
    edge_weight: Tensor | None = None
    edge_attr: Tensor | None = None
    edge_type: Tensor | None = None
    node_type: Tensor | None = None
    pos: Tensor | None = None
    batch: Tensor | None = None
    identity: Tensor | None = None
    """Which sensor each node is."""
    num_graphs: int = 1
    undirected: bool = False
    is_reused: bool = True

    @classmethod
    def of(cls, graph: Graph) -> "Edges":
        return cls(**tensors_of(graph), batch=graph.batch, num_graphs=graph.num_graphs, undirected=graph.undirected)

    @classmethod
    def of_batch(cls, batch: Batch, is_reused: bool) -> "Edges":
        fields = {name: value for name, value in batch if name in cls.__dataclass_fields__}
        return cls(**fields, num_graphs=batch.num_graphs, is_reused=is_reused)

    @cached_property
    def log_degrees(self) -> Tensor:
        return torch.bincount(self.edge_index[1], minlength=self.num_nodes).log1p()[:, None]

    @cached_property
    def adjacency(self) -> Tensor:
        """For layers that take no weights beside a list of edges. A matrix has them in it."""
        if self._suits_a_list and self.edge_weight is None:
            return self.edge_index
        return self._matrix(self.edge_index, self.edge_weight)

    def normalised(self, width: int) -> tuple[Tensor, Tensor | None]:
        """As GCN has it, for messages of that width. All layers share it, which `cached=True` would not give."""
        is_little = width * self.edge_index.shape[1] < MATRIX_FROM_NUMBERS
        return self._normalised_list if is_little or self._suits_a_list else (self._normalised_matrix, None)

    @cached_property
    def scaled(self) -> Tensor:
        """Divided by the largest degree, so that its powers stay small."""
        weight = torch.ones(self.edge_index.shape[1]) if self.edge_weight is None else self.edge_weight
        return self._matrix(self.edge_index, weight / utils.scatter(weight.abs(), self.edge_index[1]).max())

    @cached_property
    def sorted_index(self) -> EdgeIndex:
        """It keeps its transpose too, but only `GraphConv` makes use of that."""
        index = EdgeIndex(self.edge_index.contiguous(), sparse_size=(self.num_nodes, self.num_nodes))
        return index.sort_by("col")[0].fill_cache_()

    @cached_property
    def features(self) -> Tensor | None:
        """Each edge's features and weight, for layers with learned messages."""
        columns = [values for values in (self.edge_attr, self.edge_weight) if values is not None]
        return torch.column_stack(columns) if columns else None

    @cached_property
    def with_loops(self) -> tuple[Tensor, Tensor | None]:
        return utils.add_self_loops(self.edge_index, self.features, 0.0, self.num_nodes)

    @cached_property
    def types_with_loops(self) -> tuple[Tensor, Tensor | None]:
        """The features are the types of the edge and of its ends, one-hot."""
        types = [self.edge_type, *self.node_type[self.edge_index]]
        one_hot = torch.cat([F.one_hot(values) for values in types], 1).float()
        return utils.add_self_loops(self.edge_index, one_hot, 0.0, self.num_nodes)

    @cached_property
    def opposite(self) -> Tensor:
        """Of each edge of an undirected graph, the number of its mirror."""
        source, target = self.edge_index
        forward = (source * self.num_nodes + target).argsort()
        backward = (target * self.num_nodes + source).argsort()
        return torch.empty_like(forward).index_copy_(0, forward, backward)

    def dropped(self, rate: float) -> "Edges":
        edge_index, kept = utils.dropout_edge(self.edge_index, rate, force_undirected=self.undirected)
        weight = None if self.edge_weight is None else self.edge_weight[kept]
        return replace(self, edge_index=edge_index, edge_weight=weight, is_reused=False)

    @property
    def _suits_a_list(self) -> bool:
        return not self.is_reused and self.edge_index.shape[1] < MATRIX_FROM_EDGES

    @cached_property
    def _normalised_list(self) -> tuple[Tensor, Tensor]:
        return gcn_norm(self.edge_index, self.edge_weight, self.num_nodes)

    @cached_property
    def _normalised_matrix(self) -> Tensor:
        return self._matrix(*self._normalised_list)

    def _matrix(self, edge_index: Tensor, weight: Tensor | None) -> Tensor:
        return utils.to_torch_csr_tensor(edge_index.flip(0), weight, size=self.num_nodes)


def tensors_of(graph: Graph) -> dict:
    """What both `Edges` and PyG's `Data` take."""
    names = ("num_nodes", "edge_index", "edge_weight", "edge_attr", "edge_type", "node_type", "pos")
    identity = None if graph.sensors is None else graph.sensors.identity
    return {name: getattr(graph, name) for name in names} | {"identity": identity}


def sparse_if_quicker(x: Tensor) -> Tensor:
    return x.to_sparse_csr() if x.is_sparse or x.count_nonzero() < SPARSE_BELOW * x.numel() else x


def dropout(x: Tensor | None, rate: float, training: bool) -> Tensor | None:
    if x is None or not rate or not training:
        return x
    return F.dropout(x, rate) if x.layout is torch.strided else _with_values(x, F.dropout(x.values(), rate))


def scaled_columns(x: Tensor, factors: Tensor) -> Tensor:
    return x * factors if x.layout is torch.strided else _with_values(x, x.values() * factors[x.col_indices()])


def scaled_rows(x: Tensor, factors: Tensor) -> Tensor:
    if x.layout is torch.strided:
        return x * factors[:, None]
    return _with_values(x, x.values() * factors.repeat_interleave(x.crow_indices().diff()))


def _with_values(x: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), values, x.shape)
