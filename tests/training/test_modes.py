import pytest
from torch import nn

from gnnrun.training.modes import ModeSwitch


class AlwaysDrops(nn.Dropout):
    def train(self, mode=True):
        return super().train(True)


@pytest.mark.parametrize(("last", "expected"), [(nn.Dropout, False), (AlwaysDrops, True)])
def test_it_reaches_every_module_and_heeds_one_that_switches_itself(last, expected):
    model = nn.Sequential(nn.Sequential(nn.BatchNorm1d(2)), last())
    switch = ModeSwitch(model)
    switch.train(False)
    assert [module.training for module in model.modules()] == [False, False, False, expected]
    switch.train()
    assert all(module.training for module in model.modules())
