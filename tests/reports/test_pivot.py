"""Settings down and data sets across: the marks, the averages, and the tests behind them."""

import io
import itertools
import math
import re

import numpy as np
import pandas as pd
import pytest
from helpers import TINY
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import Scores, made_up_sweep
from scipy import stats

import gnnrun as package
from gnnrun.cli.console import print_table
from gnnrun.reports.intervals import holm, paired_test

LINE = "model=gcn,sage,mlp dataset=texas,cora seed=0,1,2"
SCORES = {
    "gcn texas": Scores(0.5, [0.30, 0.41, 0.52], more={"parameters": 1200, "train_seconds": 1.0}),
    "sage texas": Scores(0.9, [0.60, 0.70, 0.80], more={"parameters": 900, "baseline/accuracy": 0.25}),
    "mlp texas": Scores(0.8, [0.70, 0.80, 0.75]),
    "gcn cora": Scores(0.9, [0.70, 0.71, 0.72], more={"parameters": 23_063, "train_seconds": 4.0}),
    "sage cora": Scores(0.8, [0.80, 0.82, 0.81], more={"parameters": 900}),
    "mlp cora": Scores(0.7, [0.72, 0.71, 0.70]),
}


@pytest.fixture(autouse=True)
def without_sweep_plots(monkeypatch, without_plots):
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])


def cells_of(out):
    """The first printed table, cut at the columns where its headings start."""
    heading, _, *rows = out.strip().split("\n\n")[0].splitlines()
    starts = [match.start() for match in re.finditer(r"(?:^|(?<=  ))\S", heading)]
    return [[line[a:b].strip() for a, b in itertools.pairwise([*starts, None])] for line in [heading, *rows]]


def csv_of(gnnrun, *arguments):
    return pd.read_csv(io.StringIO(gnnrun("report --format csv", *arguments).out))


def test_the_best_is_chosen_on_validation_and_the_rank_on_test(gnnrun):
    made_up_sweep(LINE, SCORES)
    out = gnnrun("report").out
    assert cells_of(out) == [
        ["model", "texas", "cora", "avg rank", "parameters", "train time"],
        ["gcn", "0.410 ± 0.110", "0.710 ± 0.010 *", "2.75", "1.2k–23.1k", "2.5 s"],
        ["sage", "0.700 ± 0.100 *", "0.810 ± 0.010 +", "1.50", "900", "1.0 s"],
        ["mlp", "0.750 ± 0.050 ≈", "0.710 ± 0.010 ≈", "1.75", "", "1.0 s"],
        ["baseline", "0.250", "", "", "", ""],
    ]
    assert "* is the best on validation. ≈ cannot be told from it on these runs. + is better than it on test." in out


def test_against_moves_the_reference_and_not_the_best(gnnrun):
    made_up_sweep(LINE, SCORES)
    out = gnnrun("report --against model=gcn").out
    marks = [[cell.split(" ", 3)[3] for cell in row[1:3]] for row in cells_of(out)[1:4]]
    assert marks == [["§", "*§"], ["*+", "+"], ["+", "≈"]]
    assert "§ is the reference, model=gcn." in out
    table = csv_of(gnnrun, "--against", "model=gcn", "--no-pivot").query("dataset == 'texas'")
    assert table["reference"].tolist() == [True, False, False]
    assert table["difference"].tolist() == pytest.approx([math.nan, 0.29, 0.34], nan_ok=True)


@pytest.mark.parametrize(
    ("against", "message"),
    [
        ("gcn", "is not KEY=VALUE"),
        ("model=gnc", "Did you mean gcn?"),
        ("hidden=16", "do not differ in hidden. Name one by model, lr."),
        ("model=gcn", "fits 2 settings. Pick one, as by adding --against lr=0.01."),
        ("model=gcn model=mlp", "two values for model"),
        ("model=mlp lr=0.1", "it has no finished run"),
    ],
)
def test_a_reference_that_names_no_one_row_is_refused(gnnrun, against, message):
    scores = {"gcn 0.01": Scores(0.9, [0.5]), "gcn 0.1": Scores(0.5, [0.5]), "mlp 0.01": Scores(0.5, [0.4])}
    made_up_sweep("model=gcn,mlp lr=0.01,0.1", scores | {"mlp 0.1": Scores(0, [])})
    assert message in gnnrun("report --against", against, status=2).err
    assert "The reference is model=mlp lr=0.01," in gnnrun("report --against model=mlp --against lr=1e-2").out


