"""`gnnrun report A B`: which runs are one setting, and which are one run."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from helpers import TINY, result_of
from made_up_runs import Scores, made_up_sweep


@pytest.fixture(autouse=True)
def without_sweep_plots(monkeypatch, without_plots):
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])


def pooled(gnnrun, *folders):
    return pd.read_csv(io.StringIO(gnnrun("report --format csv", *folders).out))


@pytest.mark.parametrize("more", ["", "refit=true mlflow.experiment=other +mlflow.tags.who=me device=cpu"])
def test_a_seed_in_both_sweeps_counts_once(gnnrun, more):
    first = made_up_sweep("model=gcn,mlp seed=0,1", {"gcn": Scores(0.9, [0.1, 0.2]), "mlp": Scores(0.5, [0.1, 0.2])})
    second = made_up_sweep(f"model=gcn seed=1,2 {more}", {"": Scores(0.9, [None, 0.9, 0.6])})
    table = pooled(gnnrun, first, second)
    assert table.iloc[:, :2].to_dict("list") == {"model": ["gcn", "mlp"], "runs": [3, 2]}
    assert table["test/accuracy"][0] == pytest.approx((0.1 + 0.2 + 0.6) / 3)
    assert "Left out 1 run with the setting, data, seed and fold of an earlier" in gnnrun("report", first, second).out


def test_a_run_that_failed_once_and_then_finished_is_not_missing(gnnrun):
    failed = made_up_sweep("seed=0,1", {"": Scores(0.9, [0.1])})
    again = made_up_sweep("seed=1,2", {"": Scores(0.9, [None, 0.2])})
    assert pooled(gnnrun, failed, again)[["runs", "unfinished"]].to_numpy().tolist() == [[2, 1]]


def test_sweeping_what_changes_no_score_makes_one_row(gnnrun):
    sweep = made_up_sweep("refit=false,true seed=0,1", {"": Scores(0.9, [0.1, 0.2])})
    assert pooled(gnnrun, sweep)["runs"].tolist() == [2]


def test_an_option_that_only_one_sweep_has_parts_them(gnnrun):
    plain = made_up_sweep("model=sgc seed=0,1", {"": Scores(0.9, [0.1, 0.2])})
    added = made_up_sweep("model=sgc +model.extra=1 seed=2,3", {"": Scores(0.5, [None, None, 0.3, 0.4])})
    assert pooled(gnnrun, plain, added)["runs"].tolist() == [2, 2]
    assert "Too few shared seeds or folds to tell: model.extra=1." in gnnrun("report", plain, added).out


def test_every_option_that_was_changed_gets_a_column(gnnrun):
    lines = ["layers=2", "layers=4 hidden=32", "model=gat"]
    sweeps = [made_up_sweep(f"{line} seed=0,1", {"": Scores(0.9, [0.1, 0.2])}) for line in lines]
    assert list(pooled(gnnrun, *sweeps))[:4] == ["model", "layers", "hidden", "runs"]


def test_sweeps_on_two_data_sets_make_a_pivot(gnnrun):
    scores = {"gcn": Scores(0.9, [0.8]), "mlp": Scores(0.5, [0.4]), "gat": Scores(0.5, [0.4])}
    digits = made_up_sweep("dataset=digits model=gcn,mlp", scores)
    texas = made_up_sweep("dataset=texas model=gcn,mlp,gat", scores)
    table = pooled(gnnrun, digits, texas)
    assert table[["model", "digits/runs", "texas/runs"]].to_numpy().tolist() == [
        ["gcn", 1, 1],
        ["mlp", 1, 1],
        ["gat", 0, 1],
    ]
    assert "– was not run." in gnnrun("report", digits, texas).out


def test_a_copy_of_a_file_is_pooled_with_the_original(gnnrun):
    line = f"{sample_files.network()} epochs=1"
    first = gnnrun(line).run
    Path("copy.csv").write_bytes(Path("nodes.csv").read_bytes())
    of_copy = gnnrun(f"{line.replace('nodes.csv', 'copy.csv')} seed=1").run
    assert pooled(gnnrun, first, of_copy)["runs"].tolist() == [2]


def test_variants_that_start_from_each_other_keep_their_rows(gnnrun):
    Path("mine/experiment").mkdir(parents=True)
    variants = {"first": [], "second": ["init_from='variant:first'"]}
    Path("mine/experiment/chain.yaml").write_text("# @package _global_\n" + json.dumps({"variants": variants}))
    sweeps = [gnnrun(f"-cd mine experiment=chain {TINY} epochs=1 seed={seed}").sweep for seed in (0, 1)]
    assert pooled(gnnrun, *sweeps).iloc[:, :2].to_dict("list") == {"variant": ["first", "second"], "runs": [2, 2]}


def test_equal_normalisations_are_explained(gnnrun):
    line = "normalization=mean,symmetric epochs=3"
    done = gnnrun(line)
    mean, symmetric = (result_of(run)["metrics"]["mad"] for run in done.runs)
    assert mean == pytest.approx(symmetric, abs=1e-5)
    for text in (done.out, (done.sweep / "report.html").read_text()):
        assert "graph=knn gives every node 10 neighbours. Add graph.directed=false" in text
    assert "same operator" not in gnnrun(f"{line} graph.directed=false").out


def test_equal_normalisations_on_a_ring_are_explained(gnnrun):
    sample_files.network()
    ids = pd.read_csv("nodes.csv")["id"]
    pd.DataFrame({"source": ids, "target": [*ids[1:], ids[0]]}).to_csv("ring.csv", index=False)
    files = "dataset=csv dataset.nodes=nodes.csv dataset.edges=ring.csv dataset.label=topic"
    assert "equally many neighbours" in gnnrun(f"{files} normalization=mean,symmetric epochs=3").out


def test_the_winners_of_a_search_are_one_setting_with_their_protocol(gnnrun):
    grid = "dataset=sbm dataset.size=120 dataset.homophily=0.2,0.9 model=gcn,mlp epochs=2"
    tuned = gnnrun(f"tune {grid} 'lr=interval(0.02,0.1)' each=model,dataset.homophily trials=2 reruns=2")
    assert tuned.out.index("chosen lr") < tuned.out.index("avg rank")
    assert "chosen lr" in (tuned.sweep / "report.html").read_text()
    (search,) = Path("outputs/searches").iterdir()
    assert "had a budget of 2 trials" in gnnrun(f"report {search} --format latex").out

    table = pooled(gnnrun, search, gnnrun(f"{grid} seed=1").sweep)
    rows = table[["model", "lr", "homophily=0.2/runs", "homophily=0.9/runs"]].to_numpy().tolist()
    assert rows == [["gcn", "tuned", 2, 2], ["gcn", "0.01", 1, 1], ["mlp", "tuned", 2, 2], ["mlp", "0.01", 1, 1]]
    assert "avg rank" in gnnrun(f"--config-dir {search} experiment=best seed=1").out

    (search / "winner.json").unlink()
    assert "chosen lr" in gnnrun(f"report {search}").out
    assert "no winner yet" in gnnrun(f"report {search} --format csv", status=2).err
