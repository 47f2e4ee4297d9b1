"""Which shortcuts are exact for an encoder: `tasks/needed_rows.py` and `training/shared_pass.py` ask here."""

from torch import nn

from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout

KNOWN_PACKAGES = ("gnnrun.", "torch.", "torch_geometric.")


def takes_shortcuts(encoder: Encoder) -> bool:
    """Not with a class of the user's in it: a subclass inherits `allows_shortcuts`, whatever it has changed."""
    return encoder.capabilities.allows_shortcuts and has_only_known_classes(encoder)


def has_only_known_classes(whole: nn.Module) -> bool:
    """Ask it of a task too. A user's may change the weights or the features around a pass, as a moving average does."""
    return all(type(module).__module__.startswith(KNOWN_PACKAGES) for module in whole.modules())


def trains_on_whole_graph(encoder: nn.Module) -> bool:
    """Whether a node's output in training depends on more than its neighbourhood.

    A batch norm averages over all nodes, and dropping edges changes the degrees of the outermost ones.
    """
    return any(
        isinstance(module, nn.BatchNorm1d) or (isinstance(module, DropEdge) and module.rate > 0)
        for module in encoder.modules()
    )


def trains_as_it_evaluates(encoder: nn.Module) -> bool:
    """Whether it gives the same output in both modes."""
    return not trains_on_whole_graph(encoder) and not any(map(_drops_entries, encoder.modules()))


def _drops_entries(module: nn.Module) -> bool:
    if isinstance(module, nn.Dropout):
        return module.p > 0
    return isinstance(module, Dropout) and module.rate > 0
