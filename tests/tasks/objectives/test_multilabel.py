"""Several yes-or-no labels."""

import math

import numpy as np
import pytest
import torch

from gnnrun.data.records import Labels, Parts
from gnnrun.tasks.objectives.multilabel import Multilabel, MultilabelState


def test_the_loss_weighs_a_rare_yes_and_skips_a_blank():
    values = np.array([[1, 1], [0, 1], [0, 0], [0, 0], [1, 0], [0, 1], [1, np.nan]])
    parts = Parts(train=np.arange(4), val=np.array([4, 5]), test=np.array([6]))
    state = MultilabelState.fit(Labels(values, names=("rare", "even"), flags=True), parts, "auto", "balanced")
    assert state.weights.tolist() == [3, 1]
    objective = Multilabel(state, torch.device("cpu"))
    loss = objective.loss(torch.zeros(2, 2), objective.targets(values[[5, 6]]))
    assert loss.item() == pytest.approx((1 + 1 + 3) / 3 * math.log(2))
