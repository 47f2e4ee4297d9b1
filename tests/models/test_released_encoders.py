"""Encoders with skips and norms act as they did in 0.1.0. make_released_encoders.py recorded what that did."""

import pkgutil
from pathlib import Path

import pytest
import torch

from gnnrun.data.graph import Graph
from gnnrun.store.migrations.classes import MOVED_CLASSES
from gnnrun.store.migrations.records import DEFAULTS_OF_FORMAT_1
from gnnrun.store.migrations.weights import upgrade_checkpoint
from gnnrun.training.trainer import Trainer

RELEASED = torch.load(Path(__file__).with_name("released_encoders.pt"), weights_only=True)
GRAPH = Graph(RELEASED["x"], RELEASED["edge_index"])
each_case = pytest.mark.parametrize("case", RELEASED["cases"].values(), ids=RELEASED["cases"].keys())


def build(case):
    encoder_class = pkgutil.resolve_name(MOVED_CLASSES[case["target"]])
    as_released = DEFAULTS_OF_FORMAT_1.get(encoder_class.__name__, {})
    return encoder_class(in_channels=3, out_channels=2, **as_released, **case["options"])


@each_case
def test_a_seed_gives_the_same_output(case):
    torch.manual_seed(0)
    torch.testing.assert_close(build(case)(GRAPH).output, case["first_output"], atol=1e-4, rtol=1e-4)


@each_case
def test_training_goes_on_from_a_checkpoint_under_the_old_names(case):
    encoder = build(case)
    model = torch.nn.ModuleDict({"encoder": encoder})
    optimizer = Trainer(weight_decay=0.1).make_optimizer(model, encoder.own_weight_decay(), num_items=10)
    names = {parameter: name for name, parameter in model.named_parameters()}
    groups = [[names[parameter] for parameter in group["params"]] for group in optimizer.param_groups]
    checkpoint = upgrade_checkpoint(case["checkpoint"], model.state_dict().keys(), groups)
    model.load_state_dict(checkpoint["weights"])
    optimizer.load_state_dict(checkpoint["optimizer"])

    torch.manual_seed(1)
    for _ in range(2):
        optimizer.zero_grad()
        encoder(GRAPH).output.sin().sum().backward()
        optimizer.step()
    torch.testing.assert_close(encoder(GRAPH).output, case["last_output"], atol=1e-4, rtol=1e-4)
