"""What the named models share in using PyG's layers.

`model=pyg` finds a layer's `Behaviour` by trial. These models know theirs, which saves the trial, and a test holds them
to what it would find. All that they go without is the sparse path, which carries no edge features.
"""

from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.pyg.fitted import Behaviour, FittedLayer
from gnnrun.models.encoders.pyg.layer import PyGLayer, notes_on_inputs
from gnnrun.models.encoders.pyg.on_samples import with_true_counts


def counting_layer(conv: nn.Module) -> FittedLayer:
    """For a `conv` that reaches one hop, and that sums its messages or scales them by the number of edges."""
    return FittedLayer(PyGLayer(conv), Behaviour(on_sample=with_true_counts))


def notes_on_types(name: str, graph: Graph) -> list[str]:
    """The named models read the features and weights of edges, and no types."""
    return notes_on_inputs(name, ["edge_attr"], graph)
