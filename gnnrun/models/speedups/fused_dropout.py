"""Fused dropout: one block's ReLU and the next block's dropout, done together and in place.

Apart, they make two copies of the embeddings and keep a mask for the backward pass. But ReLU passes no gradient through
a zero, so an entry that is zeroed just before it needs no mask.
"""

from functools import partial

from torch import Tensor

from gnnrun.models.block import Block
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


def fuse_relu_and_dropout(blocks: list[Block], dropout: Dropout) -> list[Block]:
    """Blocks with the same final output, in which each dropout but the first has moved into the ReLU before it.

    Each block but the last must end in a ReLU, and only the next block may read its output: no skip connection can.
    """
    relu_dropout = partial(relu_and_dropout_, dropout)
    fused = []
    for block in blocks:
        own_dropout = dropout if block is blocks[0] else None
        activation = None if block is blocks[-1] else relu_dropout
        fused.append(Block(block.layer, dropout=own_dropout, norm=block.norm, activation=activation))
    return fused
