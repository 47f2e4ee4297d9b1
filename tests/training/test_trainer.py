import pytest
import torch
from helpers import TINY, assemble
from torch.optim import lr_scheduler

from gnnrun.training.trainer import Trainer


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("constant", [2, 2, 2, 2]), ("step", [2, 1, 0.5, 0.25]), ("cosine", [2, 1 + 0.5**0.5, 1, 1 - 0.5**0.5])],
)
def test_the_schedules(schedule, expected):
    trainer = Trainer(epochs=4, lr=2, schedule=schedule)
    assert [trainer.rate(epochs_done) for epochs_done in range(4)] == pytest.approx(expected)


@pytest.mark.parametrize("schedule", ["constant", "cosine"])
def test_the_warm_up_and_the_schedule_after_it_equal_torchs(schedule):
    optimizer = torch.optim.SGD([torch.nn.Parameter(torch.zeros(1))], lr=2)
    rise = lr_scheduler.LinearLR(optimizer, start_factor=1 / 4, total_iters=3)
    if schedule == "cosine":
        rest = lr_scheduler.CosineAnnealingLR(optimizer, T_max=6)
    else:
        rest = lr_scheduler.ConstantLR(optimizer, factor=1)
    torchs = lr_scheduler.SequentialLR(optimizer, [rise, rest], milestones=[4])
    trainer = Trainer(epochs=10, lr=2, schedule=schedule, warmup=4)
    for epochs_done in range(10):
        assert trainer.rate(epochs_done) == pytest.approx(torchs.get_last_lr()[0])
        optimizer.step()
        torchs.step()


def test_a_warm_up_that_outlasts_training_is_pointed_out():
    assert "never reaches lr" in " ".join(assemble(f"{TINY} epochs=8 trainer.warmup=9").notes)
    assert "never reaches lr" not in " ".join(assemble(f"{TINY} epochs=9 trainer.warmup=9").notes)


def test_patience_starts_after_the_warm_up(gnnrun):
    # At this rate no weight changes, so the first epoch stays the best.
    metrics = gnnrun(f"{TINY} epochs=20 lr=1e-30 trainer.warmup=6 trainer.patience=2").metrics
    assert (metrics["best_epoch"], metrics["epochs_run"]) == (1, 8)


def test_parameters_are_grouped_by_their_decay_and_frozen_ones_are_left_out():
    usual, special, frozen = (torch.nn.Parameter(torch.zeros(size)) for size in (1, 2, 3))
    frozen.requires_grad_(False)
    model = torch.nn.ParameterList([usual, special, frozen])
    groups = Trainer(weight_decay=0.1).make_optimizer(model, {special: 0.5}, num_items=10).param_groups
    sizes_by_decay = {group["weight_decay"]: [len(parameter) for parameter in group["params"]] for group in groups}
    assert sizes_by_decay == {0.1: [1], 0.5: [2]}


@pytest.mark.parametrize(("num_items", "expected"), [(100, 0.01), (1200, 0.01), (6000, 0.002), (120_000, 0.0001)])
def test_automatic_weight_decay_falls_with_the_number_of_training_items(num_items, expected):
    (group,) = Trainer(weight_decay="auto").make_optimizer(torch.nn.Linear(2, 2), {}, num_items).param_groups
    assert group["weight_decay"] == pytest.approx(expected)
