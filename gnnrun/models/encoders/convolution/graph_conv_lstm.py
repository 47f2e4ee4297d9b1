"""GraphConvLSTM, for sensors whose features are a window of time: convolutions in space and time, then an LSTM."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.norm import make_norm
from gnnrun.models.operator import propagation
from gnnrun.options import Count, Depth, FeatureNorm, Normalization, Rate, Width

LONGEST_UNHALVED = 16
"""A layer halves a window of more steps than this."""
NUM_STATISTICS = 5
"""Of each channel: level, spread, roughness, and the two peaks."""


class GraphConvLSTM(Encoder):
    """The sum of two paths, one for the shape of each node's window and one for its statistics.

    The first reads the window with its level and spread taken out, since those differ from wearer to wearer. Each layer
    is a graph convolution at every step, (X ‖ S X) W + b, and then a convolution along each node's time. Features that
    are not readings, such as the sensor's identity, are added in the first layer. An LSTM then reads each node.

    The second maps the level, spread, roughness and peaks straight to the output, through weights of each sensor's own.
    `shape_dropout` is the chance that a node must do with this path alone in training.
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
            raise InputError(
                "model=graph_conv_lstm needs a time axis, which the readings of a series have and their statistics "
                "do not. Use model=gcn."
            )
        if feature_norm == "pair":
            raise InputError("model=graph_conv_lstm takes feature_norm=none, batch or layer.")
        self.capabilities = Capabilities(
            needs_degrees=normalization != "none",
            floats_per_node=8 * steps * hidden,
            relative_work=steps * (kernel + 2),
            reach=layers,
        )
        self.steps = steps
        self.channels = channels
        self.self_loops = self_loops
        self.normalization = normalization
        self.shape_dropout = shape_dropout
        self.drop_edge = DropEdge(drop_edge)
        self.dropout = Dropout(dropout)

        self.static = nn.Linear(in_channels - steps * channels, hidden, bias=False)
        num_statistics = NUM_STATISTICS * channels
        initial_scale = (3 * num_statistics * nodes) ** 0.5
        self.by_sensor = nn.Parameter(torch.randn(nodes, num_statistics, out_channels) / initial_scale)
        input_widths = [channels] + [hidden] * (layers - 1)
        self.space = nn.ModuleList(nn.Linear(2 * width, hidden) for width in input_widths)
        self.time = nn.ModuleList(_time_convolution(hidden, kernel, steps, index) for index in range(layers))
        self.norms = nn.ModuleList(make_norm(feature_norm, hidden) for _ in range(layers))
        self.lstm = nn.LSTM(hidden, hidden, batch_first=True)
        self.output = nn.Linear(2 * hidden, out_channels)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, steps × channels + other features] -> [num_nodes, out_channels]"""
        assert graph.sensors is not None
        graph = self.drop_edge(graph)
        num_readings = self.steps * self.channels
        readings = graph.x[:, :num_readings].unflatten(1, (self.steps, self.channels))
        shapes, statistics = _shapes_and_statistics(readings)

        x, embeddings = self._convolve(shapes, graph.x[:, num_readings:], graph)
        with torch.autocast(x.device.type, enabled=False):  # cuDNN would take float16, in which gradients vanish.
            states, _ = self.lstm(x.to(self.output.weight.dtype))
        from_shape = self.output(torch.cat([states.mean(1), states[:, -1]], 1))
        from_shape = F.dropout1d(from_shape.unsqueeze(1), self.shape_dropout, self.training).squeeze(1)

        own_weights = self.by_sensor.index_select(0, graph.sensors.identity)
        from_statistics = (statistics.unsqueeze(1) @ own_weights).squeeze(1)
        return Encoding(from_shape + from_statistics, embeddings)

    def _convolve(self, x: Tensor, static_features: Tensor, graph: Graph) -> tuple[Tensor, list[Tensor]]:
        """[num_nodes, steps, channels] -> [num_nodes, fewer steps, hidden], and each layer's mean over time."""
        operator = propagation(graph, self.self_loops, self.normalization)
        embeddings = []
        for index, (space, time, norm) in enumerate(zip(self.space, self.time, self.norms, strict=True)):
            neighbours = (operator @ x.flatten(1)).view(x.shape)
            x = space(torch.cat([x, neighbours], 2))
            if index == 0:
                x = x + self.static(static_features).unsqueeze(1)
            x = _along_time(time, F.relu(x))
            all_steps = norm(x.flatten(0, 1), graph)
            x = self.dropout(F.relu(all_steps)).view(x.shape)
            embeddings.append(x.mean(1))
        return x, embeddings


def _time_convolution(channels: int, kernel: int, steps: int, layer_index: int) -> nn.Conv1d:
    is_still_long = steps > LONGEST_UNHALVED * 2**layer_index
    return nn.Conv1d(channels, channels, kernel, stride=2 if is_still_long else 1, padding=kernel // 2)


def _along_time(convolution: nn.Module, x: Tensor) -> Tensor:
    """[num_nodes, steps, channels] -> [num_nodes, fewer steps, channels]

    As images of one row with their channels last, the windows are convolved where they lie. Conv1d would copy them.
    """
    assert isinstance(convolution, nn.Conv1d)
    images = x.unsqueeze(1).permute(0, 3, 1, 2)
    out = F.conv2d(
        images,
        convolution.weight.unsqueeze(2),
        convolution.bias,
        stride=(1, convolution.stride[0]),
        padding=(0, convolution.kernel_size[0] // 2),
    )
    return out.squeeze(2).mT


def _shapes_and_statistics(readings: Tensor) -> tuple[Tensor, Tensor]:
    """[num_nodes, steps, channels] -> the same, standardised, and [num_nodes, NUM_STATISTICS × channels].

    The small constants keep a flat window finite, and those after the logarithms bring typical values near zero.
    """
    level = readings.mean(1, keepdim=True)
    centred = readings - level
    spread = (centred.square().mean(1, keepdim=True) + 1e-4).sqrt()
    changes = readings.diff(dim=1, prepend=readings[:, :1])
    roughness = changes.abs().mean(1, keepdim=True) + 3e-3
    extremes = torch.stack([readings.amax(1), readings.amin(1)], 1)
    peaks = (extremes - level).abs() + 2e-2
    statistics = torch.cat([level, spread.log() + 1, roughness.log() + 2, peaks.log()], 1)
    return centred / (spread + 0.1), statistics.flatten(1)
