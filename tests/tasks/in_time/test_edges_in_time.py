"""Edges, links and ratings with times, against what is worked out by hand or with pandas."""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, text_table, trained, write
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from gnnrun import load
from gnnrun.data.history import History
from gnnrun.data.records import Links, Network, numbered
from gnnrun.errors import InputError
from gnnrun.graphs.history.timeline import Timeline
from gnnrun.graphs.history.trees import Draw, grow_trees

pytestmark = pytest.mark.usefixtures("without_plots")
EVENTS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5), st.integers(0, 8)), min_size=1, max_size=40)


def history_of(events, directed=True):
    source, target, time = np.array(sorted(events, key=lambda event: event[2])).T
    network = Network(ids=numbered(6), links=Links(np.stack([source, target]), directed))
    return History(network=network, link_time=time.astype(float), dated=False)


@given(EVENTS, st.integers(0, 9), st.integers(1, 3), st.sampled_from(["latest", "random"]), st.booleans())
def test_trees_have_only_earlier_edges_and_as_many_as_asked_for(events, now, fanout, neighbours, directed):
    history = history_of(events, directed)
    timeline = Timeline(history)
    moments = np.full(6, float(now))
    trees = grow_trees(timeline, np.arange(6), moments, timeline.ticks(moments), Draw(3, fanout, neighbours))
    nodes = trees.nodes
    ends = history.network.link_index
    for place in range(6, len(nodes.node)):
        link = nodes.link[place]
        assert history.link_time[link] < now
        assert {nodes.node[place], nodes.node[nodes.parent[place]]} == set(ends[:, link])

    for seed in range(6):
        of_first_relation = ends[0] == seed if directed else (ends == seed).any(0)
        earlier = np.flatnonzero(of_first_relation & (history.link_time < now))
        drawn = nodes.link[(nodes.parent == seed) & (nodes.relation == 0)]
        assert trees.counts[seed, 0] == len(earlier)
        assert len(set(drawn)) == len(drawn) == min(fanout, len(earlier))
        assert neighbours == "random" or drawn.tolist() == earlier[-fanout:].tolist()


def test_random_neighbours_are_equally_likely():
    timeline = Timeline(history_of([(0, 1, time) for time in range(7)]))
    now = np.array([9.0])
    draws = [
        grow_trees(timeline, np.array([0]), now, timeline.ticks(now), Draw(1, 2, "random", salt)) for salt in range(700)
    ]
    counts = np.bincount(np.concatenate([trees.nodes.link[1:] for trees in draws]))
    assert np.abs(counts - 200).max() < 45


def test_the_summary_is_that_of_the_earlier_rows():
    task = assemble(sample_files.payments()).task
    past, examples = task.data.past, task.data.examples
    summary = pd.DataFrame(past.summary(examples), columns=past.summary_names)
    ids = past.history.network.ids
    rows = pd.read_csv("payments.csv", parse_dates=["time"])
    for example in range(150, 400, 25):
        source, target = ids[examples.ends[:, example]]
        earlier = rows[rows["time"] < pd.Timestamp(examples.time[example], unit="s")]
        sent = earlier[earlier["source"] == source]
        found = summary.iloc[example]
        assert np.expm1(2 * found["source, outgoing: count"]) == pytest.approx(len(sent), abs=1e-3)
        assert np.expm1(2 * found["target, incoming: count"]) == pytest.approx(
            (earlier["target"] == target).sum(), abs=1e-3
        )
        assert np.expm1(2 * found["source to target: count"]) == pytest.approx(
            (sent["target"] == target).sum(), abs=1e-3
        )
        for span, chosen in (("all", sent), ("the last 5", sent.tail(5))):
            share = (chosen["fraud"] == "yes").sum() / max(1, len(chosen))
            assert found[f"source, outgoing: mean earlier fraud=yes of {span}"] == pytest.approx(share, abs=1e-5)


