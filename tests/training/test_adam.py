import copy
import subprocess
import sys

import pytest
import torch

from gnnrun.training.adam import Adam

X = torch.linspace(-1, 1, 15).view(5, 3)


def adam_of(model, decoupled=False):
    return Adam([{"params": list(model.parameters()), "weight_decay": 0.1}], 0.05, decoupled)


def train(model, optimizer):
    """In every other step, the bias has no gradient."""
    for step in range(6):
        optimizer.zero_grad()
        out = model(X) if step % 2 else X @ model.weight.T
        out.square().sum().backward()
        optimizer.step()


@pytest.mark.parametrize(("decoupled", "reference"), [(False, torch.optim.Adam), (True, torch.optim.AdamW)])
def test_it_takes_the_steps_of_torchs_own(decoupled, reference):
    ours = torch.nn.Linear(3, 2)
    theirs = copy.deepcopy(ours)
    train(ours, adam_of(ours, decoupled))
    train(theirs, reference(theirs.parameters(), 0.05, weight_decay=0.1))
    torch.testing.assert_close(list(ours.parameters()), list(theirs.parameters()))


def test_it_goes_on_exactly_from_a_file_of_plain_containers(tmp_path):
    model = torch.nn.Linear(3, 2)
    optimizer = adam_of(model)
    train(model, optimizer)
    torch.save(optimizer.state_dict(), tmp_path / "adam.pt")
    saved = torch.load(tmp_path / "adam.pt", weights_only=True)
    assert [num_steps.item() for _, _, num_steps in saved["moments"]] == [6, 3]

    resumed = copy.deepcopy(model)
    resumed_optimizer = adam_of(resumed)
    resumed_optimizer.load_state_dict(saved)
    train(model, optimizer)
    train(resumed, resumed_optimizer)
    torch.testing.assert_close(list(resumed.parameters()), list(model.parameters()), atol=0, rtol=0)


def test_a_step_does_not_import_the_compiler():
    program = """
import sys, torch
from gnnrun.training.adam import Adam
weight = torch.ones(2, requires_grad=True)
weight.sum().backward()
Adam([{"params": [weight], "weight_decay": 0.0}], 0.1).step()
assert "torch._dynamo" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
