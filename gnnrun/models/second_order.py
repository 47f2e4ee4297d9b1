"""Gradients of gradients, as in a gradient penalty. Autograd asks for them by running a backward pass in grad mode."""

import torch

from gnnrun.errors import TrainingError


def require_first_order(what: str, fix: str) -> None:
    """For a backward pass that autograd cannot follow. Without this, its share of the gradient would be lost unseen."""
    if torch.is_grad_enabled():
        raise TrainingError(f"{what} cannot be differentiated twice, which create_graph=True asks for. {fix}")