def test_a_run_learns_from_earlier_labels_and_says_which_history_it_had(gnnrun, with_boosting, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    done = gnnrun(f"{sample_files.payments(600)} epochs=4 task.metric=roc_auc")
    config = done.result["config"]
    assert (config["task"]["_choice_"], config["model"]["_choice_"], config["dataset"]["time"]) == (
        "edge_in_time",
        "time_sage",
        "time",
    )
    assert min(done.metrics["test/roc_auc"], done.metrics["boosting_neighbours/roc_auc"]) > 0.8
    assert done.metrics["boosting/roc_auc"] < 0.65
    assert "with a rolling history" in done.out and "boosting on each example's past" in done.out

    table = pd.read_csv(done.run / "predictions.csv", parse_dates=["time"])
    rows = pd.read_csv("payments.csv", parse_dates=["time"])
    pd.testing.assert_frame_equal(table[["source", "target", "time"]], rows[["source", "target", "time"]])
    assert table["split"].tolist() == ["train"] * 420 + ["val"] * 90 + ["test"] * 90
    assert gnnrun(f"{done.run}/config.yaml").metrics["test/roc_auc"] == done.metrics["test/roc_auc"]


def test_negatives_had_appeared_and_the_reference_is_whether_the_pair_has_met(gnnrun):
    done = gnnrun(f"{sample_files.messages()} epochs=3 task.negatives=2")
    table = text_table(done.run / "predictions.csv").query("split == 'test'")
    rows = text_table("payments.csv")
    has_met = []
    for example in table.itertuples():
        earlier = rows[rows["time"] + ":00" < example.time]
        assert example.target in {*earlier["source"], *earlier["target"]} - {example.source}
        has_met.append(((earlier["source"] == example.source) & (earlier["target"] == example.target)).any())
    links, negatives = (table[table["label"] == label] for label in "10")
    assert (links[["source", "time"]].to_numpy() == negatives[["source", "time"]].to_numpy()).all()
    assert (links["target"].to_numpy() != negatives["target"].to_numpy()).all()
    assert done.metrics["linked_before/roc_auc"] == pytest.approx(roc_auc_score(table["label"], has_met))
    assert done.metrics["test/roc_auc"] == pytest.approx(roc_auc_score(table["label"], table["score"].astype(float)))
    assert done.metrics["test/roc_auc"] > 0.75

    model = load(done.run)
    best = model.predict(top=2)
    assert best.groupby("source")["rank"].apply(list).map([1, 2].__eq__).all()
    np.testing.assert_allclose(model.predict(pairs=best[["source", "target"]])["score"], best["score"], atol=1e-5)
    again = model.predict(pairs=table[["time", "target", "source"]])
    np.testing.assert_allclose(again["score"], table["score"].astype(float), atol=1e-5)


def test_the_best_items_are_not_rated_yet_and_stay_in_range(gnnrun):
    run = gnnrun(f"{sample_files.dated_ratings()} epochs=2").run
    best = load(run).predict(top=3)
    rated = text_table("dated_ratings.csv")
    assert len(best) == 75 and best.merge(rated, on=["user", "item"]).empty
    assert best["prediction"].between(1, 5).all()
    assert "user:3" in gnnrun(f"explain {run} --item {best['id'][best['user'] == '3'].iloc[0]}").out


def respelled(table):
    time = pd.to_datetime(table.pop("time"))
    return {
        "unix": lambda: table.assign(Timestamp=time.astype("datetime64[ms]").astype("int64")),
        "day first": lambda: table.assign(DATE=time.dt.strftime("%d/%m/%Y %H:%M")),
        "two columns": lambda: table.assign(date=time.dt.strftime("%Y-%m-%d"), time=time.dt.strftime("%H:%M")),
    }


@pytest.mark.parametrize("spelling", ["unix", "day first", "two columns"])
def test_the_spelling_of_times_and_the_order_of_rows_change_nothing(spelling):
    line = f"{sample_files.payments(200)} epochs=1 hidden=8"
    edit("payments.csv", lambda table: table.assign(time=table["time"].str[:11] + "08:00"))
    _, expected = trained(line)
    edit("payments.csv", lambda table: respelled(table)[spelling]().sample(frac=1, random_state=0))
    assert trained(line)[1] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("options", "task"),
    [
        ("task=link", "LinkInTime"),
        ("task=link dataset.time=none", "LinkTask"),
        ("task=contrast", "ContrastTask"),
        ("dataset.nodes=accounts.csv", "NodeTask"),
        ("dataset.nodes=opened.csv", "NodeInTime"),
    ],
)
def test_which_task_a_column_of_times_gives(options, task):
    sample_files.payments()
    accounts = {"id": [f"a{number}" for number in range(30)], "label": np.arange(30) % 2}
    write("accounts.csv", **accounts)
    write("opened.csv", **accounts, date=pd.date_range("2024-01-10", periods=30))
    experiment = assemble(f"dataset=csv dataset.edges=payments.csv {options}")
    assert type(experiment.task).__name__ == task
    is_set_aside_unasked = task in ("NodeTask", "ContrastTask")
    assert any("does not follow the times" in note for note in experiment.notes) == is_set_aside_unasked


