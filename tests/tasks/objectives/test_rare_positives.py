"""A rare positive class, from the command line to the served model."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from exported_models import assert_same, invoke, load_model, own_import_path, predicted  # noqa: F401
from helpers import (
    TINY,
    assemble,
    edit,
    fitted,
    mlflow_runs,
    noise,
    refusal,
    result_of,
    same,
    text_table,
    trained,
    write,
)
from sklearn import metrics

import gnnrun as package
from gnnrun.errors import InputError

SMALL = "model=sage epochs=15 lr=0.05 task.reference=none"


def nodes(count=600, share=0.08):
    return f"{sample_files.fraud(count, share)} {SMALL}"


def edges():
    line = nodes(count=300)
    label = text_table("accounts.csv").set_index("id")["label"]
    edit("transfers.csv", lambda table: table.assign(kind=table["source"].map(label)))
    return f"{line} task=edge dataset.edge_label=kind"


def graphs():
    is_fraud = np.repeat(np.arange(150) % 8 == 0, 2)
    amount = noise(300)["x0"] + is_fraud
    write("rows.csv", case=np.arange(300) // 2, id=[0, 1] * 150, x=amount, label=np.where(is_fraud, "fraud", "legit"))
    return "dataset=csv task=graph dataset.nodes=rows.csv dataset.graph_id=case graph=none model=mlp epochs=5"


def with_given_split():
    line = nodes()
    edit("accounts.csv", lambda table: table.assign(part=np.resize(["train", "train", "val", "test"], len(table))))
    return line


def flagged_from(table, threshold):
    return np.where(table["p_fraud"] >= threshold, "fraud", "legit").tolist()


def by_scikit_learn(table):
    truth = table["label"] == "fraud"
    flagged = table["prediction"] == "fraud"
    return {
        "average_precision": metrics.average_precision_score(truth, table["p_fraud"]),
        "roc_auc": metrics.roc_auc_score(truth, table["p_fraud"]),
        "brier": metrics.brier_score_loss(truth, table["p_fraud"]),
        "accuracy": metrics.accuracy_score(truth, flagged),
        "macro_f1": metrics.f1_score(truth, flagged, average="macro"),
        "precision": metrics.precision_score(truth, flagged, zero_division=0),
        "recall": metrics.recall_score(truth, flagged),
        "f1": metrics.f1_score(truth, flagged),
        "precision_at_10": (table.nlargest(10, "p_fraud")["label"] == "fraud").mean(),
    }


@pytest.mark.parametrize(
    ("example", "options"),
    [(nodes, ""), (nodes, "trainer=sampled"), (sample_files.fraud, "epochs=0"), (edges, ""), (graphs, "")],
)
def test_every_figure_follows_from_the_saved_predictions(gnnrun, without_plots, example, options):
    done = gnnrun(f"{example()} {options}")
    assert done.result["score"]["name"] == "average_precision"
    assert done.result["score"]["shown"] == ["average_precision", "roc_auc"]
    table = pd.read_csv(done.run / "predictions.csv")
    assert table["prediction"].tolist() == flagged_from(table, done.metrics["threshold"])
    for part, rows in table.groupby("split"):
        expected = by_scikit_learn(rows)
        assert {name: done.metrics[f"{part}/{name}"] for name in expected} == pytest.approx(expected, abs=1e-6)

    val = table.query("split == 'val'")
    precision, recall, _ = metrics.precision_recall_curve(val["label"] == "fraud", val["p_fraud"])
    assert done.metrics["val/f1"] == pytest.approx((2 * precision * recall / (precision + recall).clip(1e-9)).max())
    assert val["p_fraud"].sum() == pytest.approx((val["label"] == "fraud").sum(), abs=1)


def test_the_baseline_flags_nothing_and_gives_everything_the_base_rate():
    _, scores = trained(nodes(count=500, share=0.1))
    expected = {"accuracy": 0.9, "average_precision": 0.1, "roc_auc": 0.5, "recall": 0, "brier": 0.1 * 0.9}
    assert {name: scores[f"baseline/{name}"] for name in expected} == pytest.approx(expected)


def test_calibration_mends_what_class_weights_do_to_the_probabilities():
    line = f"{nodes(count=3000)} task.class_weights=balanced"
    means = {}
    for rare in ("false", "auto"):
        experiment, _ = trained(f"{line} task.rare={rare}")
        with torch.no_grad():
            table = experiment.task.predict(experiment.encoder).table
        means[rare] = table.query("split == 'test'")["p_fraud"].mean()
    assert means["false"] > 0.16
    assert means["auto"] == pytest.approx(0.08, abs=0.02)


@pytest.mark.parametrize("metric", ["f1", "accuracy", "macro_f1", "brier", "precision_at_10"])
def test_an_epoch_is_scored_as_the_run_would_be_if_it_ended_there(gnnrun, without_plots, metric):
    done = gnnrun(f"{nodes()} task.metric={metric}")
    curve = pd.read_csv(done.run / "history.csv")[f"val/{metric}"]
    assert done.metrics[f"val/{metric}"] == pytest.approx(curve.min() if metric == "brier" else curve.max(), abs=1e-6)
    assert f"the best {metric if metric in ('accuracy', 'macro_f1') else 'f1'} there" in done.out


@pytest.mark.parametrize("options", ["task.metric=recall", "task.metric=precision task.threshold=0.3"])
def test_a_metric_that_a_useless_model_can_win_is_refused_as_the_score(options):
    assert "Use task.metric=f1 or task.metric=average_precision" in refusal(f"{nodes()} {options}")


def test_the_order_of_rows_and_the_names_of_classes_change_no_score():
    line = nodes()
    before = trained(line)[1]
    edit("accounts.csv", lambda table: table[::-1].replace({"label": {"fraud": "zebra", "legit": "ant"}}))
    assert trained(line)[1] == pytest.approx(before, nan_ok=True)


def test_the_labels_of_the_test_part_steer_neither_threshold_nor_calibration():
    line = with_given_split()
    before = fitted(trained(line)[0].task)["objective"]
    edit("accounts.csv", lambda table: table.assign(label=table["label"].mask(table["part"] == "test", "fraud")))
    assert before["decision"]["calibration"] is not None
    assert same(fitted(trained(line)[0].task)["objective"], before)


@pytest.mark.parametrize(
    ("share", "options", "score", "shown"),
    [
        (0.2, "", "average_precision", ("average_precision", "roc_auc")),
        (0.2, "task.metric=roc_auc", "roc_auc", ("roc_auc", "average_precision")),
        (0.2, "task.rare=false", "macro_f1", ("accuracy", "macro_f1")),
        (0.2, "task.positive=legit", "macro_f1", ("accuracy", "macro_f1", "roc_auc")),
        (0.4, "", "accuracy", ("accuracy", "roc_auc")),
        (0.4, "task.rare=true", "average_precision", ("average_precision", "roc_auc")),
    ],
)
def test_the_score_follows_the_share_of_positives(share, options, score, shown):
    scoring = assemble(f"{nodes(share=share)} {options}").task.scoring
    assert (scoring.score, scoring.shown) == (score, shown)


def test_a_named_data_set_keeps_its_score_unless_it_is_asked():
    line = f"{TINY} dataset.classes=2"
    assert assemble(line).task.scoring.shown == ("accuracy",)
    assert assemble(f"{line} task.rare=true").task.scoring.shown == ("average_precision", "roc_auc")


def test_few_positives_in_validation_are_called_shaky_and_none_are_refused():
    assert not assemble(nodes(share=0.2)).warnings
    (warning,) = assemble(nodes(count=300, share=0.05)).warnings
    assert "only 3 items of the class 'fraud', so the threshold and the calibration are shaky" in warning

    line = with_given_split()
    edit("accounts.csv", lambda table: table.assign(label=table["label"].mask(table["part"] == "val", "legit")))
    assert "only one class, 'legit'" in refusal(line)
    assert assemble(f"{line} task.rare=false").task.scoring.score == "macro_f1"
    assert "precision_at_1000 is undefined" in refusal(f"{nodes()} task.metric=precision_at_1000")


@pytest.mark.parametrize("option", ["task.threshold=0.3", "task.rare=true"])
@pytest.mark.parametrize("label", ["city", "age", "[a,b]"])
def test_the_options_are_refused_unless_there_are_two_classes(option, label):
    line = sample_files.network().replace("=topic", f"={label}")
    edit("nodes.csv", lambda table: table.assign(a=table.index % 2, b=table.index // 2 % 2))
    assert option.partition("=")[0] in refusal(f"{line} {option}")


@pytest.mark.parametrize("share", [0.08, 0.4])
def test_a_threshold_on_predict_gives_what_it_gives_in_training(gnnrun, without_plots, share):
    line = f"{nodes(share=share)} task.metric=roc_auc"  # With accuracy, the threshold would also pick the epoch.
    usual = gnnrun(line).run
    chosen = gnnrun(f"{line} task.threshold=0.07")
    expected = pd.read_parquet(chosen.run / "predictions.parquet")
    assert chosen.metrics["threshold"] == 0.07
    assert expected["prediction"].tolist() == flagged_from(expected, 0.07)
    assert not expected["prediction"].equals(pd.read_parquet(usual / "predictions.parquet")["prediction"])
    assert_same(predicted(gnnrun, usual, "task.threshold=0.07"), expected)
    Path("accounts.csv").unlink()  # The run's own table stands in.
    assert_same(predicted(gnnrun, usual, "task.threshold=0.07"), expected)


def test_a_threshold_that_cannot_act_is_refused_on_predict(gnnrun, without_plots):
    run = gnnrun(f"{TINY} epochs=1").run
    assert "one of two classes" in gnnrun(f"predict {run} task.threshold=0.3 --out p.csv", status=2).err
    run = gnnrun(nodes(share=0.2)).run
    assert "less than 1" in gnnrun(f"predict {run} task.threshold=30 --out p.csv", status=2).err
    assert "Did you mean task.threshold" in gnnrun(f"predict {run} threshold=0.3 --out p.csv", status=2).err
    assert "without --out" in gnnrun(f"predict {run} task.threshold=0.3 --embeddings e.csv", status=2).err
    with pytest.raises(InputError, match=r"^threshold=30"):
        package.load(run).predict(threshold=30)


def test_python_explanations_and_the_served_model_decide_as_the_run_did(gnnrun, without_plots):
    done = gnnrun(f"{nodes(share=0.2)} task.class_weights=balanced")
    saved = pd.read_parquet(done.run / "predictions.parquet").assign(split="")
    lowered = saved.assign(prediction=flagged_from(saved, 0.02))
    tables = {"nodes": pd.read_csv("accounts.csv"), "edges": pd.read_csv("transfers.csv")}

    model = package.load(done.run)
    assert model.threshold == done.metrics["threshold"]
    assert_same(model.predict(**tables, threshold=np.float32(0.02)), lowered)
    assert_same(model.predict(**tables), saved)
    assert f"at least {model.threshold}." in model.predict().attrs["notes"][-1]

    doubtful = saved.query("0.02 < p_fraud and prediction == 'legit'").iloc[0]
    explain = f"explain {done.run} --item {doubtful['id']} --steps 1"
    assert f"predicted legit, with probability {doubtful['p_legit']:.3f}" in gnnrun(explain).out
    assert f"fraud, with probability {doubtful['p_fraud']:.3f}" in gnnrun(explain, "task.threshold=0.02").out

    gnnrun(f"export {done.run} --out model")
    shutil.rmtree(done.run)
    served = load_model()
    texts = {name: table.to_csv(index=False) for name, table in tables.items()}
    assert_same(served.predict(tables), saved)
    assert_same(invoke(served, {"inputs": texts, "params": {"threshold": 0.02}}), lowered)


def test_a_refit_keeps_the_calibration_and_the_threshold_and_says_so(gnnrun, without_plots):
    done = gnnrun(f"{nodes()} task.class_weights=balanced refit=true")
    assert "keeps the first fit's calibration and threshold" in done.out
    table = predicted(gnnrun, done.run)
    assert table["prediction"].tolist() == flagged_from(table, done.metrics["threshold"])
    assert table["p_fraud"].mean() == pytest.approx(0.08, abs=0.04)


def test_a_run_that_starts_from_another_fits_its_own_threshold(gnnrun, without_plots):
    first = gnnrun(f"{nodes()} task.threshold=0.9").run
    done = gnnrun(f"{sample_files.fraud(600, 0.08)} init_from={first} epochs=3")
    val = pd.read_csv(done.run / "predictions.csv").query("split == 'val'")
    assert val["p_fraud"].sum() == pytest.approx((val["label"] == "fraud").sum(), abs=1)
    assert done.metrics["threshold"] < val["p_fraud"].max()


def test_the_table_and_the_curves_reach_the_terminal_the_report_and_mlflow(gnnrun):
    done = gnnrun(nodes())
    figures = " ".join(f"{done.metrics[key]:.3f}" for key in ("test/precision", "test/recall", "test/f1"))
    assert f"{done.metrics['threshold']:.3g} {figures}" in " ".join(done.out.split())
    gnnrun(f"report {done.run}")
    page = (done.run / "report.html").read_text()
    assert all(text in page for text in ("top 10", "Plot: precision_recall", "Plot: calibration"))
    client, (tracked,) = mlflow_runs()
    assert tracked.data.metrics["threshold"] == done.metrics["threshold"]
    files = {artifact.path for artifact in client.list_artifacts(tracked.info.run_id)}
    assert {"precision_recall.png", "calibration.png"} <= files


def test_a_test_part_without_positives_is_still_reported_and_drawn(gnnrun):
    line = with_given_split()
    edit("accounts.csv", lambda table: table.assign(label=table["label"].mask(table["part"] == "test", "legit")))
    done = gnnrun(line)
    assert "The test part has only the class 'legit'" in done.out + done.err
    assert "test/average_precision" not in done.metrics
    assert (done.run / "calibration.png").exists()


def test_each_fold_has_a_threshold_of_its_own_and_a_sweep_draws_the_curves(gnnrun):
    done = gnnrun(f"{nodes()} split=kfold split.folds=3")
    assert len({result_of(run)["metrics"]["threshold"] for run in done.runs}) == 3
    assert {"precision_recall.png", "calibration.png"} <= {path.name for path in done.sweep.glob("*.png")}
