import pytest
import torch

from gnnrun.training.trainer import Trainer


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("constant", [2, 2, 2, 2]), ("step", [2, 1, 0.5, 0.25]), ("cosine", [2, 1 + 0.5**0.5, 1, 1 - 0.5**0.5])],
)
def test_the_schedules(schedule, expected):
    trainer = Trainer(epochs=4, lr=2, schedule=schedule)
    assert [trainer.rate(epochs_done) for epochs_done in range(4)] == pytest.approx(expected)


def test_parameters_are_grouped_by_their_decay_and_frozen_ones_are_left_out():
    usual, special, frozen = (torch.nn.Parameter(torch.zeros(size)) for size in (1, 2, 3))
    frozen.requires_grad_(False)
    model = torch.nn.ParameterList([usual, special, frozen])
    groups = Trainer(weight_decay=0.1).make_optimizer(model, {special: 0.5}).param_groups
    sizes_by_decay = {group["weight_decay"]: [len(parameter) for parameter in group["params"]] for group in groups}
    assert sizes_by_decay == {0.1: [1], 0.5: [2]}
