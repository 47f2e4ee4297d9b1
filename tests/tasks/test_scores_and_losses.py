"""`task.metric` and `task.loss`, on every task."""

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
import torch.nn.functional as F
from helpers import assemble, edit, refusal, trained
from task_examples import EXAMPLES, every_example

from gnnrun.training.loop import Training

BY_HAND = {
    "mse": lambda errors: errors**2,
    "l1": abs,
    "huber": lambda errors: np.where(abs(errors) < 1, errors**2 / 2, abs(errors) - 0.5),
}
every_loss = pytest.mark.parametrize("loss", BY_HAND)
IS_ERROR = ("mae", "rmse", "position_error", "median_error", "conductance")
SET_AFTER_TRAINING = ("coverage", "interval_width")
ONE_OF_EACH_KIND = (
    *("node", "node-number", "node-multilabel", "edge", "link", "link-triples", "graph"),
    *("forecast", "disaggregate", "locate", "rating", "contrast", "cluster"),
)


def two_numbers():
    line = sample_files.network()
    edit("nodes.csv", lambda table: table.assign(height=table.index % 17 / 3))
    return line.replace("dataset.label=topic", "dataset.label=[age,height]")


def reported_metrics(line):
    _, metrics = trained(f"{line} epochs=0")
    names = [key.removeprefix("test/") for key in metrics if key.startswith("test/")]
    return [name for name in names if not name.startswith(SET_AFTER_TRAINING)]


@pytest.mark.parametrize(
    "example", [*map(EXAMPLES.get, ONE_OF_EACH_KIND), two_numbers], ids=[*ONE_OF_EACH_KIND, "two-numbers"]
)
def test_each_metric_that_a_task_reports_can_pick_the_best_epoch_and_come_first(example):
    line = example()
    metrics = reported_metrics(line)
    assert len(metrics) >= 2
    for metric in sorted(set(metrics) - {"hits_at_50", "hits_at_100"}):  # Those need more pairs than there are.
        experiment = assemble(f"{line} epochs=3 hidden=8 lr=0.05 task.metric={metric}")
        task = experiment.task
        is_error = metric.partition("/")[0] in IS_ERROR
        assert (task.scoring.score, task.scoring.shown[0], task.scoring.lower_is_better) == (metric, metric, is_error)

        epochs = Training(experiment.trainer, task, experiment.encoder).epochs(lambda validation: {})
        curve = [row[f"val/{metric}"] for row in epochs]
        with torch.no_grad():
            task.after_training(experiment.encoder)
            kept = task.evaluate(experiment.encoder, ["val"])[f"val/{metric}"]
        assert kept == pytest.approx(np.nanmin(curve) if is_error else np.nanmax(curve), abs=1e-5), metric


@every_example
def test_a_metric_that_a_task_does_not_report_is_refused_with_those_that_it_does(example):
    line = example()
    message = refusal(f"{line} task.metric=hits_at_7")
    assert "task.metric=hits_at_7 does not suit" in message
    assert assemble(line).task.scoring.shown[0] in message


def test_roc_auc_is_refused_for_more_than_two_classes():
    assert "Choose from: accuracy, macro_f1." in refusal("dataset=digits task.metric=roc_auc")


def test_a_target_that_validation_lacks_cannot_be_the_score():
    line = two_numbers()
    edit("nodes.csv", lambda table: table.assign(part=np.resize(["train", "val", "test"], len(table))))
    edit("nodes.csv", lambda table: table.assign(height=table["height"].mask(table["part"] == "val", "")))
    assert "only blanks for task.metric=mae/height" in refusal(f"{line} dataset.split=part task.metric=mae/height")


@pytest.mark.parametrize(("options", "sees_labels"), [("", False), ("task.metric=accuracy", True)])
def test_labels_that_pick_the_epoch_of_a_task_without_labels_count_as_seen(options, sees_labels):
    seen = assemble(f"{EXAMPLES['contrast']()} {options}").task.exposure().seen
    assert any("label" in kind for kind in seen) == sees_labels