def test_a_travel_time_that_is_named_as_a_feature_is_no_time():
    write("roads.csv", source=np.arange(60), target=np.arange(1, 61), time=np.arange(60) % 7 + 0.5)
    assert (
        type(assemble("dataset=csv dataset.edges=roads.csv task=link dataset.edge_features=time").task).__name__
        == "LinkTask"
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("split=random", "would learn from the future"),
        ("split=kfold", "would learn from the future"),
        ("trainer=full", "Use trainer=sampled"),
        ("transform=laplacian", "would see the whole graph"),
        ("graph=knn", "has its own edges"),
        ("model=graph_unet", "reach is limited"),
        ("layers=6 trainer.fanout=20", "4,000,000 sampled nodes"),
        ("dataset.time=when", "has no column 'when'"),
        ("dataset.time=amount dataset.weight=amount", "cannot be the time"),
        ("dataset.outcomes=amount", "Use it once"),
        ("dataset.repeated_edges=first", "each row with a time is an edge"),
        ("dataset.time=none dataset.outcomes=time", "no effect without dataset.time"),
        ("split=time split.test_from=2030-01-01", "runs from 2024-01-01"),
    ],
)
def test_what_does_not_suit_times_is_refused(options, message):
    line = sample_files.payments()
    with pytest.raises(InputError, match=message):
        assemble(f"{line} {options}")


def test_an_option_of_the_other_form_of_the_task_says_why_it_is_none(gnnrun):
    line = sample_files.messages()
    assert "add dataset.time=none" in " ".join(gnnrun(f"{line} task.decoder=dot", status=2).err.split())
    assert (
        "task.neighbours is not an option" in gnnrun(f"{line} dataset.time=none task.neighbours=random", status=2).err
    )
    assert "it is for a graph with times" in " ".join(
        gnnrun(f"{line} dataset.time=none split.history=frozen", status=2).err.split()
    )


def test_a_split_of_ones_own_must_follow_time():
    line = sample_files.payments(200)
    edit("payments.csv", lambda table: table.assign(split=np.where(table.index < 150, "train", "test")))
    parts = assemble(line).task.parts
    assert (parts.train.max(), parts.val.max(), len(parts.test)) == (119, 149, 50)
    edit("payments.csv", lambda table: table.assign(split=np.where(table.index % 4, "train", "test")))
    assert "Add split=time in place of the data's own split" in refusal(line)


def test_new_edges_need_the_labels_that_the_model_reads(gnnrun):
    model = load(gnnrun(f"{sample_files.payments(200)} epochs=1").run)
    rows = text_table("payments.csv")
    with pytest.raises(InputError, match="reads the labels of earlier examples"):
        model.predict(rows.drop(columns="fraud"))
    assert len(model.predict(rows.head(1).assign(fraud=""))) == 1


def test_one_new_edge_is_read_with_the_order_of_day_and_month_that_training_had(gnnrun):
    line = sample_files.payments(200)
    rows = text_table("payments.csv")
    rows["opened"] = (pd.to_datetime(rows["time"]) - pd.Timedelta(days=31)).dt.strftime("%d/%m/%Y")
    rows["time"] = pd.to_datetime(rows["time"]).dt.strftime("%d/%m/%Y %H:%M")
    rows.to_csv("payments.csv", index=False)
    model = load(gnnrun(f"{line},opened epochs=1").run)
    one = rows.head(1).assign(time="03/04/2024 10:00", opened="02/03/2024")
    in_iso = one.assign(time="2024-04-03 10:00", opened="2024-03-02")
    pd.testing.assert_frame_equal(model.predict(one), model.predict(in_iso))


def test_pairs_are_scored_as_of_their_time_under_any_name(gnnrun):
    model = load(gnnrun(f"{sample_files.messages()} epochs=1").run)
    source, target = model.predict(top=1).iloc[0][["source", "target"]]
    pairs = pd.DataFrame({"source": [source], "target": [target], "time": ["2024-01-20"]})
    pd.testing.assert_frame_equal(
        model.predict(pairs=pairs.rename(columns={"time": "as_of"})), model.predict(pairs=pairs)
    )
    in_unix_time = pairs.drop(columns="time").assign(birthday="1990-05-05", asked=1_705_708_800)
    pd.testing.assert_frame_equal(model.predict(pairs=in_unix_time), model.predict(pairs=pairs))
    with pytest.raises(InputError, match="is blank"):
        model.predict(pairs=pd.concat([in_unix_time, in_unix_time.assign(asked=None)]))


def test_a_node_with_nothing_to_propose_gets_a_note(gnnrun):
    model = load(gnnrun(f"{sample_files.messages()} epochs=1").run)
    rows = text_table("payments.csv")
    rows.loc[len(rows) - 1, "target"] = "44"
    proposals = model.predict(rows, only_ids=(number for number in [44.0]))
    assert proposals.empty
    assert "There is nothing to propose for 44." in proposals.attrs["notes"]
