"""The losses of `task=contrast`."""

import pytest
import torch

from gnnrun.tasks.unlabelled.contrastive import info_nce


def test_info_nce_is_cross_entropy_both_ways():
    first, second = torch.randn(2, 6, 3)
    logits = first @ second.T / 0.5
    own = torch.arange(6)
    expected = (torch.nn.functional.cross_entropy(logits, own) + torch.nn.functional.cross_entropy(logits.T, own)) / 2
    assert info_nce(first, second, 0.5, 99).item() == pytest.approx(expected.item())