def test_the_metric_of_one_target_heads_the_table_and_the_saved_run_predicts(gnnrun):
    outcome = gnnrun(f"{two_numbers()} epochs=3 task.metric=mae/height task.loss=huber refit=true")
    assert outcome.result["score"]["shown"][0] == "mae/height"
    assert outcome.result["score"]["lower_is_better"]
    assert f"{outcome.metrics['test/mae/height']:.3f}" in outcome.out
    gnnrun(f"predict {outcome.run} --out again.csv")
    assert "prediction_height" in pd.read_csv("again.csv")


def output_and_targets(task):
    """A random output for the training part, wide enough to reach both halves of Huber's loss."""
    targets = task.supervision.targets(task.parts.train)
    return 2 * torch.randn(len(targets), task.objective.width), targets


@every_loss
@pytest.mark.parametrize("example", [two_numbers, EXAMPLES["forecast"]], ids=["node", "forecast"])
def test_the_loss_of_numbers(example, loss):
    task = assemble(f"{example()} task.loss={loss}").task
    output, targets = output_and_targets(task)
    targets[0, 0] = torch.nan
    expected = np.nanmean(BY_HAND[loss]((output - targets).numpy()))
    assert task.objective.loss(output, targets).item() == pytest.approx(expected, rel=1e-5)


@every_loss
def test_the_loss_of_a_position_is_of_its_distance(loss):
    task = assemble(f"{EXAMPLES['locate']()} task.loss={loss}").task
    output, targets = output_and_targets(task)
    distances = np.hypot(*(output[:, :2] - targets[:, :2]).numpy().T)
    expected = BY_HAND[loss](distances).mean() + 0.1 * F.cross_entropy(output[:, 2:], targets[:, 2].long()).item()
    assert task.objective.loss(output, targets).item() == pytest.approx(expected, rel=1e-5)


@every_loss
def test_the_loss_of_an_appliance_is_of_its_power_when_on(loss):
    task = assemble(f"{EXAMPLES['disaggregate']()} task.loss={loss}").task
    output, targets = output_and_targets(task)
    logit, power = output.chunk(2, 1)
    is_on = task.supervision.truth[task.parts.train] > task.objective.on_above
    of_switch = F.binary_cross_entropy_with_logits(logit, torch.from_numpy(is_on).float()).item()
    of_power = (BY_HAND[loss]((power - targets).numpy()) * is_on).mean()
    assert task.objective.loss(output, targets).item() == pytest.approx(10 * (of_switch + of_power), rel=1e-5)


@every_loss
def test_the_loss_of_ratings(loss):
    experiment = assemble(f"{EXAMPLES['rating-one-item']()} task.loss={loss}")
    task = experiment.task
    experiment.modules.eval()
    with torch.no_grad():
        table = task.predict(experiment.encoder).table.query("split == 'val'")
        expected = BY_HAND[loss]((table["prediction"] - table["label"]).to_numpy()).mean()
        assert task.validate(experiment.encoder).metrics["val/loss"] == pytest.approx(expected, rel=1e-5)
        assert task.loss(experiment.encoder, task.parts.val).item() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(("metric", "loss"), [("auto", "mse"), ("mae", "l1"), ("rmse/age", "mse"), ("mae/age", "l1")])
def test_by_default_the_loss_is_the_error_that_is_the_score(metric, loss):
    task = assemble(f"{two_numbers()} task.metric={metric}").task
    output, targets = output_and_targets(task)
    expected = BY_HAND[loss]((output - targets).numpy()).mean()
    assert task.objective.loss(output, targets).item() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["node", "node-multilabel", "graph"])
def test_a_loss_for_numbers_is_refused_for_classes(name):
    assert "task.loss=l1 needs a label that is a number" in refusal(f"{EXAMPLES[name]()} task.loss=l1")
