"""Follows each page from the top, with few epochs, and holds what its examples produce to what its text says.

The classes that the pages define are checked in test_docs_classes.py.
"""

import re
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import yaml
from doc_pages import PAGES, Command, Python, Reader, page_text, shown_block, steps_of
from helpers import CONFIGS, TINY, result_of
from scipy import stats
from sklearn import metrics

from gnnrun.errors import InputError

CLAIMS = defaultdict(list)
"""For each page, pairs of some words of an example and the function that checks what it produced."""


def after(page, words):
    """Calls the function after the one example of the page that has these words, with its outcome and the reader."""

    def add(check):
        CLAIMS[page].append((words, check))
        return check

    return add


def examples_of(page):
    return [step for step in steps_of(page_text(page)) if isinstance(step, Command | Python)]


@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page)])
def test_the_examples_of_a_page_do_what_it_says(gnnrun, with_boosting, monkeypatch, request, page):
    monkeypatch.setenv("COLUMNS", "200")
    if ".png" not in page_text(page):
        request.getfixturevalue("without_plots")
    reader = Reader(gnnrun, monkeypatch)
    for step in steps_of(page_text(page)):
        outcome = reader.take(step)
        if outcome is None:
            continue
        if isinstance(step, Command):
            for run in outcome.runs:
                check_that_the_scores_are_those_of_the_predictions(run)
        for words, check in CLAIMS[page]:
            if words in step.text:
                check(outcome, reader)


def test_each_claim_is_about_one_example():
    for page, claims in CLAIMS.items():
        for words, check in claims:
            matching = [example for example in examples_of(page) if words in example.text]
            assert len(matching) == 1, f"{check.__name__}: {len(matching)} examples of {page} have {words!r}"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page_text(page)):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


# What several pages need


def predictions_of(run, part=None):
    table = pd.read_csv(run / "predictions.csv")
    return table if part is None else table[table["split"] == part]


def metrics_of(run):
    return result_of(run)["metrics"]


def embeddings_of(run):
    with np.load(run / "embeddings.npz") as saved:
        return saved["embeddings"]


def options_of(runs, key):
    """The value that each run had for an option such as `model.order`."""
    values = [result_of(run)["config"] for run in runs]
    for name in key.split("."):
        values = [value[name] for value in values]
    return values


def is_a_plot(path):
    return path.read_bytes().startswith(b"\x89PNG")


def pairs_in(table, first, second):
    return list(zip(table[first], table[second], strict=True))


def assert_same_predictions(found, expected):
    """New data has no split, so that column is left out."""
    pd.testing.assert_frame_equal(found.drop(columns="split"), expected.drop(columns="split"), atol=1e-5)


def assert_best_first(table, within, score, top):
    assert len(table) > 0
    for _, rows in table.groupby(within):
        assert rows["rank"].tolist() == list(range(1, len(rows) + 1))
        assert rows[score].is_monotonic_decreasing
    assert table["rank"].max() == top


def check_that_the_scores_are_those_of_the_predictions(run):
    result = result_of(run)
    assert result["status"] == "finished"
    test = predictions_of(run, "test")
    if "prediction" not in test:  # Forecasts, positions and clusters have checks of their own.
        return
    if "test/accuracy" in result["metrics"]:
        accuracy = metrics.accuracy_score(test["label"], test["prediction"])
        assert result["metrics"]["test/accuracy"] == pytest.approx(accuracy)
        assert "score" in test or np.allclose(test.filter(regex="^p_").sum(axis=1), 1, atol=1e-4)
    if "test/rmse" in result["metrics"]:
        rmse = metrics.root_mean_squared_error(test["label"], test["prediction"])
        assert result["metrics"]["test/rmse"] == pytest.approx(rmse, rel=1e-4)


def printed_table(out):
    """The cells of the header and of each row. A rule lies under the header, and an empty line ends the table."""
    lines = [line.strip() for line in out.splitlines()]
    rule = next(index for index, line in enumerate(lines) if line.startswith("──"))
    rows = [lines[rule - 1], *lines[rule + 1 : lines.index("", rule)]]
    return [re.split(r"\s{2,}", row) for row in rows]


# README.md

FIGURE = re.compile(r"[-+]?\d+\.\d+")


def readme_sweep():
    (command,) = [example for example in examples_of("README.md") if "dataset=cora" in example.text]
    return command.text, shown_block(page_text("README.md"), "vs best")


