"""A prediction for each graph of a batch."""

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.model import Head, Output
from gnnrun.models.readout.choice import make_pooling
from gnnrun.models.readout.pooling import pool
from gnnrun.options import Pooling

COARSENING = ("topk", "sag", "edge", "diff")


class SampleHead(Head):
    """`sensor_inputs` add to a graph what is learned about its sensors. A subclass writes `forward(z, graph)`."""

    def __init__(self, sensor_inputs: nn.Sequential) -> None:
        super().__init__()
        self.sensor_inputs = sensor_inputs

    def prepare(self, graph: Graph) -> Graph:
        return self.sensor_inputs(graph)

    def read_out(self, encoder: Encoder, graph: Graph, items: None = None) -> Output:
        """The items are always all graphs of the batch."""
        return self(encoder(graph).output, graph)


class PooledHead(SampleHead):
    def __init__(
        self,
        sensor_inputs: nn.Sequential,
        width: int,
        num_outputs: int,
        *,
        pooling: Pooling,
        levels: int,
        ratio: float,
        clusters: int,
        dropout: float,
        num_sensors: int = 0,
    ) -> None:
        super().__init__(sensor_inputs)
        self.reads_edges = pooling in COARSENING
        self.is_mean = pooling == "mean"
        self.pooling = make_pooling(pooling, width, levels, ratio, clusters, num_sensors)
        pooled_width: int = self.pooling.width  # type: ignore[assignment]
        self.mlp = nn.Sequential(
            nn.Linear(pooled_width, width),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(width, num_outputs),
        )

    def forward(self, z: Tensor, graph: Graph) -> Output:
        """MLP(pooling(z)): [nodes, width] -> [graphs, num_outputs]."""
        embeddings, penalty = self.pooling(z, graph)
        return Output(self.mlp(embeddings), embeddings, penalty)

    def read_out(self, encoder: Encoder, graph: Graph, items: None = None) -> Output:
        if not self.is_mean:
            return super().read_out(encoder, graph)
        means = encoder.mean_output(graph)  # Some encoders find the mean without each node's output.
        return Output(self.mlp(means), means)


class ForecastHead(SampleHead):
    """A sensor has one node, or one for each of several `instants`."""

    def __init__(self, sensor_inputs: nn.Sequential, width: int, num_sensors: int, instants: int, horizon: int) -> None:
        super().__init__(sensor_inputs)
        self.num_sensors = num_sensors
        self.mlp = nn.Sequential(nn.ReLU(), two_layers(instants * width, width, horizon))

    def forward(self, z: Tensor, graph: Graph) -> Output:
        """One MLP of each sensor's nodes: [windows · instants · sensors, width] -> [windows, sensors · horizon]."""
        by_instant = z.view(graph.num_graphs, -1, self.num_sensors, z.shape[1])
        by_sensor = by_instant.transpose(1, 2).flatten(2)  # [windows, sensors, instants · width]
        return Output(self.mlp(by_sensor).flatten(1), pool(z.detach(), graph, "mean"))
