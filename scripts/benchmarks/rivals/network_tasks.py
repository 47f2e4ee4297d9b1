"""An epoch of each task on the nodes, links or edges of one network."""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from benchmarks.rivals.edges import Edges
from benchmarks.rivals.frame import Network, Rival, rival, two_layers
from gnnrun.runs.experiment import Experiment


def node(experiment: Experiment, model: Network) -> Rival:
    encode = _on_whole_graph(experiment, model)
    train, val = experiment.task.views["train"], experiment.task.views["val"]

    def loss() -> Tensor:
        return F.cross_entropy(encode().index_select(0, train.nodes), train.targets)

    return rival(experiment, [model], loss, lambda: _scores(encode().index_select(0, val.nodes), val.targets))


def link(experiment: Experiment, model: Network) -> Rival:
    """Its negatives are not checked against the links, since PyG's `negative_sampling` is far slower."""
    encode = _on_whole_graph(experiment, model)
    scorer = experiment.task.scorer
    links, val_links = (torch.as_tensor(scorer.positive[part]) for part in ("train", "val"))
    val_pairs = torch.cat([val_links, torch.as_tensor(scorer.negative["val"])], dim=1)
    is_link = torch.arange(val_pairs.shape[1]) < val_links.shape[1]
    decoder = Roles(experiment.config.hidden) if experiment.task.shape.directed else Dot()

    def loss() -> Tensor:
        z = encode()
        return link_loss(*decoder(z, links, torch.randint(len(z), links.shape)))

    return rival(experiment, [model, decoder], loss, lambda: roc_auc_score(is_link, *decoder(encode(), val_pairs)))


def edge(experiment: Experiment, model: Network) -> Rival:
    encode = _on_whole_graph(experiment, model)
    task, width = experiment.task, experiment.config.hidden
    mlp = two_layers(3 * width + task.shape.edge_inputs, width, task.objective.width)
    parts = (task.parts.train, task.parts.val)
    train, val = (task.data.edges.at(part) for part in parts)
    train_targets, val_targets = map(task.supervision.targets, parts)

    def logits(ends: Tensor, features: Tensor) -> Tensor:
        z = encode()
        source, target = z.index_select(0, ends[0]), z.index_select(0, ends[1])
        return mlp(torch.cat([source * target, source + target, (source - target).abs(), features], 1))

    def loss() -> Tensor:
        return F.cross_entropy(logits(train.ends, train.features), train_targets)

    return rival(experiment, [model, mlp], loss, lambda: _scores(logits(val.ends, val.features), val_targets))


class Dot(nn.Module):
    def forward(self, z: Tensor, *of_pairs: Tensor) -> list[Tensor]:
        return [_dot(z, z, pairs) for pairs in of_pairs]


class Roles(nn.Module):
    """The decoder of directed links, with its MLPs taken for the nodes, and not for the pairs."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.roles = nn.ModuleList(two_layers(width, width, width + 1) for _ in range(2))
        self.scale = width**-0.25

    def forward(self, z: Tensor, *of_pairs: Tensor) -> list[Tensor]:
        in_roles = [role(z) for role in self.roles]
        source, target = (torch.cat([z, out[:, 1:]], 1) * self.scale for out in in_roles)
        source_bias, target_bias = (out[:, 0] for out in in_roles)
        return [_dot(source, target, pairs) + source_bias[pairs[0]] + target_bias[pairs[1]] for pairs in of_pairs]


def link_loss(positive: Tensor, negative: Tensor) -> Tensor:
    return (F.softplus(-positive).mean() + F.softplus(negative).mean()) / 2


def _dot(source: Tensor, target: Tensor, pairs: Tensor) -> Tensor:
    return (source.index_select(0, pairs[0]) * target.index_select(0, pairs[1])).sum(1)


def _on_whole_graph(experiment: Experiment, model: Network) -> Callable[[], Tensor]:
    graph = experiment.task.graph
    return partial(model, model.features(graph.x), Edges.of(graph))


def _scores(logits: Tensor, targets: Tensor) -> tuple[float, float]:
    return F.cross_entropy(logits, targets).item(), (logits.argmax(1) == targets).float().mean().item()
