"""Fused dropout: one block's ReLU and the next block's dropout, done together and in place.

Apart, they make two copies of the embeddings and keep a mask for the backward pass. But ReLU passes no gradient through
a zero, so an entry that is zeroed just before it needs no mask.
"""

from torch import Tensor

from gnnrun.models.layers.dropout import Dropout


def relu_and_dropout_(dropout: Dropout, x: Tensor) -> Tensor:
    """dropout(relu(X)), which overwrites X: [num_nodes, channels] -> [num_nodes, channels]."""
    if not dropout.is_active:
        return x.relu_()
    if not x.is_cpu:  # torch's own dropout is quick there.
        return dropout(x.relu_())
    x.mul_(dropout.scale)
    x.detach().mul_(dropout.draw_mask(x))  # Hidden from autograd, which would keep the mask.
    return x.relu_()
