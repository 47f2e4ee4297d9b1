"""Batch norms inside PyG's layers and models, which fail on a single row: a molecule of one atom, or a lone node."""

import functools

from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.norm import BatchNorm


def allow_single_rows(layer: nn.Module) -> None:
    """Puts gnnrun's `BatchNorm` in the place of each of torch's. It has the same weights, under the same names."""
    replacement = functools.cache(_as_own)  # A norm that is used in two places stays one.
    for parent in list(layer.modules()):
        for name, child in list(parent.named_children()):
            if type(child) is nn.BatchNorm1d:
                parent.register_module(name, replacement(child))


def conflicts_of_norms(layer: nn.Module, name: str, graph: Graph) -> list[str]:
    """A norm that keeps no statistics, as in `PMLP`, turns a lone node into zeros whatever its features."""
    norms = [module for module in layer.modules() if isinstance(module, BatchNorm)]
    if graph.num_nodes > 1 or all(norm.track_running_stats for norm in norms):
        return []
    return [
        f"{name} standardises over the nodes that it is given, so it can tell nothing from one alone. Give it more "
        "nodes at a time, or train it without that norm."
    ]


def _as_own(norm: nn.BatchNorm1d) -> BatchNorm:
    own = BatchNorm(norm.num_features, norm.eps, norm.momentum, norm.affine, norm.track_running_stats)
    own.load_state_dict(norm.state_dict())
    return own.train(norm.training)