def test_the_readme_shows_the_columns_of_the_real_table(gnnrun, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    command, shown = readme_sweep()
    small = command.replace("dataset=cora", TINY).replace("range(5)", "range(2)")
    printed = printed_table(gnnrun(f"{small} epochs=2").out)
    assert printed[0] == printed_table(shown)[0]
    assert [row[0] for row in printed] == [row[0] for row in printed_table(shown)]


def test_the_readme_shows_the_real_figures_for_cora(gnnrun, monkeypatch, real_data):
    monkeypatch.setenv("COLUMNS", "200")
    command, shown = readme_sweep()
    out = gnnrun(command).out
    first_word = printed_table(shown)[0][0]
    printed = out[re.search(rf"^{first_word} +runs", out, re.MULTILINE).start() :]
    for expected, found in zip(shown.splitlines(), printed.splitlines(), strict=False):
        if not expected.startswith("──"):
            assert FIGURE.sub("#", found).split() == FIGURE.sub("#", expected).split()
            figures = [float(figure) for figure in FIGURE.findall(expected)]
            # Another CPU rounds sums differently, which moves a few predictions.
            assert [float(figure) for figure in FIGURE.findall(found)] == pytest.approx(figures, abs=0.01)


def test_the_readme_quotes_the_measured_results():
    readme = " ".join(page_text("README.md").split())
    sentence = re.search(r"GCN scores (\S+), GAT (\S+) and a 64-layer GCNII ([\d.]+),", readme)
    rows = ["`cora_gcn` |  |", "`cora_gat` |  |", "`cora_gcnii` | layers=64 |"]
    for row, figure in zip(rows, sentence.groups(), strict=True):
        assert f"{row} accuracy {figure} ±" in page_text("results.md")


@after("README.md", "model=gcn,sage,mlp")
def each_model_gets_a_row_and_predicts_every_node(outcome, reader):
    assert [row[0] for row in printed_table(outcome.out)] == ["model", "gcn", "sage", "mlp"]
    nodes = pd.read_csv("nodes.csv")
    for run in outcome.runs:
        assert pairs_in(predictions_of(run), "id", "label") == pairs_in(nodes, "id", "topic")


# first-experiment.md


def test_the_first_experiment_shows_its_real_table(gnnrun, monkeypatch, without_plots):
    monkeypatch.setenv("COLUMNS", "200")
    command = examples_of("first-experiment.md")[0]
    shown = printed_table(shown_block(page_text("first-experiment.md"), "vs best"))
    printed = printed_table(gnnrun(command.text).out)
    assert printed[0] == shown[0]
    assert [row[-1] for row in printed] == [row[-1] for row in shown]
    assert [float(row[2]) for row in printed[1:]] == pytest.approx([float(row[2]) for row in shown[1:]], abs=0.01)


@after("first-experiment.md", "split_seed=0")
def twenty_runs_share_one_split(outcome, reader):
    assert len(outcome.runs) == 20
    assert len({result_of(run)["split"]["test_digest"] for run in outcome.runs}) == 1
    assert "report.html" in outcome.out.splitlines()[-1]


@after("first-experiment.md", "digits.csv")
def each_image_has_a_probability_of_each_digit(outcome, reader):
    assert pd.read_csv("digits.csv").filter(regex="^p_").shape == (1797, 10)


# usage.md


@after("usage.md", "list model")
def every_model_is_listed(outcome, reader):
    first_words = {line.split()[0] for line in outcome.out.splitlines() if line.strip()}
    assert set(CONFIGS.choices("model")) <= first_words


@after("usage.md", "--cfg job")
def the_options_are_printed_and_nothing_runs(outcome, reader):
    config = yaml.safe_load(outcome.out)
    assert config["model"]["heads"] == 8
    assert {"dataset", "graph", "split", "task", "trainer", "layers", "lr"} <= set(config)
    assert not outcome.runs


@after("usage.md", "aggregation=max")
def the_command_line_wins(outcome, reader):
    assert options_of(outcome.runs, "aggregation") == ["max"]
    assert options_of(outcome.runs, "trainer.patience") == [20]
    assert embeddings_of(outcome.run).shape == (1797, 32)


@after("usage.md", "model=gcn,mlp")
def the_folders_hold_the_files_that_are_listed(outcome, reader):
    listing = shown_block(page_text("usage.md"), "runs/<run>/")
    sections = re.split(r"runs/<run>/|sweeps/<sweep>/", listing)
    for folder, section in zip([Path("outputs"), reader.run, reader.sweep], sections, strict=True):
        names = re.findall(r"\w+\.[a-z]+\b", section)
        assert names
        assert [name for name in names if not (folder / name).is_file()] == []
    assert any(is_a_plot(path) for path in outcome.runs[0].glob("*.png"))
    assert any(is_a_plot(path) for path in reader.sweep.glob("*.png"))
    assert not (reader.run / "code").exists()
    assert not re.search(r'(src|href)="(?!data:|#)', (reader.sweep / "report.html").read_text("utf-8"))


@after("usage.md", "model=gcn,mlp")
def the_files_of_a_run_hold_what_is_listed(outcome, reader):
    result = result_of(reader.run)
    assert f"Run folders have format {result['format']}." in page_text("usage.md")
    assert {"status", "config", "metrics", "warnings", "notes", "diagnosis", "versions", "device"} <= set(result)
    assert {"mad", "mad_by_layer/1", "best_epoch", "epochs_run", "train_seconds"} <= set(result["metrics"])
    assert pd.read_csv(reader.run / "history.csv")["epoch"].tolist() == [1, 2]

    predictions = predictions_of(reader.run)
    assert list(predictions) == ["id", "split", "label", "prediction", *(f"p_{digit}" for digit in range(10))]
    exact = pd.read_parquet(reader.run / "predictions.parquet")
    pd.testing.assert_frame_equal(exact.astype(predictions.dtypes), predictions, atol=1e-6)


@after("usage.md", "model=gcn,mlp")
def the_table_holds_means_and_a_paired_interval(outcome, reader):
    runs = {"gcn": outcome.runs[:3], "mlp": outcome.runs[3:]}
    test = {model: np.array([metrics_of(run)["test/accuracy"] for run in runs[model]]) for model in runs}
    val = {model: np.mean([metrics_of(run)["val/accuracy"] for run in runs[model]]) for model in runs}
    other, best = sorted(runs, key=val.get)
    rows = {row[0]: row for row in printed_table(outcome.out)}
    for model, scores in test.items():
        assert rows[model][1:3] == ["3", f"{scores.mean():.3f} ± {scores.std(ddof=1):.3f}"]
    assert "best" in rows[best]

    # Each seed draws another split, so the variance is Nadeau and Bengio's.
    sizes = predictions_of(reader.run)["split"].value_counts()
    differences = test[other] - test[best]
    variance = differences.var(ddof=1) * (1 / 3 + sizes["test"] / sizes["train"])
    low, high = stats.t.interval(0.95, df=2, loc=differences.mean(), scale=np.sqrt(variance))
    assert f"{differences.mean():+.3f} [{low:+.3f}, {high:+.3f}]" in rows[other]


@after("usage.md", "report")
def the_latest_sweep_is_reported(outcome, reader):
    assert [row[0] for row in printed_table(outcome.out)] == ["model", "gcn", "mlp"]
    assert not outcome.runs


@after("usage.md", "resume SWEEP")
def finished_runs_are_skipped(outcome, reader):
    assert not outcome.runs
    assert (reader.run / "weights.pt").stat().st_mtime <= (reader.sweep / "summary.csv").stat().st_mtime
    assert pd.read_csv(reader.sweep / "summary.csv")["unfinished"].eq(0).all()


@after("usage.md", "gnnrun.run(")
def python_gets_the_summary_and_each_result(variables, reader):
    results = variables["results"]
    folders = [Path(run["folder"]) for run in results.runs]
    assert options_of(folders, "layers") == [2, 4]
    for run, folder in zip(results.runs, folders, strict=True):
        assert run["metrics"] == metrics_of(folder)
        assert run["warnings"] == result_of(folder)["warnings"]

    saved = pd.read_csv(Path("outputs/sweeps", result_of(folders[0])["sweep"], "summary.csv"))
    assert list(results.summary) == list(saved)
    for column in ("test/accuracy", "mad"):
        assert results.summary[column].tolist() == pytest.approx([metrics_of(folder)[column] for folder in folders])


# data.md


@after("data.md", "dataset.homophily=0.2,0.9")
def generated_graphs_have_equal_classes_and_are_not_ranked_against_each_other(outcome, reader):
    assert predictions_of(reader.run)["label"].value_counts().tolist() == [250] * 4
    summary = pd.read_csv(reader.sweep / "summary.csv")
    assert summary.groupby("data")["best_on_validation"].sum().tolist() == [1, 1]


@after("data.md", "split=kfold")
def each_item_is_tested_in_one_fold(outcome, reader):
    assert len(outcome.runs) == 3
    tested = pd.concat([predictions_of(run, "test") for run in outcome.runs])
    assert sorted(tested["id"]) == list(range(1797))


# own-data.md


@after("own-data.md", "flagged.csv")
def accounts_are_flagged_from_the_threshold_on(outcome, reader):
    flagged = pd.read_csv("flagged.csv")
    assert len(flagged) == 5000
    assert ((flagged["prediction"] == "fraud") == (flagged["p_fraud"] >= 0.1)).all()


@after("own-data.md", "check dataset=csv dataset.nodes=nodes.csv")
def the_files_look_as_shown_and_are_described(outcome, reader):
    shown_headers = shown_block(page_text("own-data.md"), "nodes.csv").splitlines()[1].split()
    assert shown_headers == [Path(name).read_text().splitlines()[0] for name in ("nodes.csv", "edges.csv")]

    edge_rows = pd.read_csv("edges.csv")
    graph = nx.from_pandas_edgelist(edge_rows)
    degrees = [degree for _, degree in graph.degree]
    facts = dict(re.findall(r"^  (\S.*?)  +(.*?) *$", outcome.out, re.MULTILINE))
    assert facts["nodes"] == "80"
    assert f"({graph.number_of_edges()} undirected)" in facts["edges"]
    assert facts["components"].startswith(f"{nx.number_connected_components(graph)};")
    assert facts["isolated nodes"] == "0"
    assert facts["degree"].endswith(f"mean {np.mean(degrees):.2f}, max {max(degrees)}")
    assert facts["class balance"] == "art: 40 (50%), law: 40 (50%)"
    assert facts["homophily"].startswith("1.000")
    assert facts["split"] == "48 train, 16 val, 16 test"
    assert "Left out name" in outcome.out
    assert f"Merged {len(edge_rows) - graph.number_of_edges()} repeated" in outcome.out
    assert not outcome.runs


@after("own-data.md", "dataset.label=age")
def numbers_are_predicted_in_their_own_units(outcome, reader):
    predictions = predictions_of(outcome.run)
    ages = pd.read_csv("nodes.csv")["age"]
    assert predictions["label"].tolist() == ages.tolist()
    assert abs(predictions["prediction"].mean() - ages.mean()) < ages.std()


@after("own-data.md", "dataset=npz")
def whole_numbers_in_y_are_classes(outcome, reader):
    predictions = predictions_of(outcome.run)
    assert predictions["label"].tolist() == np.load("graph.npz")["y"].tolist()
    assert list(predictions.filter(regex="^p_")) == ["p_0", "p_1"]


@after("own-data.md", "model=chebyshev")
def a_run_keeps_a_copy_of_its_code(outcome, reader):
    assert options_of(outcome.runs, "model.order") == [2, 3]
    assert (reader.run / "code/chebyshev.py").read_text() == Path("mine/chebyshev.py").read_text()


@after("own-data.md", "karate.csv")
def own_code_predicts_only_when_trusted(outcome, reader):
    assert len(pd.read_csv("karate.csv")) == 34
    assert_same_predictions(pd.read_csv("karate.csv"), predictions_of(reader.run))
    assert "--trust" in reader.gnnrun(f"predict {reader.run} --out untrusted.csv", status=2).err


# predicting.md


@after("predicting.md", "print(model)")
def a_loaded_model_looks_and_complains_as_shown(variables, reader):
    model = variables["model"]
    predictions = variables["predictions"]
    page = page_text("predicting.md")
    assert shown_block(page, "<gnnrun model") == f"{model}\n{list(predictions.columns)}\n"
    assert predictions["id"].tolist() == variables["embeddings"]["id"].tolist() == ["ada", "bo"]
    assert "Filled 1 blank cell with the training rows' mean, in: score." in predictions.attrs["notes"]
    with pytest.raises(InputError) as caught:
        model.predict(variables["nodes"], edges=variables["edges"].assign(target="cy"))
    assert shown_block(page, "row 1") == f"{caught.value}\n"


@after("predicting.md", "top=3")
def links_are_proposed_and_scored(variables, reader):
    assert_best_first(variables["best"], "source", "score", top=3)
    assert variables["scored"]["id"].tolist() == ["n0,n1"]


@after("predicting.md", "--embeddings")
def the_own_files_are_predicted_again_with_the_hidden_layer_as_embedding(outcome, reader):
    pd.testing.assert_frame_equal(pd.read_csv("predictions.csv"), predictions_of(reader.run), atol=1e-5)
    embeddings = pd.read_parquet("embeddings.parquet").set_index("id")
    assert embeddings.index.tolist() == pd.read_csv("nodes.csv")["id"].tolist()
    assert embeddings.shape[1] == result_of(reader.run)["config"]["hidden"]
    assert np.allclose(embeddings, embeddings_of(reader.run), atol=1e-3)


@after("predicting.md", "new.xlsx")
def new_files_get_the_saved_preprocessing(outcome, reader):
    assert_same_predictions(pd.read_excel("new.xlsx"), predictions_of(reader.run))
    assert "--force" in reader.gnnrun(f"predict {reader.run} --out new.xlsx", status=2).err


# models.md, over-smoothing.md and filters.md


@after("models.md", "model.update=none,add,concat")
def each_update_is_another_model(outcome, reader):
    assert options_of(outcome.runs, "model.update") == ["none", "add", "concat"]
    assert len({embeddings_of(run).tobytes() for run in outcome.runs}) == 3


@after("over-smoothing.md", "model=sgc")
def rows_become_parallel_with_no_training(outcome, reader):
    depth = pd.read_csv(outcome.run / "depth.csv")
    mad = depth[depth["stage"] == "untrained"].set_index("layer")["mad"]
    assert mad.index.tolist() == list(range(1, 41))
    assert mad[1] > 1 > mad[10] > 0.1 > mad[40]
    assert outcome.result["diagnosis"]["verdict"] == "over-smoothed"
    assert is_a_plot(outcome.run / "depth.png")
    assert is_a_plot(outcome.run / "embeddings.png")


@after("over-smoothing.md", "model=sgc")
def the_depth_table_has_each_measure_that_is_defined(outcome, reader):
    section = page_text("over-smoothing.md").split("## The depth probe")[1].split("\n## ")[0]
    _, *measures = re.findall(r"^\| (\w.*?) \|", section, re.MULTILINE)
    assert measures
    assert {measure.lower().replace(" ", "_") for measure in measures} <= set(pd.read_csv(outcome.run / "depth.csv"))


@after("filters.md", "model=filter,filter_gnn")
def a_filter_draws_its_response(outcome, reader):
    assert len(outcome.runs) == 2
    assert all(is_a_plot(run / "response.png") for run in outcome.runs)


@after("filters.md", "dataset=ratings")
def ratings_are_clipped_and_shown_beside_the_mean_and_the_biases(outcome, reader):
    test = predictions_of(outcome.run, "test")
    assert test["prediction"].between(1, 5).all()
    assert {"baseline", "biases"} <= set(printed_table(outcome.out)[0])

    held_out = {*pairs_in(test, "user", "item"), *pairs_in(predictions_of(outcome.run, "val"), "user", "item")}
    ratings = pd.read_csv("ratings.csv")
    train = ratings[[pair not in held_out for pair in pairs_in(ratings, "user", "item")]]
    errors = test["label"] - train["rating"].mean()
    assert outcome.metrics["baseline/rmse"] == pytest.approx(np.sqrt((errors**2).mean()), rel=1e-4)


@after("filters.md", "--top 5")
def each_user_gets_their_best_unseen_items(outcome, reader):
    best = pd.read_csv("best.csv")
    ratings = pd.read_csv("ratings.csv")
    assert_best_first(best, within="user", score="prediction", top=5)
    assert not set(pairs_in(best, "user", "item")) & set(pairs_in(ratings, "user", "item"))
    num_unseen = ratings["item"].nunique() - ratings["user"].value_counts()
    assert len(best) == num_unseen.clip(upper=5).sum()


@after("filters.md", "--pairs")
def the_given_ratings_are_filled_in(outcome, reader):
    filled = pd.read_csv("filled.csv")
    assert pairs_in(filled, "user", "item") == pairs_in(pd.read_csv("ratings.csv"), "user", "item")
    assert filled["prediction"].between(1, 5).all()


# probes.md


def probe_table(run, name):
    """A probe saves a table and a plot, and adds its metrics to the result."""
    assert is_a_plot(run / f"{name}.png")
    assert any(key.startswith(f"{name}/") for key in metrics_of(run))
    return pd.read_csv(run / f"{name}.csv")


@after("probes.md", "probes=[equivariance]")
def renumbering_changes_a_gnn_by_rounding_alone(outcome, reader):
    assert probe_table(outcome.run, "equivariance")["largest_change"].max() < 1e-4


@after("probes.md", "RUN stability")
def each_deformation_is_tried_at_each_size(outcome, reader):
    table = probe_table(reader.run, "stability")
    changes = table.pivot(index="deformation", columns="size", values="output_change")
    assert changes.index.tolist() == ["dilation", "relative", "rewiring"]
    assert changes.columns.tolist() == [0.05, 0.2]
    assert (changes[0.2] > changes[0.05]).all()
    for deformation, change in changes[0.05].items():
        assert metrics_of(reader.run)[f"stability/{deformation}_slope"] == pytest.approx(change / 0.05)


@after("probes.md", "RUN transfer")
def the_gap_is_measured_from_the_largest_graph(outcome, reader):
    table = probe_table(reader.run, "transfer").set_index("nodes")
    assert table.index.tolist() == [100, 1000]
    assert table["gap"][100] > table["gap"][1000] == 0
    assert table["score"].notna().all()


@after("probes.md", "RUN depth")
def depth_is_measured_by_layer(outcome, reader):
    assert set(pd.read_csv(reader.run / "depth.csv")["layer"]) == {1, 2}


@after("probes.md", "--item 402")
def an_explanation_saves_three_masks_and_a_drawing(outcome, reader):
    folder = reader.run / "explanations/402"
    for kind in ("features", "edges", "nodes"):
        assert pd.read_csv(folder / f"{kind}.csv")["mask"].between(0, 1).all()
    assert 402 in pd.read_csv(folder / "edges.csv")["target"].tolist()
    assert any(is_a_plot(path) for path in folder.glob("*.png"))


@after("probes.md", "RUN explanation")
def edge_masks_are_scored_against_the_motifs(outcome, reader):
    assert len(probe_table(reader.run, "explanation")) > 0
    assert 0 <= metrics_of(reader.run)["explanation/roc_auc"] <= 1


@after("probes.md", "model=scaled")
def a_dilation_reaches_the_messages(outcome, reader):
    """The output is S X W + b with b still near 0, so it grows by the size of the dilation."""
    probe_table(outcome.run, "stability")
    assert outcome.metrics["stability/dilation_slope"] == pytest.approx(1, abs=0.05)


# search.md and extending.md


@after("search.md", "trials=6")
def the_best_trial_runs_again_on_fresh_seeds(outcome, reader):
    (search,) = Path("outputs/searches").iterdir()
    trials = pd.read_csv(search / "trials.csv")
    assert len(trials) == 6
    assert trials["lr"].between(1e-3, 1e-1).all()

    best_trial = trials.loc[trials["score"].idxmax()]
    winner = yaml.safe_load((search / "experiment/best.yaml").read_text())
    assert winner["hidden"] == best_trial["hidden"]
    assert winner["lr"] == pytest.approx(best_trial["lr"], rel=0.01)
    assert options_of(outcome.runs, "lr") == [winner["lr"]] * 2
    assert options_of(outcome.runs, "seed") == [1, 2]
    first, second = (predictions_of(run)["split"] for run in outcome.runs)
    assert first.equals(second)


@after("search.md", "each=layers")
def each_depth_gets_its_own_rate(outcome, reader):
    trials = pd.read_csv(outcome.out.split()[-2] + "/trials.csv")
    assert sorted(pairs_in(trials, "layers", "lr")) == [(layers, lr) for layers in (2, 4) for lr in (0.003, 0.01, 0.03)]
    assert options_of(outcome.runs, "layers") == [2, 2, 4, 4]


@after("extending.md", "resume")
def only_what_is_missing_is_trained(outcome, reader):
    assert len(outcome.runs) == 5
    assert pd.read_csv(outcome.sweep / "summary.csv")["runs"].tolist() == [3, 3, 3]


# scaling.md


@after("scaling.md", "jobs=2")
def workers_give_the_results_of_a_serial_run(outcome, reader):
    assert len(outcome.runs) == 4
    alone = reader.gnnrun("layers=4 seed=1 epochs=2").run
    assert (alone / "predictions.csv").read_text() == (outcome.runs[-1] / "predictions.csv").read_text()


@after("scaling.md", "trainer=sampled trainer.fanout")
def a_sampled_run_predicts_the_whole_graph(outcome, reader):
    assert len(predictions_of(outcome.run)) == 20_000


# sensors.md


@after("sensors.md", "check dataset=series")
def check_draws_the_graph(outcome, reader):
    (drawing,) = Path("outputs").rglob("graph.png")
    assert is_a_plot(drawing)
    assert str(drawing) in outcome.out


@after("sensors.md", "graph=similarity,learned,none")
def columns_are_grouped_into_sensors_and_a_window_has_its_last_label(outcome, reader):
    similarity, learned, none = (pd.read_csv(run / "graph.csv") for run in outcome.runs)
    assert set(similarity["source"]) == set(learned["source"]) == {"arm", "hip", "leg"}
    assert none.empty
    assert is_a_plot(outcome.runs[0] / "graph.png")

    activity = pd.read_csv("series.csv", index_col="time", parse_dates=True)["activity"]
    windows = predictions_of(reader.run)
    assert windows["label"].tolist() == activity[pd.to_datetime(windows["id"])].tolist()
    assert windows["split"].drop_duplicates().tolist() == ["train", "val", "test"]


@after("sensors.md", "activities.csv")
def a_new_recording_gets_the_same_predictions(outcome, reader):
    train = predictions_of(reader.run, "train")
    assert_same_predictions(pd.read_csv("activities.csv").head(len(train)), train)


@after("sensors.md", "task=forecast")
def a_forecast_is_scored_by_step_against_the_last_reading(outcome, reader):
    readings = pd.read_csv("series.csv", index_col="time", parse_dates=True)
    test = predictions_of(outcome.run, "test")
    last = np.array([readings.loc[time, f"{sensor}_x"] for time, sensor in pairs_in(test, "id", "sensor")])
    for step in range(1, 5):
        actual = test[f"label_{step}"]
        error = metrics.mean_absolute_error(actual, test[f"prediction_{step}"])
        assert outcome.metrics[f"test/mae/step_{step}"] == pytest.approx(error, rel=1e-3)
        assert outcome.metrics[f"baseline/mae/step_{step}"] == pytest.approx((actual - last).abs().mean(), rel=1e-3)

    final = predictions_of(outcome.run).iloc[-1]
    assert pd.Timestamp(final["id"]) == readings.index[-1]
    assert pd.isna(final["label_1"])


@after("sensors.md", "task=disaggregate")
def every_test_step_is_scored_against_a_baseline_of_zero(outcome, reader):
    test = predictions_of(outcome.run, "test")
    assert (pd.to_datetime(test["id"]).diff().dropna() == pd.Timedelta(minutes=1)).all()
    assert outcome.metrics["baseline/mae"] == pytest.approx(test["label"].mean(), rel=1e-4)


@after("sensors.md", "graph=event_chain")
def a_window_of_events_is_labelled_by_the_last(outcome, reader):
    activity = pd.read_csv("events.csv", index_col="time", parse_dates=True)["activity"]
    windows = predictions_of(outcome.run)
    assert windows["label"].tolist() == activity[pd.to_datetime(windows["id"])].tolist()


@after("sensors.md", "graph=behaviour")
def there_is_a_node_for_each_sensor(outcome, reader):
    for run in outcome.runs:
        edges = pd.read_csv(run / "graph.csv")
        assert {*edges["source"], *edges["target"]} == set(pd.read_csv("events.csv")["sensor"])


@after("sensors.md", "task.reference=knn")
def the_position_error_is_the_mean_distance(outcome, reader):
    test = predictions_of(outcome.run, "test")
    distances = np.hypot(test["label_x"] - test["prediction_x"], test["label_y"] - test["prediction_y"])
    assert outcome.metrics["test/position_error"] == pytest.approx(distances.mean(), rel=1e-3)
    assert "knn" in printed_table(outcome.out)[0]


# tasks.md


@after("tasks.md", "model=gin")
@after("tasks.md", "model=pointnet")
def each_graph_gets_one_prediction(outcome, reader):
    graphs = pd.read_csv("nodes.csv").drop_duplicates("molecule")
    assert pairs_in(predictions_of(outcome.run), "id", "label") == pairs_in(graphs, "molecule", "shape")


@after("tasks.md", "dataset=smiles")
def each_molecule_gets_one_prediction(outcome, reader):
    molecules = pd.read_csv("molecules.csv")
    assert pairs_in(predictions_of(outcome.run), "id", "label") == pairs_in(molecules, "SMILES", "size")


def known_links():
    return {frozenset(pair) for pair in pairs_in(pd.read_csv("edges.csv"), "source", "target")}


@after("tasks.md", "task=link")
def links_are_tested_against_as_many_unlinked_pairs(outcome, reader):
    test = predictions_of(outcome.run, "test")
    links = known_links()
    assert [frozenset(pair) in links for pair in pairs_in(test, "source", "target")] == (test["label"] == 1).tolist()
    assert test["label"].mean() == 0.5
    assert outcome.metrics["test/roc_auc"] == pytest.approx(metrics.roc_auc_score(test["label"], test["score"]))
    assert {"test/average_precision", "test/mrr", "test/hits_at_10", "test/hits_at_50"} <= set(outcome.metrics)


@after("tasks.md", "--top 5")
def each_node_gets_its_best_new_links(outcome, reader):
    offered = pd.read_csv("new-links.csv")
    assert len(offered) == 80 * 5
    assert_best_first(offered, within="source", score="score", top=5)
    assert not {frozenset(pair) for pair in pairs_in(offered, "source", "target")} & known_links()
    assert (offered["source"] != offered["target"]).all()


@after("tasks.md", "--pairs")
def the_given_pairs_are_scored(outcome, reader):
    scored = pd.read_csv("scored.csv")
    assert pairs_in(scored, "source", "target") == pairs_in(pd.read_csv("edges.csv"), "source", "target")
    assert scored["score"].between(0, 1).all()


@after("tasks.md", "task=edge")
def each_row_of_the_edge_table_is_an_item(outcome, reader):
    edges = pd.read_csv("edges.csv")
    predictions = predictions_of(outcome.run)
    assert sorted(predictions["label"]) == sorted(edges["kind"])
    assert predictions["id"].is_unique
    source, target = edges[edges.duplicated(["source", "target"])].iloc[0][["source", "target"]]
    assert f"{source},{target}#2" in predictions["id"].tolist()


@after("tasks.md", "model=rgcn")
def only_labelled_nodes_are_in_a_split(outcome, reader):
    in_a_split = predictions_of(outcome.run).dropna(subset="split")
    assert in_a_split["id"].tolist() == pd.read_csv("nodes.csv").query("kind == 'author'")["id"].tolist()


@after("tasks.md", "dataset=triples")
def triples_are_ranked(outcome, reader):
    assert 1 / 24 <= outcome.metrics["test/mrr"] <= 1
    assert "baseline/mrr" in outcome.metrics
    assert set(predictions_of(outcome.run)["relation"]) == {"same", "next"}


@after("tasks.md", "task=contrast,reconstruct")
def the_probe_is_shown_beside_raw_features_and_the_untrained_encoder(outcome, reader):
    assert {"test accuracy", "raw", "untrained"} <= set(printed_table(outcome.out)[0])


@after("tasks.md", "task=cluster")
def the_assignments_are_in_the_predictions(outcome, reader):
    nodes = predictions_of(outcome.run)
    assert nodes["cluster"].nunique() == 4
    assert outcome.metrics["nmi"] == pytest.approx(
        metrics.normalized_mutual_info_score(nodes["label"], nodes["cluster"])
    )
    assert outcome.metrics["ari"] == pytest.approx(metrics.adjusted_rand_score(nodes["label"], nodes["cluster"]))
    assert {"modularity", "conductance"} <= set(outcome.metrics)


@after("tasks.md", "freeze=true,false")
def a_frozen_encoder_stays_as_it_was(outcome, reader):
    frozen, tuned = outcome.runs
    source = Path(result_of(frozen)["config"]["init_from"])
    # Pre-training learns a slope for negative outputs, which is the task's and not the encoder's.
    pretrained = embeddings_of(source).clip(min=0)
    assert np.allclose(embeddings_of(frozen).clip(min=0), pretrained, atol=1e-4)
    assert not np.allclose(embeddings_of(tuned).clip(min=0), pretrained, atol=1e-4)
