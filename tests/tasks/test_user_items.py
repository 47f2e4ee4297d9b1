"""`task=recommend` and `task=completion`, against what is worked out by hand, with NumPy or by PyG."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import assemble, edit, random_graph, refusal, text_table, trained
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import ndcg_score
from torch_geometric import nn as pyg

from gnnrun import load
from gnnrun.errors import InputError
from gnnrun.models.encoders.convolution.lightgcn import LightGCN
from gnnrun.store.folders import RunFolder
from gnnrun.tasks.objectives.top_quality import sources_to_ask, top_quality
from gnnrun.tasks.predictors.top import best_for, best_of
from gnnrun.tasks.user_items import ease

pytestmark = [pytest.mark.usefixtures("without_plots"), pytest.mark.filterwarnings("ignore::gnnrun.errors.RunWarning")]
OWN = "dataset=ratings dataset.path=own.csv"


def recall_of(scores, seen, wanted):
    """Dense [users, items], one user at a time."""
    recalls = []
    for of_user, is_seen, is_wanted in zip(scores, seen, wanted, strict=True):
        offered = [item for item in np.argsort(-of_user, kind="stable") if not is_seen[item]][:20]
        if is_wanted.any():
            recalls.append(is_wanted[offered].sum() / is_wanted.sum())
    return np.mean(recalls)


@given(st.integers(0, 1000), st.integers(2, 60))
def test_recall_and_ndcg(seed, num_items):
    rng = np.random.default_rng(seed)
    scores = rng.random((5, num_items), dtype=np.float32)
    seen = rng.random(scores.shape) < 0.2
    seen[0, 0] = False
    wanted = ~seen & (rng.random(scores.shape) < 0.4)
    wanted[0, 0] = True
    users = sources_to_ask(sparse.csr_array(wanted))
    offered = best_for(users, lambda chunk: torch.tensor(scores[chunk]), sparse.csr_array(seen), 20)
    quality = top_quality(offered, sparse.csr_array(wanted), users)
    assert quality["recall_at_20"] == pytest.approx(recall_of(scores, seen, wanted))
    assert quality["ndcg_at_20"] == pytest.approx(ndcg_score(wanted[users], np.where(seen, -1, scores)[users], k=20))


def test_lightgcn_equals_pyg():
    graph = random_graph(0)
    graph = graph.with_features(torch.eye(graph.num_nodes))
    ours = LightGCN(in_channels=graph.num_nodes, out_channels=4, layers=3)
    theirs = pyg.LightGCN(graph.num_nodes, 4, num_layers=3)
    theirs.embedding.weight = ours.table
    torch.testing.assert_close(ours(graph).output, theirs.get_embedding(graph.edge_index))


def test_gcmc_is_its_formula():
    experiment = assemble(sample_files.ratings_of_users_and_items())
    graph, encoder = experiment.task.graph, experiment.encoder.eval()
    source, target = graph.edge_index
    by_level = torch.zeros(graph.num_relations, graph.num_nodes, graph.num_nodes)
    by_level[graph.edge_type, target, source] = 1 / torch.bincount(target)[target]
    hidden = torch.cat(
        [matrix @ table for matrix, table in zip(by_level, encoder.messages.split(8, 1), strict=True)], 1
    )
    torch.testing.assert_close(encoder(graph).output, encoder.output_projection(hidden.relu()))


def test_popularity_and_ease_are_those_of_numpy(monkeypatch):
    monkeypatch.setattr(ease, "PENALTIES", (50.0,))
    task = assemble(sample_files.clicks()).task
    seen = task.data.matrix(np.append(task.parts.train, task.parts.val)).toarray().astype(float)
    wanted = task.data.matrix(task.parts.test).toarray()
    inverse = np.linalg.inv(seen.T @ seen + 50 * np.eye(seen.shape[1]))
    weights = np.eye(len(inverse)) - inverse / np.diag(inverse)
    scores = task.baselines()
    assert scores["ease/recall_at_20"] == pytest.approx(recall_of(seen @ weights, seen, wanted))
    popular = np.tile(seen.sum(0), (len(seen), 1))
    assert scores["popularity/recall_at_20"] == pytest.approx(recall_of(popular, seen, wanted))


def test_clicks_get_lists_that_beat_popularity_for_old_and_new_users(gnnrun):
    outcome = gnnrun(f"{sample_files.clicks()} epochs=15")
    metrics = RunFolder(outcome.run).result().metrics
    assert metrics["test/recall_at_20"] > 0.9 > 0.4 > metrics["popularity/recall_at_20"]
    assert "for the most popular and" in " ".join(outcome.out.split())

    model = load(outcome.run)
    best = model.predict(top=3)
    assert best.merge(text_table("clicks.csv")).empty
    assert (best["user"].str[1:].astype(int) % 3 == best["item"].str[1:].astype(int) % 3).mean() > 0.95
    np.testing.assert_allclose(model.predict(pairs=best[["user", "item"]])["score"], best["score"], atol=1e-5)

    # This u0 is of another camp than training's, and nobody knows the stranger's item.
    new = pd.DataFrame({"user": ["u0"] * 4 + ["stranger"], "item": ["i1", "i4", "i7", "i10", "unheard of"]})
    offered = model.predict(path=new, top=5).groupby("user")["item"].agg(list)
    assert all(int(item[1:]) % 3 == 1 for item in offered["u0"])
    assert len(offered["stranger"]) == 5
    assert model.predict(path=new[:4], top=5)["item"].tolist() == offered["u0"]
    with pytest.raises(InputError, match="Use the same ids"):
        model.predict(path=pd.DataFrame({"user": "u0", "item": range(30)}))
    assert model.predict(path=new[4:], top=5)["item"].tolist() == offered["stranger"]


@pytest.mark.parametrize("files", [sample_files.ratings, sample_files.ratings_of_users_and_items])
def test_a_pairs_score_depends_neither_on_its_own_rating_nor_on_the_other_pairs(gnnrun, files):
    model = load(gnnrun(f"{files()} epochs=5").run)
    ratings = pd.read_csv("ratings.csv")
    pairs = ratings[["user", "item"]]
    together = model.predict(pairs=pairs)["prediction"]
    assert together.nunique() > 100
    assert model.predict(pairs=pairs[:1])["prediction"][0] == pytest.approx(together[0], abs=1e-5)
    ratings.loc[0, "rating"] = 6 - ratings.loc[0, "rating"]
    assert model.predict(path=ratings, pairs=pairs[:1])["prediction"][0] == pytest.approx(together[0], abs=1e-5)


def test_without_edges_a_new_user_gets_the_most_popular(gnnrun):
    model = load(gnnrun(f"{sample_files.clicks()} graph=none epochs=1").run)
    scores = model.predict(path=pd.DataFrame({"user": ["new"], "item": ["i1"]}), top=90)["score"]
    assert scores.is_monotonic_decreasing
    assert scores.iloc[0] > scores.iloc[-1] > 0


def test_gcmc_learns_what_biases_cannot(gnnrun):
    run = gnnrun(f"{sample_files.ratings_of_users_and_items()} epochs=40 dropout=0.3").run
    metrics = RunFolder(run).result().metrics
    assert metrics["test/rmse"] < 0.9 < 1.5 < metrics["biases/rmse"]
    test = pd.read_csv(run / "predictions.csv").query("split == 'test'")
    assert metrics["test/rmse"] == pytest.approx(np.sqrt(((test["label"] - test["prediction"]) ** 2).mean()))
    by_signals = assemble(sample_files.ratings()).task.baselines()
    assert metrics["biases/rmse"] == pytest.approx(by_signals["biases/rmse"])


@pytest.mark.parametrize("options", ["task=recommend", "model=gcmc"])
def test_the_test_part_changes_no_weight(options):
    sample_files.ratings()
    parts = np.random.default_rng(0).choice(["train", "val", "test"], len(text_table("ratings.csv")))
    edit("ratings.csv", lambda table: table.assign(split=parts))
    line = f"dataset=ratings dataset.path=ratings.csv {options} epochs=3"
    before = trained(line)[0].modules.state_dict()
    edit(
        "ratings.csv",
        lambda table: table.assign(rating=table["rating"].mask(parts == "test", "9")).drop(
            np.flatnonzero(parts == "test")[::2]
        ),
    )
    torch.testing.assert_close(trained(line)[0].modules.state_dict(), before)


@pytest.mark.parametrize(
    ("header", "row", "task"),
    [
        ("user,item", "{user},{item}", "recommend"),
        ("Product ID;Customer ID", "{item};{user}", "recommend"),
        ("user,item,event", "{user},{item},view", "recommend"),
        ("user,item,timestamp", "{user},{item},17000{number:05}", "recommend"),
        ("user,item,seen", "{user},{item},1", "recommend"),
        ("id,user,item", "{number},{user},{item}", "recommend"),
        ("user,item,session_id", "{user},{item},7{number}", "recommend"),
        ("user,item,n", "{user},{item},{number}", "recommend"),
        ("user,item,verdict", "{user},{item},0.{number}", "rating"),
        ("user,item,rating", "{user},{item},1", "rating"),
    ],
)
def test_a_file_without_ratings_gets_the_task_that_needs_none(header, row, task):
    rows = [row.format(user=f"u{number % 7}", item=f"i{number % 11}", number=number) for number in range(70)]
    Path("own.csv").write_text("\n".join([header, *rows]))
    experiment = assemble(f"{OWN} graph=none")
    assert experiment.config.task.choice == task
    assert "70 " in experiment.task.headline()
    assert "by 7 users of 11 items" in experiment.task.headline()


def test_refusals_name_the_fix():
    line = sample_files.clicks()
    assert "task=recommend" in refusal(f"{line} task=rating")
    assert "task=recommend" in refusal(f"{line} model=gcmc")
    assert "Use graph=given" in refusal(f"{line} graph=correlation")
    sample_files.ratings()
    assert "Lower it" in refusal("dataset=ratings dataset.path=ratings.csv task=recommend task.liked_from=6")


def test_low_ratings_are_neither_edges_nor_offered():
    sample_files.ratings()
    experiment, _ = trained("dataset=ratings dataset.path=ratings.csv task=recommend task.liked_from=4 epochs=1")
    task = experiment.task
    assert task.graph.num_edges == 2 * (task.data.ratings.values[task.parts.train] >= 4).sum()
    with torch.no_grad():
        offered = task.predictor.predict(task.model_with(experiment.encoder), task.data).table
    assert offered.merge(text_table("ratings.csv")).empty


def test_with_times_the_first_meetings_are_split_by_time():
    task = assemble(f"{sample_files.dated_ratings()} task=recommend").task
    first = (
        pd.read_csv("dated_ratings.csv", dtype={"user": str, "item": str}).groupby(["user", "item"])["timestamp"].min()
    )
    ratings = task.data.ratings
    time = first[list(zip(ratings.users[ratings.user], ratings.items[ratings.item], strict=True))].to_numpy()
    assert len(time) == len(first)
    assert (
        time[task.parts.train].max()
        < time[task.parts.val].min()
        <= time[task.parts.val].max()
        < time[task.parts.test].min()
    )


@pytest.mark.parametrize("files", [sample_files.ratings, sample_files.dated_ratings, sample_files.messages])
def test_other_runs_that_offer_lists_say_how_good_they_are(gnnrun, files):
    outcome = gnnrun(f"{files()} epochs=1")
    metrics = RunFolder(outcome.run).result().metrics
    assert 0 < metrics["test/ndcg_at_20"] <= 1
    assert 0 < metrics["popularity/ndcg_at_20"] <= 1
    assert "The best 20 that `predict --top` proposes have" in outcome.out


@pytest.mark.parametrize("num_columns", [1536, 1551, 5003])
def test_the_best_of_many_columns_are_those_of_a_full_sort(num_columns):
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(30, num_columns)).astype(np.float32)
    scores[0, -3:] = [7, 9, 8]
    excluded = rng.random(scores.shape) < 0.3
    excluded[1, 2:] = True
    row, column, _ = best_of(torch.tensor(scores), sparse.csr_array(excluded), 3)
    for number in range(30):
        expected = [place for place in np.argsort(-scores[number]) if not excluded[number, place]]
        assert column[row == number].tolist() == expected[:3]


def test_an_item_that_was_shown_and_not_clicked_is_no_choice():
    line = sample_files.clicks()
    edit("clicks.csv", lambda table: table.assign(clicked=table.index % 3 > 0))
    assert "'False' in column 'clicked' may mean" in refusal(line)
    edit("clicks.csv", lambda table: table.assign(clicked=(table["clicked"] == "True") * 1))
    task = assemble(f"{line} task=recommend").task
    assert task.edges.shape[1] == task.data.ratings.values[task.parts.train].sum() < len(task.parts.train)


@pytest.mark.parametrize("has_times", [False, True])
def test_an_item_that_was_passed_over_and_later_clicked_is_a_choice(has_times):
    user, item = np.divmod(np.arange(120), 12)
    shown = pd.DataFrame({"user": user, "item": item, "clicked": 0})
    log = pd.concat([shown, shown[(user + item) % 2 == 0].assign(clicked=1)])
    log.assign(**({"time": np.arange(180)} if has_times else {})).to_csv("own.csv", index=False)
    data = assemble(f"{OWN} task=recommend").task.data
    users = data.ratings.users[data.ratings.user[data.is_an_edge]].astype(int)
    items = data.ratings.items[data.ratings.item[data.is_an_edge]].astype(int)
    assert len(users) == 60
    assert not ((users + items) % 2).any()


@pytest.mark.parametrize("no", [0, 0.0, False, "No"])
def test_a_model_of_clicks_refuses_new_rows_that_were_not_clicked(gnnrun, no):
    model = load(gnnrun(f"{sample_files.clicks()} epochs=1").run)
    new = pd.DataFrame({"user": "new", "item": ["i1", "i4", "i2"]})
    with pytest.raises(InputError, match="Remove such rows"):
        model.predict(path=new.assign(clicked=["1", "1", str(no)]))
    pd.testing.assert_frame_equal(model.predict(path=new.assign(clicked=1)), model.predict(path=new))


def test_a_column_that_training_was_told_to_pass_over_is_passed_over_in_new_data(gnnrun):
    line = sample_files.clicks()
    edit("clicks.csv", lambda table: table.assign(liked=table.index % 2))
    model = load(gnnrun(f"{line} dataset.rating=none epochs=1").run)
    new = pd.DataFrame({"user": "new", "item": ["i1", "i4", "i2"]})
    pd.testing.assert_frame_equal(model.predict(path=new.assign(liked=[1, 0, 0])), model.predict(path=new))


def test_a_flag_is_not_taken_for_the_ratings_unasked():
    line = sample_files.clicks()
    edit("clicks.csv", lambda table: table.assign(is_gift=table.index % 2))
    assert "dataset.rating=is_gift to predict it, or dataset.rating=none" in refusal(line)
    assert assemble(f"{line} dataset.rating=none").config.task.choice == "recommend"
    assert assemble(f"{line} dataset.rating=is_gift").config.task.choice == "rating"
