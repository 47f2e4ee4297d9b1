"""What the training part decides about classes."""

import numpy as np
import pytest
import sample_files
import torch
from helpers import TINY, noise, refusal, text_table, write
from sklearn.metrics import average_precision_score

from gnnrun.data.records import Labels, Parts
from gnnrun.tasks.objectives.classes import fit_classes
from gnnrun.tasks.objectives.classification import Classification

NODES = "dataset=csv dataset.nodes=nodes.csv graph=none model=mlp"


@pytest.mark.parametrize(
    ("common", "rare", "option", "positive"),
    [
        ("legit", "fraud", "", "fraud"),
        ("a", "b", "", "b"),
        ("1", "0", "", "1"),
        ("Yes", "No", "", "Yes"),
        ("True", "False", "", "True"),
        ("legit", "fraud", "task.positive=legit", "legit"),
        ("1", "0", "task.positive=0", "0"),
    ],
)
def test_the_positive_class_is_named_and_scored(gnnrun, common, rare, option, positive):
    write("nodes.csv", id=range(200), **noise(200), label=[rare] * 20 + [common] * 180)
    done = gnnrun(f"{NODES} epochs=2 task.metric=average_precision {option}")
    assert f"The positive class is '{positive}'" in done.out
    tested = text_table(done.run / "predictions.csv").query("split == 'test'")
    expected = average_precision_score(tested["label"] == positive, tested[f"p_{positive}"].astype(float))
    assert done.metrics["test/average_precision"] == pytest.approx(expected)


def test_a_positive_class_that_cannot_act_is_refused():
    assert "Did you mean art" in refusal(f"{sample_files.network()} task.positive=arts")
    assert "4 classes" in refusal(f"{TINY} task.positive=1")


def test_a_validation_part_with_one_class_is_refused():
    write(
        "nodes.csv",
        id=range(60),
        **noise(60),
        label=[0, 1] * 20 + [0] * 10 + [0, 1] * 5,
        split=np.repeat(["train", "val", "test"], [40, 10, 10]),
    )
    assert "validation part has only one class, '0'" in refusal(f"{NODES} task.metric=roc_auc")


def test_balanced_classes_weigh_the_same_in_the_loss():
    labels = Labels.of(np.array([0, 0, 0, 1, 0, 1]))
    parts = Parts(train=np.arange(4), val=np.array([4, 5]), test=np.array([], dtype=int))
    state = fit_classes(labels, parts, "auto", "balanced", positive=None, content_key=len)
    objective = Classification(state, torch.device("cpu"))
    output = torch.tensor([0.75, 0.25]).log().expand(4, 2)
    loss = objective.loss(output, objective.targets(labels.values[parts.train]))
    assert loss.item() == pytest.approx(-(np.log(0.75) + np.log(0.25)) / 2)
