import copy

import pytest
import torch

from gnnrun.training.adam import Adam


@pytest.mark.parametrize(("decoupled", "reference"), [(False, torch.optim.Adam), (True, torch.optim.AdamW)])
def test_it_takes_the_steps_of_torchs_own(decoupled, reference):
    ours, x = torch.nn.Linear(3, 2), torch.randn(5, 3)
    theirs = copy.deepcopy(ours)
    optimizers = (
        Adam([{"params": list(ours.parameters()), "weight_decay": 0.1}], 0.05, decoupled),
        reference(theirs.parameters(), 0.05, weight_decay=0.1),
    )
    for model, optimizer in zip((ours, theirs), optimizers, strict=True):
        for step in range(6):
            optimizer.zero_grad()
            (model(x) if step % 2 else x @ model.weight.T).square().sum().backward()
            optimizer.step()
    torch.testing.assert_close(list(ours.parameters()), list(theirs.parameters()))
