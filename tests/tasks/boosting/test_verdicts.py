"""The sentence under the table, on data where the truth is known."""

import html

import pytest
from known_graphs import noise_graph, told_from_afar
from rich.text import Text

pytestmark = pytest.mark.usefixtures("with_boosting", "without_plots")
SAGE = "model=sage hidden=16 dropout=0 weight_decay=0 lr=0.03 epochs=60"


def said(outcome):
    return " ".join(outcome.out.split())


def test_a_graph_of_noise_does_not_help(gnnrun):
    done = gnnrun(f"{noise_graph()} {SAGE}")
    assert "The graph does not help, and the GNN is not worth it" in said(done)
    assert done.metrics["boosting/accuracy"] > 0.98


def test_a_network_that_beats_trees_on_the_features_is_not_taken_for_a_graph_that_helps(gnnrun):
    done = gnnrun(f"{noise_graph(columns=20, deciding=20)} {SAGE}")
    assert done.metrics["test/accuracy"] > done.metrics["boosting/accuracy"] + 0.05
    assert "but the GNN is worth it" in said(done)
    assert "The graph helps" not in said(done)


def test_where_neighbour_means_suffice_the_gnn_is_not_worth_it_in_the_terminal_and_in_reports(gnnrun):
    done = gnnrun(f"{told_from_afar(hops=2)} {SAGE}")
    model, means, alone = (done.metrics[f"{name}/accuracy"] for name in ("test", "boosting_neighbours", "boosting"))
    assert alone < 0.6 and means > 0.98
    sentence = (
        f"The graph helps, but the GNN is not worth it: test accuracy is {model:.3f} for the GNN, against {means:.3f} "
        f"for boosting with neighbour means and {alone:.3f} for boosting on the features alone."
    )
    assert sentence in said(done)
    assert "graph=none" not in said(done)
    assert sentence in said(gnnrun(f"report {done.run}"))
    assert sentence in html.unescape((done.run / "report.html").read_text())


def test_what_lies_three_hops_away_only_the_gnn_can_use_and_the_best_setting_is_the_one_spoken_of(gnnrun):
    done = gnnrun(f"{told_from_afar(hops=3)} {SAGE} layers=1,3")
    assert "With layers=3, the graph may help, and the GNN is worth it" in said(done)
    assert "train it with graph=none too" in said(done)  # Only shuffled edges speak for the graph here.


def test_a_few_test_items_cannot_tell_however_many_seeds_there_are(gnnrun):
    line = f"{noise_graph(size=50)} model=sage epochs=30"
    assert "10 test items are too few to tell whether the graph helps" in said(gnnrun(line))
    assert "3 runs on 10 test items are too few to tell" in said(gnnrun(f"{line} split_seed=0 seed=0,1,2"))


def test_without_a_graph_only_the_features_alone_are_shown(gnnrun):
    done = gnnrun(f"{noise_graph()} graph=none model=mlp epochs=20")
    assert done.result["score"]["references"] == ["boosting"]
    assert not any(key.startswith(("boosting_neighbours/", "shuffled_graph/")) for key in done.metrics)
    assert "There is no graph, and the neural network is not worth it" in said(done)


def test_a_table_that_is_too_wide_for_the_terminal_goes_on_below(gnnrun, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("COLUMNS", "50")
    shown = Text.from_ansi(gnnrun(f"{noise_graph(size=100)} epochs=1").out).plain
    rules = [line for line in shown.splitlines() if line.startswith("───")]
    assert len(rules) > 1 and max(map(len, rules)) <= 50
    assert "boosting neighbours" in shown
