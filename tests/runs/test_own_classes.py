"""Slips in a user's own classes get one line, before any run starts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import TINY, result_of

from gnnrun.data.records import Labels

pytestmark = pytest.mark.usefixtures("without_plots")

IMPORTS = """
import numpy as np
from torch import nn

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.heads.node import NodeHead
from gnnrun.tasks.exposure import Exposure
from gnnrun.tasks.node import NodeTask
from gnnrun.tasks.predictors.node import NodePredictor
"""

ENCODER = """
class Mine(Encoder):
    def __init__(self, in_channels: int, out_channels: int):
        super().__init__()
        self.linear = nn.Linear(in_channels, out_channels)
        {}

    def forward(self, graph):
        out = self.linear(graph.x)
        return Encoding(out, [out])
"""

DATASET = """
class Mine(Dataset):
    def read(self):
        nodes = np.arange(40)
        index = np.stack([nodes[:-1], nodes[1:]])
        x = np.random.default_rng(0).normal(size=(40, 2))
        y = nodes % 2
        {}
        return Network(ids=numbered(40), features=ArrayFeatures(x), labels=Labels.of(y), links=Links(index))
"""


def own(group, source):
    Path("mine", group).mkdir(parents=True)
    Path("mine/slips.py").write_text(IMPORTS + source)
    Path("mine", group, "mine.yaml").write_text("_target_: slips.Mine\n")
    data = "" if group == "dataset" else TINY
    return f"--config-dir mine {data} {group}=mine epochs=1"


def test_a_head_that_the_predictor_does_not_make_is_refused(gnnrun):
    source = """
class Mine(NodeTask):
    def __init__(self, inputs, **options):
        super().__init__(inputs, **options)
        self.head = NodeHead(None, 3)
"""
    assert "Mine.predictor_class" in gnnrun(own("task", source), status=2).err


def test_a_head_must_be_a_head(gnnrun):
    source = """
class Plain(NodePredictor):
    def make_head(self, shape):
        return nn.Identity()

class Mine(NodeTask):
    predictor_class = Plain
"""
    assert "such as NodeHead" in gnnrun(own("task", source), status=2).err


def test_a_task_that_tells_nothing_of_its_exposure_can_start_another(gnnrun):
    source = """
class Mine(NodeTask):
    def exposure(self):
        return Exposure({}, {}, {})
"""
    line = own("task", source)
    first = gnnrun(line).run
    assert result_of(gnnrun(f"{line} init_from={first}").run)["status"] == "finished"


def test_an_inherited_option_is_refused_with_advice_that_works(gnnrun):
    line = own("task", "class Mine(NodeTask):\n    pass")
    assert "+task.metric=" in gnnrun(f"{line} task.metric=macro_f1", status=2).err
    assert result_of(gnnrun(f"{line} +task.metric=macro_f1").run)["score"]["name"] == "macro_f1"


@pytest.mark.parametrize(
    ("statement", "advice"),
    [
        ("self.transductive = 'No.'", "Capabilities(transductive='No.')"),
        ("self.reach = 2", "Capabilities(reach=2)"),
        ("self.idle['hidden'] = 'no'", "unused_options()"),
        ("self.idle = {'hidden': 'no'}", "unused_options()"),
    ],
)
def test_a_flag_that_nothing_reads_is_refused(gnnrun, statement, advice):
    assert advice in gnnrun(own("model", ENCODER.format(statement)), status=2).err


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("index = index + 1", "names node 40"),
        ("index = index.T", "shape (39, 2)"),
        ("index = index * 1.0", "whole numbers"),
        ("y = y[:-3]", "37 rows of labels for 40 ids"),
        ("x = x[:, 0]", "[num_nodes, num_columns]"),
        ("return x", "returned a ndarray"),
    ],
)
def test_an_unsound_record_is_refused(gnnrun, statement, cause):
    assert cause in gnnrun(own("dataset", DATASET.format(statement)), status=2).err


@pytest.mark.parametrize(("statement", "is_noted"), [("index = np.hstack([index, index[::-1]])", True), ("", False)])
def test_mirrored_links_are_pointed_out(gnnrun, statement, is_noted):
    notes = result_of(gnnrun(own("dataset", DATASET.format(statement))).run)["notes"]
    assert any("both directions" in note for note in notes) == is_noted


def test_labels_may_be_names():
    labels = Labels.of(pd.Series(["b", None, "a", "b"]).to_numpy())
    assert labels.classes == ("a", "b")
    assert labels.values.tolist() == [1, -1, 0, 1]
    assert Labels.of(np.array(["10", "2"])).classes == ("2", "10")