def test_each_column_has_its_own_metric_and_direction(gnnrun):
    scores = {
        "gcn texas": Scores(0.9, [0.8]),
        "mlp texas": Scores(0.8, [0.7]),
        "gcn esol": Scores(1.0, [1.0], "rmse"),
        "mlp esol": Scores(2.0, [2.0], "rmse"),
    }
    made_up_sweep("model=gcn,mlp dataset=texas,esol", scores)
    out = gnnrun("report").out
    assert [row[:4] for row in cells_of(out)] == [
        ["model", "texas (accuracy ↑)", "esol (rmse ↓)", "avg rank"],
        ["gcn", "0.800 *", "1.000 *", "1.00"],
        ["mlp", "0.700", "2.000", "2.00"],
    ]
    assert "No difference was tested" in out
    assert "worse" not in out


def test_failed_cells_are_shown_and_keep_their_column_out_of_the_rank(gnnrun):
    made_up_sweep(LINE, SCORES | {"gcn cora": Scores(0, []), "mlp texas": Scores(0.8, [0.9])})
    out = gnnrun("report").out
    assert [row[1:4] for row in cells_of(out)[1:4]] == [
        ["0.410 ± 0.110", "(0 of 3)", "3.00"],
        ["0.700 ± 0.100 *", "0.810 ± 0.010 *", "2.00"],
        ["0.900 (1 of 3) ?", "0.710 ± 0.010", "1.00"],
    ]
    assert "over the 1 data set where every setting has a score" in out
    assert "? shares too few seeds" in out


def test_a_data_set_on_which_everything_failed_keeps_its_column(gnnrun):
    made_up_sweep(LINE, SCORES | {f"{model} cora": Scores(0, []) for model in ("gcn", "sage", "mlp")})
    assert [row[2] for row in cells_of(gnnrun("report").out)[:4]] == ["cora", *["(0 of 3)"] * 3]
    assert csv_of(gnnrun)["cora/runs"].tolist() == [0, 0, 0]


def test_a_sweep_without_any_score_has_a_page_and_no_table(gnnrun):
    sweep = made_up_sweep(LINE, dict.fromkeys(SCORES, Scores(0, [])))
    gnnrun("report")
    assert "The loss is not finite." in (sweep / "report.html").read_text()
    assert "No run has finished" in gnnrun("report --format latex", status=2).err


def test_a_tie_on_validation_is_admitted(gnnrun):
    made_up_sweep(LINE, SCORES | {"mlp texas": Scores(0.9, [0.9, 0.9, 0.9])})
    assert "0.700 ± 0.100. It is the first of a tie with model=mlp." in gnnrun("report").out


def test_in_a_narrow_terminal_the_columns_go_on_below(gnnrun, monkeypatch):
    made_up_sweep(LINE, SCORES)
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "40")
    out = re.sub(r"\x1b\[[\d;]*m", "", gnnrun("report").out)
    blocks = [block.strip() for block in out.split("\n\n") if "──" in block]
    assert max(len(line) for block in blocks for line in block.splitlines()) <= 40
    assert [cells_of(block)[0] for block in blocks] == [
        ["model", "texas"],
        ["model", "cora", "avg rank"],
        ["model", "parameters", "train time"],
    ]


@pytest.mark.parametrize("width", range(70, 111, 5))
def test_a_table_with_a_long_verdict_fits_the_terminal(capsys, monkeypatch, width):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", str(width))
    headings = ["layers", "runs", "test accuracy", "MAD", "train", "baseline", "vs best [95%]", "diagnosis"]
    row = ["16", "1", "0.096", "0.000", "0.100", "0.100", "-0.878", "over-smoothed and failed to train"]
    print_table(headings, [row])
    out = re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)
    assert max(map(len, out.splitlines())) <= width
    assert set(" ".join(row).split()) <= set(out.split())


