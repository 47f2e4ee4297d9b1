"""gnnrun's encoders, written with PyG at its best.

Each has the sizes of the run that it is timed against. It gets sparse features where its first layer takes them, and
caches what it can. `RIVALS` lists the forms of each, of which the fastest is timed.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as gnn
from torch_geometric import utils

from gnnrun.runs.experiment import Experiment

SPARSE_BELOW = 0.1
HEADS = 8


class Inputs:
    """What a model is built from, and what it reads."""

    def __init__(self, experiment: Experiment) -> None:
        self.config = experiment.config
        self.graph = experiment.task.graph
        self.hidden = self.config.hidden
        self.in_channels = self.graph.x.shape[1]
        self.out_channels = experiment.task.predictor.out_channels

    def widths(self) -> list[tuple[int, int]]:
        return list(pairwise([self.in_channels, *[self.hidden] * (self.config.layers - 1), self.out_channels]))

    def dense_features(self) -> Tensor:
        return self.graph.x.to_dense()

    def best_features(self) -> Tensor:
        x = self.dense_features()
        return x.to_sparse_csr() if x.count_nonzero() < SPARSE_BELOW * x.numel() else x

    def adjacency(self) -> Tensor:
        return utils.to_torch_csr_tensor(self.graph.edge_index.flip(0), size=self.graph.num_nodes)

    def edges_with_loops(self) -> Tensor:
        return utils.add_self_loops(self.graph.edge_index, num_nodes=self.graph.num_nodes)[0]


def dropout(x: Tensor | None, rate: float, training: bool) -> Tensor | None:
    if x is None or not rate or not training:
        return x
    if x.layout is torch.strided:
        return F.dropout(x, rate)
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), F.dropout(x.values(), rate), x.shape)


class Layers(nn.Module):
    """Dropout, a layer and an activation, in turn. Each layer is also given `edges`."""

    def __init__(self, inputs: Inputs, convs: list, x: Tensor | None, *edges: Tensor, activation=F.relu) -> None:
        super().__init__()
        self.convs = nn.ModuleList(convs)
        self.x = x
        self.edges = edges
        self.rate = inputs.config.dropout
        self.drop_edge = inputs.config.drop_edge
        self.activation = activation

    def forward(self) -> Tensor:
        edges = self.edges
        if self.drop_edge and self.training:
            edges = utils.dropout_edge(edges[0], self.drop_edge, force_undirected=True)[:1]
        x = self.x
        for conv in self.convs[:-1]:
            x = self.activation(conv(dropout(x, self.rate, self.training), *edges))
        return self.convs[-1](dropout(x, self.rate, self.training), *edges)


class APPNP(nn.Module):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        linears = [nn.Linear(inputs.in_channels, inputs.hidden), nn.Linear(inputs.hidden, inputs.out_channels)]
        self.mlp = Layers(inputs, linears, inputs.best_features())
        self.spread = gnn.APPNP(inputs.config.layers, alpha=0.1, cached=True)
        self.adjacency = inputs.adjacency()

    def forward(self) -> Tensor:
        return self.spread(self.mlp(), self.adjacency)


class GCNII(nn.Module):
    def __init__(self, inputs: Inputs) -> None:
        super().__init__()
        self.first = nn.Linear(inputs.in_channels, inputs.hidden)
        depths = range(1, inputs.config.layers + 1)
        self.convs = nn.ModuleList(gnn.GCN2Conv(inputs.hidden, 0.1, 0.5, depth, cached=True) for depth in depths)
        self.last = nn.Linear(inputs.hidden, inputs.out_channels)
        self.x = inputs.best_features()
        self.adjacency = inputs.adjacency()
        self.rate = inputs.config.dropout

    def forward(self) -> Tensor:
        x = initial = self.first(dropout(self.x, self.rate, self.training)).relu()
        for conv in self.convs:
            x = conv(dropout(x, self.rate, self.training), initial, self.adjacency).relu()
        return self.last(dropout(x, self.rate, self.training))


class MPNNConv(gnn.MessagePassing):
    """The first linear map of each message is taken for the nodes, and not for the edges."""

    def __init__(self, in_channels: int, hidden: int, out_channels: int) -> None:
        super().__init__("mean")
        self.ends = nn.Linear(in_channels, 3 * hidden)
        self.of_message = nn.Linear(hidden, hidden)
        self.received = nn.Linear(hidden, hidden, bias=False)
        self.last = nn.Linear(hidden, out_channels)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        target, source, own = self.ends(x).chunk(3, dim=1)
        aggregated = self.propagate(edge_index, target=target, source=source)
        return self.last((own + self.received(aggregated)).relu())

    def message(self, target_i: Tensor, source_j: Tensor) -> Tensor:
        return self.of_message((target_i + source_j).relu())


def gcn(inputs: Inputs) -> nn.Module:
    is_fixed = not inputs.config.drop_edge
    convs = [gnn.GCNConv(*widths, cached=is_fixed) for widths in inputs.widths()]
    return Layers(inputs, convs, inputs.best_features(), inputs.adjacency() if is_fixed else inputs.graph.edge_index)


def sage(inputs: Inputs) -> nn.Module:
    convs = [gnn.SAGEConv(*widths) for widths in inputs.widths()]
    return Layers(inputs, convs, inputs.dense_features(), inputs.adjacency())


def gin(inputs: Inputs) -> nn.Module:
    convs = [
        gnn.GINConv(nn.Sequential(nn.Linear(before, inputs.hidden), nn.ReLU(), nn.Linear(inputs.hidden, after)))
        for before, after in inputs.widths()
    ]
    return Layers(inputs, convs, inputs.dense_features(), inputs.adjacency())


def attention(conv: type, inputs: Inputs) -> nn.Module:
    make = partial(conv, dropout=inputs.config.model.options["attention_dropout"], add_self_loops=False)
    *hidden, output = inputs.widths()
    convs = [*(make(before, after // HEADS, heads=HEADS) for before, after in hidden), make(*output)]
    return Layers(inputs, convs, inputs.best_features(), inputs.edges_with_loops(), activation=F.elu)


def mpnn(inputs: Inputs) -> nn.Module:
    convs = [MPNNConv(before, inputs.hidden, after) for before, after in inputs.widths()]
    return Layers(inputs, convs, inputs.dense_features(), inputs.graph.edge_index)


def rgcn(inputs: Inputs) -> nn.Module:
    """For nodes without features, which PyG's layer takes as None."""
    graph = inputs.graph
    bases = inputs.config.model.options["bases"]
    convs = [gnn.FastRGCNConv(*widths, graph.num_relations, num_bases=bases) for widths in inputs.widths()]
    return Layers(inputs, convs, None, graph.edge_index, graph.edge_type)


def plain(inputs: Inputs) -> nn.Module:
    """The layer that `model=pyg` names, as a plain script has it."""
    conv = getattr(gnn, inputs.config.model.options["conv"])
    convs = [conv(*widths) for widths in inputs.widths()]
    return Layers(inputs, convs, inputs.dense_features(), inputs.graph.edge_index)


RIVALS: dict[str, list[Callable[[Inputs], nn.Module]]] = {
    "gcn": [gcn],
    "sage": [sage],
    "gin": [gin],
    "appnp": [APPNP],
    "gcnii": [GCNII],
    "gat": [partial(attention, gnn.GATConv)],
    "gatv2": [partial(attention, gnn.GATv2Conv)],
    "mpnn": [mpnn],
    "rgcn": [rgcn],
    "pyg": [plain],
}
