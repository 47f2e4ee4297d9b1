"""The models and tasks on the graph of users and items."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as gnn
from torch_geometric import utils
from torch_geometric.nn.conv.gcn_conv import gcn_norm

from benchmarks.rivals.edges import Edges
from benchmarks.rivals.frame import Network, Rival, Sizes, rival
from gnnrun.runs.experiment import Experiment
from gnnrun.tasks.user_items.recommend import MOST_VALIDATED


class LightGCN(Network):
    """PyG's own, on a matrix that is normalised once."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.model = gnn.LightGCN(sizes.in_channels, sizes.out_channels, sizes.config.layers, normalize=False)
        self.matrix = None

    def embed(self, x: None, edges: Edges) -> Tensor:
        if self.matrix is None:
            index, weight = gcn_norm(edges.edge_index, num_nodes=edges.num_nodes, add_self_loops=False)
            self.matrix = utils.to_torch_csr_tensor(index, weight, size=edges.num_nodes)
        return self.model.get_embedding(self.matrix)


class GCMC(Network):
    """A table of messages for each level, which spares the product with one-hot features."""

    def __init__(self, sizes: Sizes) -> None:
        width = sizes.options["channels_per_type"]
        super().__init__(nn.Linear(sizes.shape.relations * width, sizes.out_channels, bias=False))
        self.tables = nn.ParameterList(
            0.03 * torch.randn(sizes.in_channels, width) for _ in range(sizes.shape.relations)
        )
        self.spread = gnn.SimpleConv()
        self.rate = sizes.config.dropout
        self.input_rate = sizes.options["input_dropout"]
        self.matrices = {}

    def embed(self, x: None, edges: Edges) -> Tensor:
        if self.training or not self.matrices.get(False):
            target = edges.edge_index[1]
            weight = 1 / utils.degree(target)[target]
            self.matrices[self.training] = [
                utils.to_torch_csr_tensor(edges.edge_index[:, chosen].flip(0), weight[chosen], size=edges.num_nodes)
                for chosen in F.one_hot(edges.edge_type, len(self.tables)).T.bool()
            ]
        kept = F.dropout(torch.ones(edges.num_nodes, 1), self.input_rate, self.training)
        by_level = zip(self.tables, self.matrices[self.training], strict=True)
        sums = [self.spread(table * kept, matrix) for table, matrix in by_level]
        return F.dropout(torch.cat(sums, 1).relu(), self.rate, self.training)


def recommend(experiment: Experiment, model: Network) -> Rival:
    """Its negatives are not checked against the user's own items."""
    task = experiment.task
    edges, num_items = Edges.of(task.graph), task.data.num_items
    user, item, _ = task.edges
    seen, wanted = (
        torch.tensor(task.data.matrix(part)[:MOST_VALIDATED].toarray()) > 0
        for part in (task.parts.train, task.parts.val)
    )

    def loss(batch: Tensor) -> Tensor:
        z = model(None, edges)
        users = z.index_select(0, num_items + user[batch])
        own, other = (z.index_select(0, index) for index in (item[batch], torch.randint(num_items, batch.shape)))
        penalty = experiment.config.model.options["penalty"] * model.model.embedding.weight.square().mean()
        return F.softplus((users * (other - own)).sum(1)).mean() + penalty

    def recall() -> Tensor:
        z = model(None, edges)
        scores = z[num_items:][:MOST_VALIDATED] @ z[:num_items].T
        best = scores.masked_fill_(seen, -torch.inf).topk(20).indices
        return (wanted.gather(1, best).sum(1) / wanted.sum(1)).nanmean()

    return rival(experiment, [model], loss, recall, lambda: zip(task.batches(torch.default_generator)))


def completion(experiment: Experiment, model: Network) -> Rival:
    task = experiment.task
    edges, ratings, width = Edges.of(task.graph), task.data.ratings, experiment.config.hidden
    levels, num_bases = task.head.levels, experiment.config.task.options["bases"]
    bases = nn.Linear(width, num_bases * width, bias=False)
    mixture = nn.Linear(num_bases, len(levels))
    val = torch.tensor(ratings.user[task.parts.val]), torch.tensor(ratings.item[task.parts.val])
    truth = torch.tensor(ratings.values[task.parts.val])

    def logits(shown: Edges, user: Tensor, item: Tensor) -> Tensor:
        z = model(None, shown)
        users = bases(z[task.data.num_items :]).view(-1, num_bases, width).index_select(0, user)
        return mixture((users * z.index_select(0, item)[:, None]).sum(2))

    def loss() -> Tensor:
        is_hidden = torch.rand(task.edges.shape[1]) < task.hide
        kept = ~is_hidden.repeat(2)
        user, item, level = task.edges[:, is_hidden]
        out = logits(replace(edges, edge_index=edges.edge_index[:, kept], edge_type=edges.edge_type[kept]), user, item)
        return F.cross_entropy(out, level) + F.mse_loss(out.softmax(1) @ levels, levels[level])

    def error() -> Tensor:
        return F.mse_loss(logits(edges, *val).softmax(1) @ levels, truth.float())

    return rival(experiment, [model, bases, mixture], loss, error)
