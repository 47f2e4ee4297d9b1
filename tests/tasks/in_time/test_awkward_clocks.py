"""Times as people save them must hide the future as clean ones do."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from helpers import assemble, refusal

from gnnrun.data.history import History
from gnnrun.tasks.in_time.negatives import Negatives

COUNT = 120
START = pd.Timestamp("2023-01-01 09:00")
TIME = pd.Series(START + pd.to_timedelta(np.arange(COUNT) * 25, unit="h"))
EDGES = "dataset=csv dataset.edges=edges.csv task=edge dataset.edge_label=fraud"


def unix(dates, per_second=1):
    return dates.dt.as_unit("s").astype("int64").astype("Int64") * per_second


def payments(**columns):
    rng = np.random.default_rng(0)
    ends = {end: [f"a{node}" for node in rng.integers(8, size=COUNT)] for end in ("source", "target")}
    pd.DataFrame({**ends, "fraud": rng.choice(["no", "yes"], COUNT), **columns}).to_csv("edges.csv", index=False)


@pytest.mark.parametrize(
    "columns",
    [
        {"time": TIME.dt.strftime("%Y%m%d%H%M")},
        {"time": TIME.dt.strftime("%Y%m%d%H")},
        {"time": TIME.dt.strftime("%a %b %d %H:%M:%S +0000 %Y")},
        {"date": TIME.dt.strftime("%Y%m%d"), "time": TIME.dt.strftime("%H:%M:%S")},
        {"booked_on": TIME.dt.strftime("%d/%m/%Y"), "time": TIME.dt.strftime("%H:%M")},
        {"date": TIME, "time": np.arange(COUNT) % 7},
        {"time": TIME.dt.strftime("%a, %d %b %Y %H:%M:%S GMT")},
    ],
    ids=["minutes", "hours", "twitter", "compact date", "date by another name", "a duration", "e-mail"],
)
def test_spellings_of_the_time(columns):
    payments(**columns)
    np.testing.assert_array_equal(assemble(EDGES).record.link_time, unix(TIME).to_numpy(float))


def test_a_compact_date_with_the_year_last_is_not_ordered_by_its_day():
    payments(time=TIME.dt.strftime("%d%m%Y").astype(int))
    np.testing.assert_array_equal(assemble(EDGES).record.link_time, unix(TIME.dt.normalize()).to_numpy(float))


def test_times_of_day_alone_and_periods_are_refused():
    payments(time=TIME.dt.strftime("%H:%M"))
    assert "holds only times of day" in refusal(EDGES)
    payments(time=TIME.dt.strftime("%Y-%m"))
    assert "Write its first day" in refusal(EDGES)


@pytest.mark.parametrize(
    "columns",
    [
        {"created_at": TIME},
        {"Booked": TIME.dt.strftime("%d %b %Y %H:%M")},
        {"createdUtc": unix(TIME, 1000)},
        {"updated_at": TIME + pd.Timedelta(days=3), "sent": TIME},
        {"sent": TIME, "refunded": TIME.where(np.arange(COUNT) % 2 == 0), "exported": "2025-01-01"},
    ],
    ids=["iso", "words", "unix", "beside an overwritten one", "beside a sparse and a constant one"],
)
def test_times_are_found_under_other_names(columns):
    payments(**columns)
    np.testing.assert_array_equal(assemble(EDGES).record.link_time, unix(TIME).to_numpy(float))
    pd.read_csv("edges.csv").to_parquet("edges.parquet")
    assert assemble(EDGES.replace(".csv", ".parquet")).record.link_time[0] == unix(TIME)[0]


@pytest.mark.parametrize(
    "line", ["dataset=csv dataset.edges=log.txt task=link", "dataset=ratings dataset.path=log.txt"]
)
def test_unix_times_are_found_without_a_header(line):
    rng = np.random.default_rng(0)
    columns = [rng.integers(9, size=COUNT), 10 + rng.integers(9, size=COUNT), rng.integers(1, 6, COUNT), unix(TIME)]
    np.savetxt("log.txt", np.array(columns, dtype=int).T, fmt="%d")
    np.testing.assert_array_equal(assemble(line).record.link_time, unix(TIME).to_numpy(float))


def test_two_columns_that_could_be_the_time_need_a_choice():
    payments(ordered=TIME, shipped=TIME + pd.Timedelta(days=2))
    assert "ordered, shipped all hold times" in refusal(EDGES)
    assert assemble(f"{EDGES} dataset.time=shipped").record.link_time[0] == unix(TIME)[0] + 2 * 86_400
    assert not isinstance(assemble(f"{EDGES} dataset.time=none").record, History)


def test_a_date_of_each_source_is_not_taken_unasked():
    payments()
    opened = TIME[pd.read_csv("edges.csv")["source"].str[1:].astype(int)].to_numpy()
    payments(opened=opened)
    assert "opened has one date for each source" in refusal(EDGES)
    payments(opened=opened, sent=TIME)
    np.testing.assert_array_equal(assemble(EDGES).record.link_time, unix(TIME).to_numpy(float))
    payments(birthday=opened)
    assert not isinstance(assemble(EDGES).record, History)


def test_blank_times_are_refused_and_not_passed_over():
    payments(created_at=TIME.where(np.arange(COUNT) % 6 > 0))
    assert "dataset.time=none" in refusal(EDGES)
    payments(created_at=TIME.where(np.arange(COUNT) != 7), shipped=TIME)
    assert "created_at, shipped all hold times" in refusal(EDGES)


@pytest.mark.parametrize(
    "columns",
    [{"sent_at": unix(TIME).where(TIME > START, 0)}, {"period": "2024-01"}],
    ids=["unix with a 0", "months"],
)
def test_what_may_be_times_gets_a_note(columns):
    payments(**columns)
    assert any("learn from the future" in note for note in assemble(EDGES).notes)


def test_a_spreadsheets_dates_under_another_name_are_followed_or_asked_about():
    payments(created_at=(TIME - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1))
    followed = assemble(EDGES).record
    payments(created_at=TIME)
    assert followed.fingerprint == assemble(EDGES).record.fingerprint

    payments(booked_on=45_000 + np.arange(COUNT))
    assert "dataset.dates=serial" in refusal(EDGES)
    assert isinstance(assemble(f"{EDGES} dataset.dates=serial").record, History)
    assert not isinstance(assemble(f"{EDGES} dataset.time=none").record, History)

    payments(salary=45_000 + np.arange(COUNT))
    assert not isinstance(assemble(EDGES).record, History)


def test_large_numbers_under_another_name_only_get_a_note():
    payments(reference=unix(TIME))
    experiment = assemble(EDGES)
    assert not isinstance(experiment.record, History)
    assert any("dataset.time=reference" in note for note in experiment.notes)


def test_the_label_is_no_outcome():
    payments(time=TIME)
    assert "task.past_labels says" in refusal(f"{EDGES} dataset.outcomes=fraud task.past_labels=false")


LATER = TIME + pd.Timedelta(days=40)
IS_CLOSED = np.arange(COUNT) % 3 == 0


@pytest.mark.parametrize(
    ("time", "closed_on"),
    [
        (TIME, TIME.dt.strftime("%Y-%m-%d").where(IS_CLOSED)),
        (unix(TIME), unix(LATER).where(IS_CLOSED)),
        (TIME, unix(LATER, 1000).where(IS_CLOSED, 0)),
        (TIME, LATER.dt.strftime("%Y%m%d").where(IS_CLOSED)),
        (TIME, (LATER - pd.Timestamp("1899-12-30")).dt.days.where(IS_CLOSED)),
        (TIME, LATER.dt.strftime("%Y-%m-%d").where(IS_CLOSED, "open")),
        (TIME, LATER.dt.strftime("%Y-%m-%d").where(IS_CLOSED, "1900-01-01")),
        (TIME, LATER.dt.strftime("%b %Y").where(IS_CLOSED)),
        (1990 + np.arange(COUNT) // 4, pd.Series(1992 + np.arange(COUNT) // 4).where(IS_CLOSED)),
    ],
    ids=["same day", "unix", "milliseconds", "compact", "serial", "open", "1900", "months", "years"],
)
def test_an_edge_knows_nothing_of_its_own_later_date(time, closed_on):
    payments(time=time, closed_on=closed_on)
    data = assemble(f"{EDGES} dataset.edge_features=closed_on").task.data
    columns = [place for place, name in enumerate(data.past.own_names) if "closed_on" in name]
    assert len(columns) == 2
    assert not data.past.own(data.examples)[:, columns].any()


def shop(ordered_at, as_of=TIME, orders=None, customers=None, **of_customers):
    """Each customer has one order, and one example."""
    ids = [f"c{number}" for number in range(COUNT)]
    pd.DataFrame({"id": ids, "age": np.arange(COUNT) % 9, **of_customers}).to_csv("customers.csv", index=False)
    pd.DataFrame({"id": range(COUNT), "customer": ids, "created": ordered_at}).to_csv("orders.csv", index=False)
    pd.DataFrame({"id": ids, "time": as_of, "churned": np.arange(COUNT) % 2}).to_csv("churn.csv", index=False)
    tables = {
        "customers": {"path": "customers.csv", **(customers or {})},
        "orders": {
            "path": "orders.csv",
            "links": {"customer": "customers"},
            **({"time": "created"} if orders is None else orders),
        },
    }
    examples = {"path": "churn.csv", "table": "customers", "id": "id", "time": "time", "label": "churned"}
    Path("shop.yaml").write_text(yaml.dump({"tables": tables, "examples": examples}))
    return "dataset=tables dataset.schema=shop.yaml"


def test_a_row_with_only_a_date_is_seen_from_the_next_day_on():
    is_of_the_day_before = np.arange(COUNT) % 2 == 0
    days = (TIME - pd.to_timedelta(is_of_the_day_before.astype(int), unit="D")).dt.strftime("%Y-%m-%d")
    task = assemble(shop(days)).task
    trees, ends = task.data.past.trees_of(task.data.examples, task.predictor.draw(1))
    numbers = [int(name.partition("@")[0][1:]) for name in task.data.past.history.examples.ids]
    np.testing.assert_array_equal(trees.counts.sum(1)[ends[0]], is_of_the_day_before[numbers])


def test_a_date_that_later_events_overwrite_is_left_out():
    experiment = assemble(shop(LATER, last_order_at=LATER, joined_on=TIME - pd.Timedelta(days=9)))
    names = " ".join(experiment.task.data.past.feature_names)
    assert "joined_on" in names
    assert "last_order_at" not in names
    assert any(note.startswith("Left out customers: last_order_at") for note in experiment.notes)


def test_an_overwritten_date_is_known_by_the_events_whatever_its_name():
    """`seen` is each account's last day. So is `closed`, but only some accounts have one."""
    account = [f"a{number}" for number in np.arange(COUNT) // 12 * 3 + np.arange(COUNT) % 3]
    edges = pd.DataFrame({"source": account, "target": "shop", "time": TIME, "fraud": np.arange(COUNT) % 2})
    edges.to_csv("edges.csv", index=False)
    days = edges.groupby("source")["time"].agg(seen="max", opened="min").apply(lambda times: times.dt.date)
    days["closed"] = days["seen"].where(np.arange(len(days)) % 2 == 0)
    days.reindex([*days.index, "shop"]).rename_axis("id").to_csv("nodes.csv")
    experiment = assemble(f"{EDGES} dataset.nodes=nodes.csv")
    assert {name.split()[0] for name in experiment.task.data.past.feature_names} >= {"opened", "closed"}
    assert not any("seen" in name for name in experiment.task.data.past.feature_names)


def accounts_that_come_and_go():
    """40 accounts, with 12 payments each over half a year. It returns the times of each."""
    rng = np.random.default_rng(0)
    days = (rng.integers(700, size=(40, 1)) + np.sort(rng.integers(180, size=(40, 12)))).ravel()
    edges = pd.DataFrame({"source": np.arange(40).repeat(12), "target": 40, "time": START + pd.to_timedelta(days, "D")})
    edges.assign(fraud=days % 2).to_csv("edges.csv", index=False)
    return edges.groupby("source")["time"]


def dates_that_are_read(dates, options=""):
    dates.reindex(range(41)).rename_axis("id").to_csv("nodes.csv")
    names = assemble(f"{EDGES} dataset.nodes=nodes.csv {options}").task.data.past.feature_names
    return {name.split()[0] for name in names} & set(dates)


def test_a_date_that_hardly_any_event_follows_is_left_out():
    times = accounts_that_come_and_go()
    last = times.max()
    dates = pd.DataFrame(
        {
            "partly_blank": last.where(last.index % 4 > 0),
            "due": last + pd.Timedelta(days=30),
            "period": last.dt.to_period("M").dt.start_time,
            "paid": times.agg(lambda of_one: of_one.iloc[-2]),
            "lastlogin": times.median(),
            "upgraded": times.median(),
            "closed_on": last.where(last.index % 2 > 0),
        }
    )
    assert dates_that_are_read(dates) == {"upgraded", "closed_on"}
    assert dates_that_are_read(dates, "task.fixed_dates=[due]") == {"upgraded", "closed_on", "due"}
    assert "no feature that holds dates" in refusal(f"{EDGES} dataset.nodes=nodes.csv task.fixed_dates=[deu]")


def test_schemas_that_would_tell_the_future_are_refused():
    assert "Add `time: created`" in refusal(shop(unix(LATER), orders={}))
    assert "have a time zone" in refusal(shop(LATER.dt.tz_localize("Asia/Tokyo")))
    line = shop(LATER, customers={"links": {"last_order": "orders"}}, last_order=range(COUNT))
    assert "Move last_order from `links` to `ignore`" in refusal(line)


def test_no_negative_is_a_link_of_the_same_moment():
    pairs = [(source, target) for source in range(12) for target in range(12) if (source + target) % 2]
    rows = [(*pair, year) for year in range(2000, 2008) for pair in pairs]
    pd.DataFrame(rows, columns=["source", "target", "time"]).to_csv("edges.csv", index=False)
    history = assemble("dataset=csv dataset.edges=edges.csv task=link").record
    drawer = Negatives(history)
    ids = history.network.ids.astype(int)
    sources = ids[history.network.link_index[0, drawer.askable]]
    assert not ((sources + ids[drawer.draw(drawer.askable, seed=0, number=0)]) % 2).any()
