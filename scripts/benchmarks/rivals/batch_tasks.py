"""An epoch of each task on batches: of graphs, of windows of a recording, of WiFi scans, or of users' ratings.

The graphs and the targets are made beforehand, and validation's batches are kept. The losses and scores of labels are
gnnrun's own, which are plain torch, so that both sides compute the same.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric import nn as gnn
from torch_geometric import utils
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader

from benchmarks.rivals.edges import Edges, tensors_of
from benchmarks.rivals.frame import Network, Rival, rival, two_layers
from gnnrun.runs.experiment import Experiment

Batch = tuple[Tensor, Edges, Tensor]
"""The features, the edges and the targets."""
ReadOut = Callable[[Tensor, Edges], Tensor]


def pooled(experiment: Experiment, model: Network) -> Rival:
    width, pooling = experiment.config.hidden, experiment.config.pooling
    mlp = two_layers(width, width, experiment.task.objective.width)
    if pooling == "attention":
        pool = gnn.aggr.AttentionalAggregation(nn.Linear(width, 1))
    else:
        pool = gnn.resolver.aggregation_resolver(pooling)

    def read_out(x: Tensor, edges: Edges) -> Tensor:
        if pooling == "mean":
            return mlp(model.last(pool(model.embed(x, edges), edges.batch, dim_size=edges.num_graphs)))
        return mlp(pool(model(x, edges), edges.batch, dim_size=edges.num_graphs))

    return _on_samples(experiment, [model, pool, mlp], read_out)


def forecast(experiment: Experiment, model: Network) -> Rival:
    width = experiment.config.hidden
    mlp = two_layers(width, width, experiment.config.task.options["horizon"])
    return _on_samples(
        experiment, [model, mlp], lambda x, edges: mlp(model(x, edges).relu()).view(edges.num_graphs, -1)
    )


def rating(experiment: Experiment, model: Network) -> Rival:
    """A user's bias stays as all their ratings give it, where gnnrun works it out from those that are not hidden."""
    task, options = experiment.task, experiment.config.task.options

    def signals(users: np.ndarray) -> tuple[Tensor, Edges]:
        graph = task.signals.of_users(users, task.data.shown, task.inputs.device).graph
        return graph.x.view(len(users), -1, 2), Edges.of(graph)

    all_users = np.arange(len(task.ratings.users))
    x = torch.cat([signals(users)[0] for users in np.array_split(all_users, len(all_users) // 32 + 1)])
    copies = cache(lambda count: signals(all_users[:count])[1])
    val_users, val_member = np.unique(task.ratings.user[task.parts.val], return_inverse=True)
    val_nodes = task.signals.node_of_item[task.signals.item[task.parts.val]]
    val_truth = torch.from_numpy(task.ratings.values[task.parts.val])

    def estimates(shown: Tensor) -> Tensor:
        return model(shown.flatten(0, 1), copies(len(shown))).view(len(shown), -1)

    def loss(batch: Tensor) -> Tensor:
        residual, is_rated = batch.unbind(2)
        is_hidden = (torch.rand_like(residual) < options["hide"]) * is_rated
        errors = estimates(batch * (1 - is_hidden[..., None])) - residual
        return (errors.square() * is_hidden).sum() / is_hidden.sum().clamp(min=1)

    def validate() -> float:
        found = torch.cat([estimates(batch) for batch in x[val_users].split(options["batch_size"])])
        return (found[val_member, val_nodes] - val_truth).square().mean().sqrt().item()

    def batches() -> Iterator[tuple[Tensor]]:
        return ((x[users],) for users in torch.randperm(len(x)).split(options["batch_size"]))

    return rival(experiment, [model], loss, validate, batches)


def _on_samples(experiment: Experiment, modules: list[nn.Module], read_out: ReadOut) -> Rival:
    task, options = experiment.task, experiment.config.task.options
    identities = nn.Embedding(task.shape.identities, options["sensor_width"])
    loader = _signals if task.graph.members.share_edges else _graphs
    val_batches = list(loader(experiment, task.parts.val, is_training=False)())

    def output(x: Tensor, edges: Edges) -> Tensor:
        return read_out(x if edges.identity is None else torch.cat([x, identities(edges.identity)], 1), edges)

    def loss(x: Tensor, edges: Edges, targets: Tensor) -> Tensor:
        if options.get("drop_nodes"):
            x, edges = _with_fewer_nodes(x, edges, options["drop_nodes"])
        return task.objective.loss(output(x, edges), targets)

    def validate() -> dict[str, float]:
        return task.supervision.validation_scores(torch.cat([output(x, edges) for x, edges, _ in val_batches]))

    batches = loader(experiment, task.parts.train, is_training=True)
    return rival(experiment, [*modules, identities], loss, validate, batches)


def _graphs(experiment: Experiment, samples: np.ndarray, is_training: bool) -> Callable[[], Iterable[Batch]]:
    task = experiment.task
    graphs = []
    for sample, target in zip(samples, task.supervision.targets(samples), strict=True):
        graph = task.data.batch(np.array([sample]))
        graphs.append(Data(x=graph.x.to_dense(), y=target[None], **tensors_of(graph)))
    loader = DataLoader(graphs, task.predictor.batch_size, shuffle=is_training)
    return lambda: ((batch.x, Edges.of_batch(batch, is_reused=not is_training), batch.y) for batch in loader)


def _signals(experiment: Experiment, samples: np.ndarray, is_training: bool) -> Callable[[], Iterable[Batch]]:
    """Samples that share one graph. A batch is rows of one tensor, on copies of the graph that are made once."""
    task, batch_size = experiment.task, experiment.task.predictor.batch_size
    in_batches = np.split(samples, range(batch_size, len(samples), batch_size))
    x = torch.cat([task.data.batch(some).x for some in in_batches]).unflatten(0, (len(samples), -1))
    targets = task.supervision.targets(samples)
    copies = cache(lambda count: Edges.of(task.data.batch(samples[:count])))

    def batches() -> Iterator[Batch]:
        order = torch.randperm(len(x)) if is_training else torch.arange(len(x))
        return ((x[rows].flatten(0, 1), copies(len(rows)), targets[rows]) for rows in order.split(batch_size))

    return batches


def _with_fewer_nodes(x: Tensor, edges: Edges, rate: float) -> tuple[Tensor, Edges]:
    is_kept = torch.rand(len(x)) >= rate
    edge_index, weight = utils.subgraph(is_kept, edges.edge_index, edges.edge_weight, relabel_nodes=True)
    of_nodes = {"num_nodes": int(is_kept.sum()), "batch": edges.batch[is_kept], "identity": edges.identity[is_kept]}
    return x[is_kept], replace(edges, edge_index=edge_index, edge_weight=weight, **of_nodes)
