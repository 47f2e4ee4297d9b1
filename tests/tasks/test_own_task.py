"""A user's subclass of a task."""

from pathlib import Path

import pandas as pd
import pytest
import sample_files
import torch

pytestmark = pytest.mark.usefixtures("without_plots")

WITH_A_PARAMETER = """
import torch
from torch import nn

from gnnrun.tasks.node import NodeTask


class Mine(NodeTask):
    def __init__(self, inputs, **options):
        super().__init__(inputs, **options)
        self.log_variance = nn.Parameter(torch.zeros(()))

    def loss(self, encoder, batch):
        return super().loss(encoder, batch) / self.log_variance.exp() + self.log_variance
"""

WITH_A_PREDICT = """
from gnnrun.tasks.node import NodeTask


class Mine(NodeTask):
    def predict(self, encoder):
        predictions = super().predict(encoder)
        return predictions._replace(table=predictions.table.assign(odds=lambda table: table.p_art / table.p_law))
"""

WITH_A_PREDICTOR = """
from gnnrun.tasks.node import NodeTask
from gnnrun.tasks.predictors.node import NodePredictor


class WithOdds(NodePredictor):
    def predict(self, model, data, parts=None):
        predictions = super().predict(model, data, parts)
        return predictions._replace(table=predictions.table.assign(odds=lambda table: table.p_art / table.p_law))


class Mine(NodeTask):
    predictor_class = WithOdds
"""

ON_NEW_DATA = "--trust dataset.nodes=nodes.csv --out new.csv"


def train(gnnrun, source):
    Path("mine/task").mkdir(parents=True, exist_ok=True)
    Path("mine/own_task.py").write_text(source)
    Path("mine/task/mine.yaml").write_text("_target_: own_task.Mine\n")
    return gnnrun(f"--config-dir mine {sample_files.network()} task=mine epochs=5").run


def assert_same_column(column, run):
    assert pd.read_csv("new.csv")[column].tolist() == pytest.approx(pd.read_csv(run / "predictions.csv")[column])


def test_its_own_parameter_trains_and_is_not_needed_on_new_data(gnnrun):
    run = train(gnnrun, WITH_A_PARAMETER)
    assert torch.load(run / "weights.pt")["task.log_variance"] != 0
    gnnrun(f"predict {run} {ON_NEW_DATA}")
    assert_same_column("p_art", run)


def test_its_own_predict_is_refused_on_new_data_with_advice_that_works(gnnrun):
    run = train(gnnrun, WITH_A_PREDICT)
    gnnrun(f"predict {run} --trust --out own.csv")
    assert "odds" in pd.read_csv("own.csv")
    message = gnnrun(f"predict {run} {ON_NEW_DATA}", status=2).err
    assert "subclass of NodePredictor" in message
    assert "Mine.predictor_class" in message

    run = train(gnnrun, WITH_A_PREDICTOR)
    gnnrun(f"predict {run} {ON_NEW_DATA}")
    assert_same_column("odds", run)
