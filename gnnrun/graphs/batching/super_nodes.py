"""GNN-XAR's super-nodes: one more node for each sensor of a window, which all of that sensor's events feed."""

from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import IS_SUPER_NODE, Graph, Members

FEATURES = ("is a super-node", "share of events")


def last_of_own_sensor(sensor: np.ndarray) -> np.ndarray:
    """[windows, events] -> for each event in turn, the number of its sensor's last event in that window."""
    window = np.arange(len(sensor))[:, None]
    window_and_sensor = (window * (sensor.max() + 1) + sensor).ravel()
    last = np.zeros(window_and_sensor.max() + 1, dtype=np.int64)
    np.maximum.at(last, window_and_sensor, np.arange(sensor.size))
    return last[window_and_sensor]


def with_super_nodes(chains: Graph, last_event: Tensor, edge_attr: Tensor) -> Graph:
    """Each graph gets its super-nodes after its events, in the order of their sensors' last events.

    `last_event` is from `last_of_own_sensor`, and `edge_attr` is that of each event's edge to its super-node.
    A super-node starts with the features of its sensor's last event. A silent sensor has none: it would hear nothing.
    """
    assert chains.sensors is not None and chains.batch is not None and chains.edge_attr is not None
    num_events = chains.num_nodes
    window = chains.members.most_nodes
    copied, super_node_of_event, counts = last_event.unique(return_inverse=True, return_counts=True)
    events = torch.arange(num_events)
    origin = torch.cat([events, copied])
    is_super_node = torch.arange(len(origin)) >= num_events
    share = F.pad(counts / window, (num_events, 0))
    feeding = torch.stack([events, num_events + super_node_of_event])

    batch = chains.batch[origin]
    joined = replace(
        chains.with_features(torch.column_stack([chains.x[origin], is_super_node, share])),
        batch=batch,
        members=Members(most_nodes=window + min(window, chains.sensors.num_identities)),
        sensors=chains.sensors._replace(identity=chains.sensors.identity[origin]),
        node_attributes={IS_SUPER_NODE: is_super_node},
    )
    joined = joined.with_edges(
        edge_index=torch.cat([chains.edge_index, feeding], 1),
        edge_attr=torch.cat([chains.edge_attr, edge_attr]),
    )
    return joined.keep_nodes(batch.argsort(stable=True))  # A graph's nodes must lie together.
