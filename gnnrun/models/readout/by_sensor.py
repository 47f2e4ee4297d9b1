"""`pooling=sensors`: a readout that keeps apart what each sensor said."""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import IS_SUPER_NODE, Graph
from gnnrun.errors import InputError
from gnnrun.models.numbering import membership
from gnnrun.models.readout.pooling import Pooled


class SensorPooling(nn.Module):
    """W (z_1 ‖ … ‖ z_S) + b, as in GNN-XAR.

    z_s is sensor s's super-node if the graph has those, and else the sum of its nodes. It is zero for a sensor that has
    no node in the graph.
    """

    def __init__(self, width: int, num_sensors: int) -> None:
        super().__init__()
        if not num_sensors:
            raise InputError("pooling=sensors is for sensor data. Use pooling=mean.")
        self.width = width
        self.num_sensors = num_sensors
        self.linear = nn.Linear(num_sensors * width, width)

    def forward(self, x: Tensor, graph: Graph) -> Pooled:
        """[num_nodes, width] -> [num_graphs, width]"""
        assert graph.sensors is not None
        if IS_SUPER_NODE in graph.node_attributes:
            x = x * graph.node_attributes[IS_SUPER_NODE][:, None]
        slot = membership(graph) * self.num_sensors + graph.sensors.identity
        empty = x.new_zeros(graph.num_graphs * self.num_sensors, self.width)
        side_by_side = torch.index_add(empty, 0, slot, x).view(graph.num_graphs, -1)
        return Pooled(self.linear(side_by_side))
