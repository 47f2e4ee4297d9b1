"""The encoders that are more than a stack of one layer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as gnn
from torch_geometric import utils

from benchmarks.rivals.edges import Edges, dropout
from benchmarks.rivals.frame import Network, Sizes, two_layers


class SGC(Network):
    """It propagates the features once, and from then on is a linear map."""

    takes_sparse = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.conv = gnn.SGConv(sizes.in_channels, sizes.out_channels, sizes.config.layers, cached=True)

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        return self.conv(self.dropped_features(x, 0.0), edges.adjacency)


class APPNP(Network):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.rate = sizes.config.dropout
        self.mlp = two_layers(sizes.in_channels, sizes.hidden, sizes.out_channels).insert(2, nn.Dropout(self.rate))
        self.spread = gnn.APPNP(sizes.config.layers, alpha=0.1, normalize=False)

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        x = self.mlp(dropout(x, self.rate, self.training))
        return self.spread(x, *edges.normalised(x.shape[1]))


class GCNII(Network):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__(nn.Linear(sizes.hidden, sizes.out_channels))
        self.first = nn.Linear(sizes.in_channels, sizes.hidden)
        depths = range(1, sizes.config.layers + 1)
        self.convs = nn.ModuleList(gnn.GCN2Conv(sizes.hidden, 0.1, 0.5, depth, normalize=False) for depth in depths)
        self.rate = sizes.config.dropout

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        x = initial = self.first(dropout(x, self.rate, self.training)).relu()
        for conv in self.convs:
            x = conv(dropout(x, self.rate, self.training), initial, *edges.normalised(x.shape[1])).relu()
        return dropout(x, self.rate, self.training)


class GraphUNet(Network):
    takes_sparse = False

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.unet = gnn.GraphUNet(sizes.in_channels, sizes.hidden, sizes.out_channels, sizes.config.layers // 2)
        self.rate = sizes.options["input_dropout"]
        self.drop_edge = sizes.config.drop_edge

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        edges = edges.dropped(self.drop_edge) if self.training else edges
        return self.unet(self.dropped_features(x, self.rate), edges.edge_index)


class GPS(Network):
    def __init__(self, sizes: Sizes) -> None:
        hidden = sizes.hidden
        super().__init__(nn.Linear(hidden, sizes.out_channels))
        self.rate = sizes.config.dropout
        self.first = nn.Linear(sizes.in_channels, hidden)
        self.convs = nn.ModuleList()
        for _ in range(sizes.config.layers):
            local = gnn.GINEConv(two_layers(hidden, hidden, hidden), edge_dim=sizes.edge_dim)
            self.convs.append(gnn.GPSConv(hidden, local, sizes.options["heads"], self.rate))

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        x = self.first(dropout(x, self.rate, self.training))
        for conv in self.convs:
            x = conv(x, edges.edge_index, edges.batch, edge_attr=edges.features)
        return x


class DMPNN(Network):
    """In plain torch, as Chemprop has it."""

    def __init__(self, sizes: Sizes) -> None:
        hidden = sizes.hidden
        super().__init__(nn.Linear(hidden, sizes.out_channels))
        self.source = nn.Linear(sizes.in_channels, hidden, bias=False)
        self.edge = nn.Linear(sizes.edge_dim, hidden, bias=False)
        self.message = nn.Linear(hidden, hidden, bias=False)
        self.own = nn.Linear(sizes.in_channels, hidden)
        self.received = nn.Linear(hidden, hidden, bias=False)
        self.dropout = nn.Dropout(sizes.config.dropout)
        self.num_rounds = sizes.config.layers - 1

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        source, target = edges.edge_index
        start = self.source(x).index_select(0, source) + self.edge(edges.features)
        states = start.relu()
        for _ in range(self.num_rounds):
            at_nodes = utils.scatter(states, target, dim_size=len(x))
            messages = at_nodes.index_select(0, source) - states.index_select(0, edges.opposite)
            states = self.dropout((start + self.message(messages)).relu())
        return self.dropout((self.own(x) + self.received(utils.scatter(states, target, dim_size=len(x)))).relu())


class GraphConvLSTM(Network):
    """In plain torch, but for the mean over neighbours."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        hidden, shape, kernel = sizes.hidden, sizes.shape, sizes.options["kernel"]
        self.window = (shape.steps, shape.channels)
        self.mean = gnn.SimpleConv("mean")
        self.static = nn.Linear(sizes.in_channels - shape.steps * shape.channels, hidden, bias=False)
        self.by_sensor = nn.Parameter(0.1 * torch.randn(shape.nodes, 5 * shape.channels, sizes.out_channels))
        self.space, self.time, self.norms = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for index in range(sizes.config.layers):
            stride = 2 if shape.steps > 16 * 2**index else 1
            self.space.append(nn.Linear(2 * (hidden if index else shape.channels), hidden))
            self.time.append(nn.Conv1d(hidden, hidden, kernel, stride, padding=kernel // 2))
            self.norms.append(nn.BatchNorm1d(hidden))
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.output = nn.Linear(2 * hidden, sizes.out_channels)

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        readings, others = x.tensor_split([self.window[0] * self.window[1]], 1)
        readings = readings.detach().unflatten(1, self.window)
        level = readings.mean(1)
        centred = readings - level[:, None]
        spread = centred.square().mean(1).sqrt()
        ranges = [spread, readings.diff(dim=1).abs().mean(1), centred.amax(1), -centred.amin(1)]
        statistics = torch.cat([level, (torch.cat(ranges, 1).abs() + 0.01).log()], 1)

        x = centred / (spread[:, None] + 0.1)
        for index, (space, time, norm) in enumerate(zip(self.space, self.time, self.norms, strict=True)):
            x = space(torch.cat([x, self.mean(x.flatten(1), edges.adjacency).view(x.shape)], 2))
            if not index:
                x = x + self.static(others)[:, None]
            x = F.relu(norm(time(x.relu().mT))).mT
        states, _ = self.lstm(x)
        from_statistics = (statistics[:, None] @ self.by_sensor.index_select(0, edges.identity)).squeeze(1)
        return self.output(torch.cat([states.mean(1), states[:, -1]], 1)) + from_statistics


class Dense(Network):
    """In plain torch. With one layer it is `model=linear`."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        inputs, outputs = sizes.shape.nodes * sizes.in_channels, sizes.shape.nodes * sizes.out_channels
        self.mlp = two_layers(inputs, sizes.hidden, outputs) if sizes.config.layers else nn.Linear(inputs, outputs)

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        return self.mlp(x.view(edges.num_graphs, -1)).view(len(x), -1)


class FlatMLP(Network):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.nodes = sizes.shape.nodes
        self.mlp = two_layers(self.nodes * (self.nodes + sizes.in_channels), sizes.hidden, sizes.out_channels)

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        padding = {"max_num_nodes": self.nodes, "batch_size": edges.num_graphs}
        adjacency = utils.to_dense_adj(edges.edge_index, edges.batch, **padding)
        x, _ = utils.to_dense_batch(x, edges.batch, **padding)
        return self.mlp(torch.cat([adjacency, x], 2).flatten(1)).index_select(0, edges.batch)


class Table(Network):
    """In plain torch, since PyG's `Node2Vec` needs a compiled extension."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.rows = nn.Parameter(0.1 * torch.randn(sizes.shape.nodes, sizes.out_channels))

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        return self.rows
