"""The losses of `task=contrast`."""

import pytest
import torch

from gnnrun.tasks.unlabelled.contrastive import info_nce


def test_info_nce_is_cross_entropy_both_ways():
    first, second = torch.randn(2, 6, 3)
    logits = first @ second.T / 0.5
    own = torch.arange(6)
    expected = (torch.nn.functional.cross_entropy(logits, own) + torch.nn.functional.cross_entropy(logits.T, own)) / 2
    assert info_nce(first, second, 0.5, 99, same_view=False).item() == pytest.approx(expected.item())


def test_with_negatives_from_the_same_view_it_is_the_loss_of_grace():
    first, second = torch.randn(2, 6, 3, dtype=torch.float64, requires_grad=True)

    def of_node(node, own_view, other_view):
        def likeness(one):
            return (own_view[node] @ one / 0.5).exp()

        rivals = [view[other] for view in (own_view, other_view) for other in range(6) if other != node]
        match = likeness(other_view[node])
        return -(match / (match + sum(map(likeness, rivals)))).log()

    expected = sum(of_node(node, first, second) + of_node(node, second, first) for node in range(6)) / 12
    loss = info_nce(first, second, 0.5, 99, same_view=True)
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value, [first, second]) for value in (loss, expected)))
