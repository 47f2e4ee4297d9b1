"""Random changes to the graphs of a training batch."""

from dataclasses import dataclass, replace

import torch

from gnnrun.data.graph import Graph
from gnnrun.models.readout.pooling import pool


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    jitter: float = 0.0
    """The deviation of an offset for each channel of each sensor, which also gets a gain, as another wearer's would."""
    drop_nodes: float = 0.0
    """The chance that a node is left out. Each graph keeps one."""

    def __call__(self, graph: Graph, num_measured: int) -> Graph:
        """The first `num_measured` features are the data's, and any others are learned."""
        if self.jitter and graph.sensors is not None:
            graph = self._jittered(graph, num_measured)
        if self.drop_nodes:
            graph = self._with_fewer_nodes(graph)
        return graph

    def _jittered(self, graph: Graph, num_measured: int) -> Graph:
        assert graph.sensors is not None
        steps = graph.sensors.steps
        channels = graph.sensors.channels
        if not steps:  # Without a time axis, each feature is a channel.
            steps = 1
            channels = num_measured
        noise = self.jitter * torch.randn(2, graph.num_nodes, channels, device=graph.x.device)
        log_gain, offset = noise.repeat(1, 1, steps)
        readings, others = graph.x.tensor_split([steps * channels], 1)
        return graph.with_features(torch.cat([readings * (log_gain / 4).exp() + offset, others], 1))

    def _with_fewer_nodes(self, graph: Graph) -> Graph:
        luck = torch.rand(graph.num_nodes, 1, device=graph.x.device)
        is_luckiest = luck == pool(luck, graph, "max")[graph.batch]
        is_kept = (luck >= self.drop_nodes) | is_luckiest
        return with_own_edges(graph.keep_nodes(is_kept.nonzero()[:, 0]))


def with_own_edges(graph: Graph) -> Graph:
    """A batch whose graphs can no longer be taken for copies of one."""
    return replace(graph, members=graph.members._replace(share_edges=False))
