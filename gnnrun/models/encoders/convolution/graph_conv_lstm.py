"""GraphConvLSTM, for nodes whose features are a window of time."""

import torch
import torch.nn.functional as F
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.remedies import RowNorm, drop_edges
from gnnrun.models.operator import propagation
from gnnrun.options import Count, Depth, FeatureNorm, Normalization, Rate, Width

SHORTEST_HALVED = 16


class GraphConvLSTM(Encoder):
    """Each layer is a graph convolution at every step, W_self·h + W_neigh·S·h, then a convolution along each node's
    time, which halves a window longer than 16 steps. An LSTM then reads each node, and its states are averaged.

    The convolutions read each channel's shape, with the window's own level and spread taken out, since those differ
    from wearer to wearer. The level, spread, roughness and peaks go straight to the output, through weights of each
    sensor's own, and `shape_dropout` is the chance that a node must do with them alone in training. Other features,
    such as the sensor's identity, are added at the first layer.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        steps: int,
        channels: int,
        nodes: int,
        layers: Depth = 2,
        hidden: Width = 32,
        dropout: Rate = 0.0,
        kernel: Count = 5,
        shape_dropout: Rate = 0.0,
        self_loops: bool = False,
        normalization: Normalization = "mean",
        feature_norm: FeatureNorm = "batch",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        if not steps:
            raise InputError("model=graph_conv_lstm needs a time axis, which windows of a series have. Use model=gcn.")
        if feature_norm == "pair":
            raise InputError("model=graph_conv_lstm takes feature_norm=none, batch or layer.")
        self.steps, self.channels, self.drop_edge, self.reach = steps, channels, drop_edge, layers
        self.operator, self.needs_degrees = (self_loops, normalization), normalization != "none"
        self.static, self.shape_dropout = nn.Linear(in_channels - steps * channels, hidden, bias=False), shape_dropout
        self.by_sensor = nn.Parameter(torch.randn(nodes, 5 * channels, out_channels) / (15 * channels * nodes) ** 0.5)
        self.space = nn.ModuleList(nn.Linear(2 * width, hidden) for width in [channels] + [hidden] * (layers - 1))
        halved = (steps > SHORTEST_HALVED * 2**layer for layer in range(layers))
        self.time = nn.ModuleList(nn.Conv1d(hidden, hidden, kernel, 1 + halve, kernel // 2) for halve in halved)
        self.norms = nn.ModuleList(RowNorm(feature_norm, hidden) for _ in range(layers))
        self.lstm, self.output = nn.LSTM(hidden, hidden, batch_first=True), nn.Linear(2 * hidden, out_channels)
        self.dropout, self.floats_per_node = Dropout(dropout), 8 * steps * hidden

    def forward(self, graph: Graph) -> Encoding:
        if self.training:
            graph = drop_edges(graph, self.drop_edge)
        operator, count = propagation(graph, *self.operator), self.steps * self.channels
        readings = graph.x[:, :count].unflatten(1, (self.steps, self.channels))
        seen: list[torch.Tensor] = []
        level = readings.mean(1, keepdim=True)
        spread = ((readings - level).square().mean(1, keepdim=True) + 1e-4).sqrt()
        roughness = readings.diff(dim=1, prepend=readings[:, :1]).abs().mean(1, keepdim=True) + 3e-3
        peaks = torch.stack([readings.amax(1), readings.amin(1)], 1).sub(level).abs() + 2e-2
        summary = torch.cat([level, spread.log() + 1, roughness.log() + 2, peaks.log()], 1).flatten(1)
        rows = (readings - level) / (spread + 0.1)
        for space, time, norm in zip(self.space, self.time, self.norms, strict=True):
            rows = space(torch.cat([rows, (operator @ rows.flatten(1)).view(rows.shape)], 2))
            rows = rows if seen else rows + self.static(graph.x[:, count:])[:, None]
            rows = time(F.relu(rows).mT).mT
            rows = self.dropout(F.relu(norm(rows.flatten(0, 1), graph))).view(rows.shape)
            seen.append(rows.mean(1))
        states = self.lstm(rows)[0]
        shape = self.output(torch.cat([states.mean(1), states[:, -1]], 1))
        shape = F.dropout1d(shape[:, None], self.shape_dropout, self.training)[:, 0]
        assert graph.sensors is not None
        return Encoding(shape + (summary[:, None] @ self.by_sensor.index_select(0, graph.sensors.identity))[:, 0], seen)
