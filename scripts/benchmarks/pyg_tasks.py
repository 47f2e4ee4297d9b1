"""An epoch of each task as a good PyG script has it: a training step with fused Adam, and a validation pass."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from sklearn.metrics import roc_auc_score
from torch import Tensor, nn

from benchmarks.racing import Epoch
from gnnrun.runs.experiment import Experiment


def node(experiment: Experiment, model: nn.Module) -> Epoch:
    train = experiment.task.views["train"]
    val = experiment.task.views["val"]

    def loss(logits: Tensor) -> Tensor:
        return F.cross_entropy(logits[train.nodes], train.targets)

    def score(logits: Tensor) -> float:
        return (logits[val.nodes].argmax(1) == val.targets).float().mean().item()

    return whole_graph_epoch(experiment, model, loss, score)


def link(experiment: Experiment, model: nn.Module) -> Epoch:
    """Its negatives are not checked against the links, since PyG's `negative_sampling` is far slower."""
    scorer = experiment.task.scorer
    links = torch.from_numpy(scorer.positive["train"])
    val_links = torch.from_numpy(scorer.positive["val"])
    val_pairs = torch.cat([val_links, torch.from_numpy(scorer.negative["val"])], dim=1)
    is_link = torch.arange(val_pairs.shape[1]) < val_links.shape[1]

    def dot(z: Tensor, pairs: Tensor) -> Tensor:
        return (z.index_select(0, pairs[0]) * z.index_select(0, pairs[1])).sum(1)

    def loss(z: Tensor) -> Tensor:
        negatives = torch.randint(len(z), links.shape)
        return F.softplus(-dot(z, links)).mean() + F.softplus(dot(z, negatives)).mean()

    return whole_graph_epoch(experiment, model, loss, lambda z: roc_auc_score(is_link, dot(z, val_pairs)))


def whole_graph_epoch(
    experiment: Experiment, model: nn.Module, loss: Callable[[Tensor], Tensor], score: Callable[[Tensor], float]
) -> Epoch:
    trainer = experiment.trainer
    optimizer = torch.optim.Adam(model.parameters(), trainer.lr, weight_decay=trainer.weight_decay, fused=True)

    def epoch() -> float:
        model.train()
        optimizer.zero_grad()
        loss(model()).backward()
        optimizer.step()
        model.eval()
        with torch.no_grad():
            return score(model())

    return epoch
