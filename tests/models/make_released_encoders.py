"""Writes released_encoders.pt. Run it with gnnrun 0.1.0 installed, whose modules it imports.

The file holds the encoders whose weights the runs in tests/format1 do not cover. Each has a checkpoint after two steps
of training, and its output after two more.
"""

import copy
import pkgutil
from pathlib import Path

import torch

from gnnrun.data.graph import Graph
from gnnrun.training.trainer import Trainer

CASES = {
    "residual_batch_norm": ("convolutions.GCN", {"hidden": 4, "skip": "residual", "feature_norm": "batch"}),
    "layer_norm": ("convolutions.GCN", {"hidden": 4, "feature_norm": "layer"}),
    "initial_janossy": ("message_passing.SAGE", {"hidden": 4, "skip": "initial", "aggregation": "janossy"}),
    "set": ("message_passing.SAGE", {"layers": 1, "aggregation": "set"}),
    "gin_batch_norm": ("message_passing.GIN", {"hidden": 4, "feature_norm": "batch"}),
    "gat_concat": ("attention.GAT", {"hidden": 4, "heads": 2, "skip": "concat", "feature_norm": "layer"}),
    "sgc": ("diffusion.SGC", {"skip": "concat", "feature_norm": "layer"}),
    "appnp": ("diffusion.APPNP", {"hidden": 4, "feature_norm": "batch"}),
    "gcnii": ("diffusion.GCNII", {"hidden": 4, "skip": "concat", "feature_norm": "batch"}),
    "graph_unet": ("unet.GraphUNet", {"layers": 3, "hidden": 4, "feature_norm": "layer"}),
}


def train_two_steps(encoder, optimizer, graph):
    for _ in range(2):
        optimizer.zero_grad()
        encoder(graph).output.sin().sum().backward()
        optimizer.step()


def record(class_name, options, graph):
    target = f"gnnrun.models.{class_name}"
    torch.manual_seed(0)
    encoder = pkgutil.resolve_name(target)(in_channels=3, out_channels=2, **options)
    model = torch.nn.ModuleDict({"encoder": encoder})
    first_output = encoder(graph).output.detach()
    optimizer = Trainer(weight_decay=0.1).make_optimizer(model, encoder.own_weight_decay())
    train_two_steps(encoder, optimizer, graph)
    weights = dict(model.state_dict())
    checkpoint = copy.deepcopy({"weights": weights, "best_weights": weights, "optimizer": optimizer.state_dict()})
    torch.manual_seed(1)
    train_two_steps(encoder, optimizer, graph)
    return {
        "target": target,
        "options": options,
        "first_output": first_output,
        "checkpoint": checkpoint,
        "last_output": encoder(graph).output.detach(),
    }


if __name__ == "__main__":
    torch.manual_seed(0)
    x = torch.randn(10, 3)
    edge_index = (torch.rand(10, 10) < 0.3).nonzero().T
    cases = {name: record(*case, Graph(x, edge_index)) for name, case in CASES.items()}
    torch.save({"x": x, "edge_index": edge_index, "cases": cases}, Path(__file__).with_name("released_encoders.pt"))
