"""An epoch of each task without labels. As in gnnrun, validation is the same loss once more."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as gnn

from benchmarks.rivals.edges import Edges, scaled_columns, scaled_rows
from benchmarks.rivals.frame import Network, Rival, rival, two_layers
from benchmarks.rivals.network_tasks import link_loss
from gnnrun.runs.experiment import Experiment

WALKS_A_STEP = 2048


def contrast(experiment: Experiment, model: Network) -> Rival:
    """GRACE, within random groups of nodes."""
    x, edges, options, width = _inputs(experiment, model)
    project = nn.Sequential(nn.ELU(), nn.Linear(width, width), nn.ELU(), nn.Linear(width, width))
    num_groups = math.ceil(edges.num_nodes / (options["negatives"] + 1))
    size = edges.num_nodes // num_groups

    def view(order: Tensor) -> Tensor:
        masked = scaled_columns(x, (torch.rand(x.shape[1]) >= options["feature_rate"]).float())
        z = F.normalize(project(model(masked, edges.dropped(options["edge_rate"]))))
        return z.index_select(0, order).view(num_groups, size, width)

    def loss() -> Tensor:
        order = torch.randperm(edges.num_nodes)[: num_groups * size]
        both = torch.cat([view(order), view(order)], 1)
        logits = both / options["temperature"] @ both.mT
        logits.diagonal(dim1=1, dim2=2).fill_(-torch.inf)
        return F.cross_entropy(logits.flatten(0, 1), torch.arange(2 * size).roll(size).repeat(num_groups))

    return rival(experiment, [model, project], loss, loss)


def cluster(experiment: Experiment, model: Network) -> Rival:
    """DMoN. PyG's `DMoNPooling` needs the adjacency as a dense matrix, so the loss is written for a sparse one."""
    x, edges, _, width = _inputs(experiment, model)
    num_clusters = experiment.task.predictor.clusters
    assign = nn.Sequential(nn.SELU(), nn.Dropout(0.5), nn.Linear(width, num_clusters), nn.Softmax(1))

    def loss() -> Tensor:
        shares = assign(model(x, edges))
        of_neighbours = edges.adjacency @ shares
        volume = of_neighbours.sum(0)
        modularity = ((shares * of_neighbours).sum() - volume.square().sum() / volume.sum()) / volume.sum()
        return shares.sum(0).norm() * num_clusters**0.5 / len(shares) - 1 - modularity

    return rival(experiment, [model, assign], loss, loss)


def reconstruct(experiment: Experiment, model: Network) -> Rival:
    """MaskGAE's loss on hidden edges, and GraphMAE's on hidden features."""
    x, edges, options, width = _inputs(experiment, model)
    truth = F.normalize(x.to_dense())
    edge_decoder = two_layers(width, 64, 1)
    feature_decoder = nn.Linear(width, x.shape[1])
    spread = gnn.SimpleConv()
    links = edges.edge_index[:, edges.edge_index[0] < edges.edge_index[1]]

    def both_ways(pairs: Tensor) -> Tensor:
        return torch.cat([pairs, pairs.flip(0)], 1)

    def loss() -> Tensor:
        is_hidden_link = torch.rand(links.shape[1]) < options["edge_rate"]
        is_shown = (torch.rand(edges.num_nodes) >= options["node_rate"]).float()
        shown = Edges(num_nodes=edges.num_nodes, edge_index=both_ways(links[:, ~is_hidden_link]), is_reused=False)
        z = F.elu(model(scaled_rows(x, is_shown), shown))

        source, target = both_ways(links[:, is_hidden_link])
        at_source = z.index_select(0, source)
        others = (target, torch.randint_like(target, len(z)))
        of_edges = link_loss(*(edge_decoder(at_source * z.index_select(0, other)) for other in others))

        hidden = (is_shown == 0).nonzero().squeeze(1)
        guess = feature_decoder(spread(z * is_shown[:, None], *edges.normalised(width)).index_select(0, hidden))
        return of_edges + (1 - (F.normalize(guess) * truth.index_select(0, hidden)).sum(1)).pow(3).mean()

    return rival(experiment, [model, edge_decoder, feature_decoder], loss, loss)


def walks(experiment: Experiment, model: Network) -> Rival:
    """One uniform walk from each node, in plain torch. A walk's pairs share their negatives."""
    x, edges, options, _ = _inputs(experiment, model)
    length = options["length"]
    starts, neighbours = edges.adjacency.crow_indices(), edges.adjacency.col_indices()
    degree = starts.diff()
    steps_apart = (torch.arange(length)[:, None] - torch.arange(length)).abs()
    is_context = ((steps_apart > 0) & (steps_apart <= options["context"])).float()

    def step(nodes: Tensor) -> Tensor:
        choices = degree[nodes]
        chosen = starts[nodes] + (torch.rand(len(nodes)) * choices).long()
        return torch.where(choices > 0, neighbours[chosen.clamp(max=len(neighbours) - 1)], nodes)

    def batches() -> list[tuple[Tensor]]:
        order = torch.randperm(edges.num_nodes)
        return [(nodes,) for nodes in order.tensor_split(math.ceil(len(order) / WALKS_A_STEP))]

    def loss(nodes: Tensor) -> Tensor:
        visited = [nodes]
        while len(visited) < length:
            visited.append(step(visited[-1]))
        nodes = torch.column_stack([*visited, torch.randint(edges.num_nodes, (len(nodes), options["negatives"]))])
        z = F.embedding(nodes, model(x, edges))
        within_walk, with_strangers = (z[:, :length] @ z.mT).tensor_split([length], 2)
        of_context = (F.softplus(-within_walk).mean(0) * is_context).sum() / is_context.sum()
        return of_context + F.softplus(with_strangers).mean()

    return rival(experiment, [model], loss, lambda: loss(*batches()[0]), batches)


def _inputs(experiment: Experiment, model: Network) -> tuple[Tensor, Edges, dict, int]:
    """The features, the edges, the task's options and the width of the embeddings."""
    graph = experiment.task.graph
    return model.features(graph.x), Edges.of(graph), experiment.config.task.options, experiment.config.hidden
