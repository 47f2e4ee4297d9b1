"""The encoders that are a stack of one layer."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as gnn
from torch_geometric.typing import OptTensor

from benchmarks.rivals.edges import Edges
from benchmarks.rivals.frame import Layers, Network, Sizes, two_layers


class MPNNConv(gnn.MessagePassing):
    """The first linear map of each message is taken for the nodes, and not for the edges."""

    def __init__(self, in_channels: int, out_channels: int, hidden: int, edge_dim: int | None) -> None:
        super().__init__("mean")
        self.ends = nn.Linear(in_channels, 3 * hidden)
        self.of_edge = nn.Linear(edge_dim, hidden, bias=False) if edge_dim else None
        self.of_message = nn.Linear(hidden, hidden)
        self.received = nn.Linear(hidden, hidden, bias=False)
        self.last = nn.Linear(hidden, out_channels)

    def forward(self, x: Tensor, edge_index: Tensor, edge_attr: OptTensor) -> Tensor:
        target, source, own = self.ends(x).chunk(3, dim=1)
        aggregated = self.propagate(edge_index, target=target, source=source, edge_attr=edge_attr)
        return self.last((own + self.received(aggregated)).relu())

    def message(self, target_i: Tensor, source_j: Tensor, edge_attr: OptTensor) -> Tensor:
        both = target_i + source_j
        return self.of_message((both if edge_attr is None else both + self.of_edge(edge_attr)).relu())


class GeneralConv(nn.Module):
    def __init__(self, in_channels: int, out_channels: int, hidden: int) -> None:
        super().__init__()
        self.message = nn.Linear(in_channels, hidden)
        self.mean = gnn.SimpleConv("mean")
        self.update = two_layers(2 * hidden, hidden, out_channels)

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        own = self.message(x)
        return self.update(torch.cat([self.mean(own, adjacency), own], 1))


class FeaturelessLayers(Layers):
    """For nodes that are known only by their id, which PyG's relational layers take as None."""

    def features(self, x: Tensor) -> None:
        return None


def _adjacency(edges: Edges) -> tuple:
    return (edges.adjacency,)


def _with_features(edges: Edges) -> tuple:
    return edges.edge_index, edges.features


def _with_types(edges: Edges) -> tuple:
    return edges.edge_index, edges.edge_type


def mlp(sizes: Sizes) -> Network:
    return Layers(sizes, nn.Linear, lambda edges: ())


def gcn(sizes: Sizes) -> Network:
    return Layers(sizes, partial(gnn.GCNConv, normalize=False), lambda edges: edges.normalised(sizes.hidden))


def simple(sizes: Sizes) -> Network:
    return Layers(sizes, partial(gnn.GraphConv, aggr="mean"), lambda edges: (edges.sorted_index,), takes_sparse=False)


def sage(sizes: Sizes) -> Network:
    return Layers(sizes, gnn.SAGEConv, _adjacency, takes_sparse=False)


class DegreeSAGEConv(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.conv = gnn.SAGEConv(before, after)
        self.of_degree = nn.Parameter(torch.zeros(after))

    def forward(self, x: Tensor, adjacency: Tensor, log_degrees: Tensor) -> Tensor:
        return self.conv(x, adjacency) + log_degrees * self.of_degree


def tuned_sage(sizes: Sizes) -> Network:
    return Layers(sizes, DegreeSAGEConv, lambda edges: (edges.adjacency, edges.log_degrees))


def gin(sizes: Sizes) -> Network:
    def conv(before: int, after: int) -> nn.Module:
        return gnn.GINConv(two_layers(before, sizes.hidden, after))

    return Layers(sizes, conv, _adjacency, takes_sparse=False)


def general(sizes: Sizes) -> Network:
    return Layers(sizes, partial(GeneralConv, hidden=sizes.hidden), _adjacency)


def filters(sizes: Sizes) -> Network:
    conv = partial(gnn.TAGConv, K=sizes.options["taps"] - 1, normalize=False)
    activation = F.relu if "activation" in sizes.options else nn.Identity()
    return Layers(
        sizes, conv, lambda edges: (edges.scaled,), takes_sparse=False, linear_output=True, activation=activation
    )


def attention(conv: Callable[..., nn.Module], sizes: Sizes, with_types: bool = False) -> Network:
    edge_dim = sizes.shape.relations + 2 * sizes.shape.node_types if with_types else sizes.edge_dim
    make = partial(conv, dropout=sizes.options["attention_dropout"], add_self_loops=False, edge_dim=edge_dim)
    heads = sizes.options["heads"]
    return Layers(
        sizes,
        lambda before, after: make(before, after // heads, heads),
        lambda edges: edges.types_with_loops if with_types else edges.with_loops,
        make_output_conv=make,
        activation=F.elu,
    )


def gatv2_conv(*widths: int, **options: object) -> nn.Module:
    """Without the biases of its two linear maps, which gnnrun's layer does not have."""
    conv = gnn.GATv2Conv(*widths, **options)
    conv.lin_l.bias = conv.lin_r.bias = None
    return conv


def mpnn(sizes: Sizes) -> Network:
    return Layers(sizes, partial(MPNNConv, hidden=sizes.hidden, edge_dim=sizes.edge_dim), _with_features)


def pointnet(sizes: Sizes) -> Network:
    def conv(before: int, after: int) -> nn.Module:
        return gnn.PointNetConv(two_layers(before + sizes.shape.dimensions, sizes.hidden, after), add_self_loops=False)

    return Layers(sizes, conv, lambda edges: (edges.pos, edges.with_loops[0]), takes_sparse=False)


def rgcn(sizes: Sizes) -> Network:
    """`FastRGCNConv` copies a matrix for each edge, which is the quicker way only where that is a single row."""
    relations = {"num_relations": sizes.shape.relations, "num_bases": sizes.options["bases"]}
    if sizes.in_channels == sizes.shape.nodes:
        return FeaturelessLayers(sizes, partial(gnn.FastRGCNConv, **relations), _with_types)
    return Layers(sizes, partial(gnn.RGCNConv, **relations), _with_types, takes_sparse=False)


def gine(sizes: Sizes) -> Network:
    def conv(before: int, after: int) -> nn.Module:
        return gnn.GINEConv(two_layers(before, sizes.hidden, after), edge_dim=sizes.edge_dim)

    return Layers(sizes, conv, _with_features)


def gated_gcn(sizes: Sizes) -> Network:
    return Layers(sizes, partial(gnn.ResGatedGraphConv, edge_dim=sizes.edge_dim), _with_features)


def pna(sizes: Sizes) -> Network:
    kinds = {name: list(sizes.options[name]) for name in ("aggregators", "scalers")}
    conv = partial(gnn.PNAConv, **kinds, deg=torch.tensor(sizes.shape.degree_histogram), edge_dim=sizes.edge_dim)
    return Layers(sizes, conv, _with_features, linear_output=True)


def plain(sizes: Sizes) -> Network:
    """The layer that `model=pyg` names, as a plain script has it."""
    return Layers(sizes, getattr(gnn, sizes.options["conv"]), lambda edges: (edges.edge_index,), takes_sparse=False)
