"""A user's tasks and layers get the results of the plain computation, whatever shortcuts built-in ones take."""

from unittest import mock

import pytest
import torch
from helpers import assemble
from torch import nn

from gnnrun.errors import TrainingError
from gnnrun.models.operator import propagation
from gnnrun.models.per_edge import recompute
from gnnrun.models.sparse import Linear
from gnnrun.tasks.node import NodeTask
from gnnrun.training.loop import Training

SMALL = "dataset=sbm dataset.size=60 dataset.degree=4 dataset.dimensions=3 hidden=8 dropout=0"


def penalty_of(experiment):
    loss = experiment.task.loss(experiment.encoder, next(iter(experiment.task.batches(torch.default_generator))))
    gradients = torch.autograd.grad(loss, list(experiment.encoder.parameters()), create_graph=True)
    return sum(gradient.square().sum() for gradient in gradients)


@pytest.mark.parametrize(
    "options",
    [
        "model=gcn model.activation=elu",
        "model=gat model.heads=2 model.attention_dropout=0",
        "model=gatv2 model.heads=2 model.attention_dropout=0",
        "model=gcn model.activation=elu task=link",
    ],
)
def test_the_gradient_of_a_gradient_penalty_equals_a_finite_difference(options):
    experiment = assemble(f"{SMALL} {options}")
    weights = list(experiment.encoder.parameters())

    def penalty():
        torch.manual_seed(0)  # The same negatives each time.
        return penalty_of(experiment)

    gradient = nn.utils.parameters_to_vector([part.contiguous() for part in torch.autograd.grad(penalty(), weights)])
    start = torch.cat([weight.detach().flatten() for weight in weights])
    direction = torch.randn(len(start), generator=torch.Generator().manual_seed(0)) + 10 * gradient / gradient.norm()
    direction /= direction.norm()
    step = 1e-3
    at_ends = []
    for sign in (1, -1):
        nn.utils.vector_to_parameters(start + sign * step * direction, weights)
        at_ends.append(penalty().item())
    assert (at_ends[0] - at_ends[1]) / (2 * step) == pytest.approx((gradient @ direction).item(), rel=0.02)


def test_a_layer_that_works_in_chunks_refuses_a_second_derivative():
    experiment = assemble(f"{SMALL} model=mpnn")
    with mock.patch.object(recompute, "FLOATS_PER_CHUNK", 100), pytest.raises(TrainingError, match="model=pyg"):
        penalty_of(experiment)


class ValidatesOtherWeights(NodeTask):
    def validate(self, encoder):
        for weight in encoder.parameters():
            weight.data.mul_(2)
        validation = super().validate(encoder)
        for weight in encoder.parameters():
            weight.data.div_(2)
        return validation


def test_what_a_users_task_validates_with_does_not_reach_training():
    def losses(task_class):
        experiment = assemble(f"{SMALL} epochs=3")
        experiment.task.__class__ = task_class
        rows = Training(experiment.trainer, experiment.task, experiment.encoder).epochs(lambda validation: {})
        return [row["train/loss"] for row in rows]

    assert losses(ValidatesOtherWeights) == pytest.approx(losses(NodeTask), rel=1e-5)


class HighPass(nn.Module):
    def __init__(self, in_channels, out_channels):
        super().__init__()
        self.linear = Linear(in_channels, out_channels)

    def forward(self, x, graph):
        x = self.linear(x)
        return x - propagation(graph, False, "mean") @ x


def test_a_users_layer_in_a_built_in_model_gets_a_square_operator_on_samples():
    experiment = assemble(f"{SMALL} trainer=sampled trainer.fanout=100 trainer.batch_size=4")
    encoder, task = experiment.encoder, experiment.task
    encoder.blocks[-1].layer = HighPass(8, task.predictor.out_channels)
    nodes = torch.arange(3)
    torch.testing.assert_close(task.rows_at(encoder, task.graph, nodes), encoder(task.graph).output[nodes])
