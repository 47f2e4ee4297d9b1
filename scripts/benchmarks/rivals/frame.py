"""What all rivals are made of: the sizes of a run, a stack of layers, and an epoch."""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.rivals.edges import Edges, dropout, sparse_if_quicker
from gnnrun.runs.experiment import Experiment

NORMS = {"none": nn.Identity, "layer": nn.LayerNorm, "batch": nn.BatchNorm1d}


class Sizes:
    def __init__(self, experiment: Experiment) -> None:
        self.config = experiment.config
        self.options = self.config.model.options
        self.shape = experiment.task.shape
        self.hidden = self.config.hidden
        self.in_channels = self.shape.in_channels
        self.edge_dim = self.shape.edge_channels or None
        self.out_channels = experiment.task.predictor.out_channels


class Network(nn.Module):
    """An encoder: `embed`, and then `last`, which is linear, so that a mean over each graph may come before it."""

    takes_sparse = True

    def __init__(self, last: nn.Module | None = None) -> None:
        super().__init__()
        self.last = nn.Identity() if last is None else last

    def features(self, x: Tensor) -> Tensor | None:
        """Those of a whole network, in the form that `dropped_features` takes."""
        if not self.takes_sparse:
            self.dense_features = x.to_dense()
        return sparse_if_quicker(x)

    def dropped_features(self, x: Tensor | None, rate: float) -> Tensor | None:
        """Even for a layer that needs them dense, dropout draws only for the features that are not zero."""
        dropped = dropout(x, rate, self.training)
        if self.takes_sparse or x.layout is torch.strided:
            return dropped
        return self.dense_features if dropped is x else dropped.to_dense()

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        raise NotImplementedError

    def forward(self, x: Tensor, edges: Edges) -> Tensor:
        return self.last(self.embed(x, edges))


class Layers(Network):
    """Dropout, a layer, a norm and an activation, in turn. `reads` picks what each layer is given beside `x`."""

    def __init__(
        self,
        sizes: Sizes,
        make_conv: Callable[[int, int], nn.Module],
        reads: Callable[[Edges], tuple],
        *,
        make_output_conv: Callable[[int, int], nn.Module] | None = None,
        takes_sparse: bool = True,
        linear_output: bool = False,
        activation: Callable[[Tensor], Tensor] = F.relu,
    ) -> None:
        config, hidden = sizes.config, sizes.hidden
        is_residual = config.skip == "residual"
        has_last = is_residual or linear_output
        super().__init__(nn.Linear(hidden, sizes.out_channels) if has_last else None)
        self.first = nn.Linear(sizes.in_channels, hidden) if is_residual else None
        num_hidden = (config.layers or 1) - (not has_last)
        widths = [hidden if is_residual else sizes.in_channels, *[hidden] * num_hidden]
        self.convs = nn.ModuleList(make_conv(*pair) for pair in pairwise(widths))
        self.norms = nn.ModuleList(NORMS[config.feature_norm or "none"](hidden) for _ in self.convs)
        self.output_conv = None if has_last else (make_output_conv or make_conv)(widths[-1], sizes.out_channels)
        self.reads = reads
        self.takes_sparse = takes_sparse or is_residual
        self.activation = activation
        self.rate = config.dropout
        self.drop_edge = config.drop_edge

    def embed(self, x: Tensor, edges: Edges) -> Tensor:
        read = self.reads(edges.dropped(self.drop_edge) if self.drop_edge and self.training else edges)
        dropped = self.dropped_features(x, self.rate)
        if self.first is not None:
            x = self.activation(self.first(dropped))
            dropped = dropout(x, self.rate, self.training)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            out = self.activation(norm(conv(dropped, *read)))
            x = out if self.first is None else x + out
            dropped = dropout(x, self.rate, self.training)
        return dropped if self.output_conv is None else self.output_conv(dropped, *read)


class Rival(NamedTuple):
    parameters: list[nn.Parameter]
    epoch: Callable[[], Any]


def rival(
    experiment: Experiment,
    modules: Iterable[nn.Module],
    loss: Callable[..., Tensor],
    validate: Callable[[], Any],
    batches: Callable[[], Iterable[tuple]] = lambda: [()],
) -> Rival:
    """An epoch as a good script has it: a step of fused Adam for each batch, and a validation pass."""
    model = nn.ModuleList(modules)
    trainer = experiment.trainer
    decay = trainer.decay_for(experiment.task.num_training_items)
    optimizer = torch.optim.Adam(model.parameters(), trainer.lr, weight_decay=decay, fused=True)

    def epoch() -> Any:
        model.train()
        for batch in batches():
            optimizer.zero_grad()
            loss(*batch).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            return validate()

    return Rival(list(model.parameters()), epoch)


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))
