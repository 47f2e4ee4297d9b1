"""What a table compares, how sure it says it is, and what it warns of."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import TINY, mlflow_runs, result_of
from scipy import stats

import gnnrun as package
from gnnrun.tasks.node import NodeTask
from gnnrun.tasks.task import Scoring

APART = "neither compared nor averaged"


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    monkeypatch.setattr("gnnrun.runs.execute.draw_here", lambda *arguments: None)
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])


def forget(runs, *keys):
    """Leaves in result.json what a run of format 1 has."""
    for run in runs:
        kept = {key: value for key, value in result_of(run).items() if key not in keys}
        (run / "result.json").write_text(json.dumps(kept))


def compared(gnnrun, *runs):
    said = gnnrun("report", *runs).out
    return said, pd.read_csv(Path(said.split("Report: ")[1].strip()).with_name("summary.csv"))


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("second", ["seed=1", "dropout=0.1"])
def test_runs_on_a_file_that_changed_are_kept_apart(gnnrun, second, old):
    first = gnnrun(f"{sample_files.network()} epochs=1").run
    runs = [first, gnnrun(f"{sample_files.network(seed=1)} epochs=1 {second}").run]
    if old:
        forget(runs, "data_files")
    said, table = compared(gnnrun, *runs)
    assert APART in said and "nodes.csv" in said and "Best on validation" not in said
    assert table["data"].tolist() == ["#1", "#2"] and table["runs"].tolist() == [1, 1]
    assert table["difference"].isna().all()


def test_a_change_is_seen_through_other_options_and_a_copy_is_the_same_data(gnnrun):
    line = f"{sample_files.network()} epochs=1"
    first = gnnrun(line).run
    Path("copy.csv").write_bytes(Path("nodes.csv").read_bytes())
    of_copy = gnnrun(f"{line.replace('nodes.csv', 'copy.csv')} dataset.features=age seed=1").run
    pd.read_csv("nodes.csv").assign(age=lambda table: table["age"] + 1).to_csv("nodes.csv", index=False)
    changed = gnnrun(f"{line} dataset.features=age").run
    said, table = compared(gnnrun, first, of_copy)
    assert APART not in said and len(table) == 2
    assert "the content of nodes.csv changed" in compared(gnnrun, first, changed)[0]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("dataset.edges=choice(edges.csv,fewer.csv)", None),
        ("dataset.edges=edges.csv dataset.directed=true,false", None),
        ("dataset.edges=choice(edges.csv,fewer.csv) task=link", "dataset.edges"),
        ("dataset.edges=edges.csv dataset.split=choice(a,b) dataset.features=age", "dataset.split"),
    ],
)
def test_only_another_question_parts_the_rows_of_a_sweep(gnnrun, options, reason):
    sample_files.network()
    pd.read_csv("edges.csv")[::2].to_csv("fewer.csv", index=False)
    parts = np.resize(["train", "train", "train", "val", "test"], 80)
    pd.read_csv("nodes.csv").assign(a=parts, b=np.roll(parts, 1)).to_csv("nodes.csv", index=False)
    done = gnnrun("dataset=csv dataset.nodes=nodes.csv dataset.label=topic epochs=1", *options.split())
    for text in (done.out, (done.sweep / "report.html").read_text()):
        assert ("Best on validation" in text) == (reason is None)
        assert reason is None or f"they differ in {reason}." in text


@pytest.mark.parametrize(
    ("options", "test_over_train", "known_of_old_runs"),
    [
        ("split=kfold split.folds=3", 40 / 72, True),
        ("seed=0,1,2", 24 / 72, False),
        ("seed=0,1,2 split_seed=0", 0, True),
    ],
)
def test_the_interval_allows_for_shared_training_data(gnnrun, options, test_over_train, known_of_old_runs):
    done = gnnrun(f"{TINY} model=gcn,mlp epochs=8 {options}")
    scores = np.reshape([result_of(run)["metrics"]["test/accuracy"] for run in done.runs], (2, 3))

    def check():
        table = pd.read_csv(done.sweep / "summary.csv")
        best = int(table["best_on_validation"].argmax())
        gaps = scores[1 - best] - scores[best]
        half = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + test_over_train) * gaps.var(ddof=1))
        found = table.loc[1 - best, ["difference_low", "difference_high"]].tolist()
        assert half > 0 and found == pytest.approx([gaps.mean() - half, gaps.mean() + half])

    check()
    if known_of_old_runs:
        forget(done.runs, "split", "files")
        gnnrun("report")
        check()


def test_a_warning_stays_with_the_run(gnnrun, monkeypatch):
    warning = "The column <b>*code*</b> copies the label."
    monkeypatch.setattr(NodeTask, "warnings", lambda self: [warning])
    short = gnnrun(f"{TINY} epochs=1")
    assert short.err.count(warning) == 1 and short.result["warnings"] == [warning]
    assert gnnrun(f"{TINY} epochs=0 'seed=range(7)'").err.count(warning) == 2
    assert package.run(*TINY.split(), "epochs=0", quiet=True).runs[0]["warnings"] == [warning]
    monkeypatch.setattr(NodeTask, "warnings", lambda self: [])
    for line in (f"report {short.run}", f"resume {short.run}", f"predict {short.run} --out p.csv"):
        assert gnnrun(line).err.count(warning) == 1
    page = (short.run / "report.html").read_text()
    assert page.index("The column &lt;b&gt;*code*&lt;/b&gt; copies") < page.index("<table>")
    (tags,) = (run.data.tags for run in mlflow_runs()[1] if run.data.tags["gnnrun.run"] == short.run.name)
    assert tags["gnnrun.warnings"] == warning and "device=auto chose" in tags["gnnrun.notes"]
    assert tags["mlflow.note.content"].startswith(
        "**Warning:** The column &#60;b&#62;&#42;code&#42;&#60;/b&#62; copies"
    )


def test_a_reference_is_headed_in_words(gnnrun, monkeypatch):
    monkeypatch.setattr("gnnrun.tasks.node.Scoring", partial(Scoring, references=("without_repeats",)))
    monkeypatch.setattr(NodeTask, "baselines", lambda self: {"without_repeats/accuracy": 0.5})
    assert "without repeats" in gnnrun(f"{TINY} epochs=0").out