def test_python_gets_the_pivot_of_real_runs(gnnrun):
    results = package.run(*TINY.split(), "dataset.homophily=0.2,0.9", "model=gcn,mlp", "epochs=2", quiet=True)
    scores = [run["metrics"]["test/accuracy"] for run in results.runs]
    assert results.pivot["model"].tolist() == ["gcn", "mlp"]
    assert results.pivot["homophily=0.9/accuracy"].tolist() == scores[2:]
    assert results.pivot["homophily=0.2/parameters"][0] == (16 * 16 + 16) + (16 * 4 + 4)
    assert results.formatted("csv") == (results.folder / "pivot.csv").read_text()
    assert package.run(*TINY.split(), "epochs=0", quiet=True).pivot is None


@pytest.mark.parametrize("redrawn", [False, True])
def test_an_ordinary_table_is_corrected_too(gnnrun, redrawn):
    tests = np.array([[0.8, 0.8, 0.8], [0.76, 0.74, 0.72], [0.8, 0.7, 0.75], [0.5, 0.51, 0.52]])
    scores = {str(layers): Scores(1 / layers, list(row)) for layers, row in enumerate(tests, start=1)}
    made_up_sweep("layers=1,2,3,4 seed=0,1,2", scores, redrawn=redrawn)
    t = stats.ttest_rel(tests[1:], tests[:1], axis=1).statistic
    if redrawn:
        t *= math.sqrt((1 / 3) / (1 / 3 + 10 / 40))
    p = 2 * stats.t.sf(abs(t), df=2)
    table = csv_of(gnnrun)
    assert table["p_value"][1:].tolist() == pytest.approx(p)
    assert table["p_holm"][1:].tolist() == pytest.approx([2 * p[0], p[1], 3 * p[2]])

    out = gnnrun("report").out
    assert "No clear difference on these runs: layers=2; layers=3. Worse on test: layers=4." in out
    assert cells_of(out)[2][-1] == f"{2 * p[0]:.3f}"
    assert ("1 difference would be clear alone" in out) == (p[0] < 0.05) == (not redrawn)


@pytest.mark.parametrize(
    ("split", "is_advised"),
    [("split.train=0.1", True), ("split.train=0.1 split_seed=0", False), ("split.train=0.6", False)],
)
def test_one_split_is_advised_where_few_labels_widen_the_intervals(gnnrun, without_plots, split, is_advised):
    out = gnnrun(f"{TINY} split=random {split} lr=0.01,0.0101 seed=0,1,2 epochs=2 jobs=1").out
    assert "No clear difference" in out
    assert ("add split_seed=0" in " ".join(out.split())) == is_advised


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_is_the_closure_of_bonferroni(p_values):
    """By its other definition: the largest Bonferroni p-value of any set of tests that holds this one."""
    places = range(len(p_values))
    subsets = [subset for size in places for subset in itertools.combinations(places, size + 1)]
    of_subset = {subset: min(1, len(subset) * min(p_values[place] for place in subset)) for subset in subsets}
    expected = [max(p for subset, p in of_subset.items() if place in subset) for place in places]
    assert holm([*p_values, math.nan]) == pytest.approx([*expected, math.nan], nan_ok=True)


def test_equal_gaps_are_not_taken_for_certainty():
    estimate, p = paired_test(np.array([24 / 37 - 23 / 37, 30 / 37 - 29 / 37]))
    assert math.isnan(estimate.low)
    assert p == stats.binomtest(2, 2).pvalue
    assert paired_test(np.zeros(3)) == ((0, 0, 0), 1)


@pytest.mark.parametrize("redrawn", [False, True])
def test_the_legend_names_the_correction_for_splits_only_where_it_was_made(gnnrun, redrawn):
    made_up_sweep(LINE, SCORES, redrawn=redrawn)
    out = gnnrun("report --format markdown").out
    assert ("Nadeau and Bengio" in out) == redrawn
    assert ("that split alone" in out) != redrawn
