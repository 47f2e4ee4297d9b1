"""The depth probe: what each layer does to the embeddings, and what gradient reaches it."""

import copy
import math
from dataclasses import asdict
from typing import Literal, NamedTuple

import pandas as pd
import torch
from torch import Tensor, nn

from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.probes.depth.geometry import EmbeddingMeasures, Geometry, lengths_of
from gnnrun.tasks.task import Task

Stage = Literal["untrained", "trained"]


class Layer(NamedTuple):
    """What was measured after one round of message passing."""

    number: int
    """Counted from 1."""
    embeddings: EmbeddingMeasures
    gradient_norm: float
    """‖∂loss / ∂z‖ for the training loss. It is NaN if the loss does not depend on this layer's `z`."""


class Depth(NamedTuple):
    """A model's layers before training, and at the best epoch."""

    untrained: list[Layer]
    trained: list[Layer]

    def table(self) -> pd.DataFrame:
        """For depth.csv: a row for each stage and layer."""
        rows = [_as_row("untrained", layer) for layer in self.untrained]
        rows += [_as_row("trained", layer) for layer in self.trained]
        return pd.DataFrame(rows)


def measure_layers(task: Task, encoder: Encoder, stage: Stage) -> list[Layer]:
    """Works on a copy of the encoder with a forked generator, so it never changes training."""
    encoder = copy.deepcopy(encoder).eval().requires_grad_()
    if stage == "untrained":  # Batch norm has no running statistics yet, so it takes the batch's.
        for module in encoder.modules():
            module.train(isinstance(module, nn.BatchNorm1d))
    task.eval()
    # cuDNN refuses the backward pass of an LSTM in eval mode.
    with torch.random.fork_rng(), torch.backends.cudnn.flags(enabled=False):
        torch.manual_seed(0)
        gradient_norms = _gradient_norms(task, encoder)
        with torch.no_grad():
            embeddings = encoder(task.graph).layers

    geometry = Geometry.of(task.graph)
    layers = []
    for number, (z, gradient_norm) in enumerate(zip(embeddings, gradient_norms, strict=True), start=1):
        is_last = number == len(embeddings)
        layers.append(Layer(number, geometry.measure(z, rough=not is_last), gradient_norm))
    return layers


def _gradient_norms(task: Task, encoder: Encoder) -> list[float]:
    loss, embeddings = _loss_and_embeddings(task, encoder)
    if not embeddings:
        raise InputError("This model's Encoding has no layers to measure. Give it each layer's rows, or [output].")
    norms = [math.nan] * len(embeddings)
    attached = [index for index, z in enumerate(embeddings) if z.requires_grad]
    if not attached:
        return norms
    gradients = torch.autograd.grad(loss, [embeddings[index] for index in attached], allow_unused=True)
    for index, gradient in zip(attached, gradients, strict=True):
        if gradient is not None:
            norms[index] = lengths_of(gradient).norm().item()
    return norms


def _loss_and_embeddings(task: Task, encoder: Encoder) -> tuple[Tensor, list[Tensor]]:
    """The training loss on the first batch, and each layer's embeddings from the loss's first call of the encoder."""
    encodings: list[Encoding] = []
    with encoder.register_forward_hook(lambda module, arguments, encoding: encodings.append(encoding)):
        first_batch = next(iter(task.batches(torch.default_generator)))
        loss = task.loss(encoder, first_batch)
    return loss, encodings[0].layers


def _as_row(stage: Stage, layer: Layer) -> dict[str, str | float]:
    return {"stage": stage, "layer": layer.number, **asdict(layer.embeddings), "gradient_norm": layer.gradient_norm}
