"""Refusing a graph for which an encoder's own large tensors cannot fit in memory."""

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.system.memory import require_memory

GPS_ROWS_PER_NODE = 16
"""Queries, keys and values, the two branches with their norms, and the MLP of double width."""
COPIES_OF_SCORES = 3
"""The scores of all pairs of nodes are held as they are, after the softmax, and after a mask or dropout."""


def require_room(num_floats: int, graph: Graph, what: str, fix: str) -> None:
    """Raises `InputError` unless the graph's device has room. `what` is the subject of the message's first sentence."""
    free = torch.cuda.mem_get_info(graph.x.device)[0] if graph.x.is_cuda else None
    require_memory(torch.float32.itemsize * num_floats, what, fix, free)


def gps_layers(encoder: nn.Module) -> list[nn.Module]:
    from torch_geometric.nn import GPSConv

    return [module for module in encoder.modules() if isinstance(module, GPSConv)]


def require_room_for_attention(encoder: nn.Module, graph: Graph, label: str, heads_option: str) -> None:
    """For the scores that its `GPSConv`s, if it has any, give to all pairs of nodes. A Performer has no such scores."""
    attentions = [layer.attn for layer in gps_layers(encoder) if isinstance(layer.attn, nn.MultiheadAttention)]
    if not attentions:
        return
    # Without dropout, training never holds the scores, and evaluation holds one layer's at a time.
    layers_with_scores = len(attentions) if attentions[0].dropout else 1
    floats_per_pair = COPIES_OF_SCORES * attentions[0].num_heads * layers_with_scores
    largest = graph.members.most_nodes or graph.num_nodes
    num_pairs = graph.num_graphs * largest**2  # Each graph of a batch is padded to the size of the largest.
    if graph.num_graphs > 1:
        fix = f"Lower task.batch_size or {heads_option}."
    else:
        fix = f"Lower {heads_option}, or use model=gine."
    require_room(num_pairs * floats_per_pair, graph, f"The attention of {label}", fix)
