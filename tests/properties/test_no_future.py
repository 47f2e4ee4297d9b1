"""Adding, changing or deleting anything at or after a time changes no prediction at that time."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from helpers import edit, text_table, trained
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gnnrun import load

pytestmark = [pytest.mark.usefixtures("without_plots"), pytest.mark.filterwarnings("ignore::gnnrun.errors.RunWarning")]
QUICK = "epochs=2 hidden=8 layers=3 trainer.fanout=2"
ONCE_TRAINED = settings(max_examples=8, suppress_health_check=list(HealthCheck))
NEIGHBOURS = pytest.mark.parametrize("neighbours", ["latest", "random"])


def with_another_future(table, time, moment, rng, kept=(), new_ids=()):
    """Of the rows from `moment` on, some go, the others swap their cells, and more come. Those in `kept` stay."""
    is_later = (table[time] >= moment) & ~table.index.isin(kept)
    pool = table[table[time] >= moment]
    later = pool.sample(int(rng.integers(2 * len(pool))), replace=True, random_state=rng).reset_index(drop=True)
    for column in later:
        if column != time:
            later[column] = table[column].sample(len(later), replace=True, random_state=rng).to_numpy()
    later.loc[: len(later) // 3, time] = moment  # The moment itself is the hardest to keep out.
    for column in new_ids:
        later.loc[rng.random(len(later)) < 0.2, column] = "0"
    return pd.concat([table[~is_later], later], ignore_index=True)


def assert_unchanged(found, expected):
    numbers = [column for column in expected if expected[column].dtype.kind == "f" and column != "label"]
    assert numbers and len(expected)
    np.testing.assert_allclose(found[numbers], expected[numbers], atol=2e-5)


@NEIGHBOURS
def test_an_edge(gnnrun, neighbours):
    line = sample_files.payments()
    edit(
        "payments.csv", lambda table: table.assign(time=table["time"].str[:10], refund=table["amount"][::-1].to_numpy())
    )
    model = load(gnnrun(f"{line} {QUICK} dataset.outcomes=refund task.neighbours={neighbours}").run)
    edges = text_table("payments.csv")
    expected = model.predict(edges)

    @ONCE_TRAINED
    @given(st.integers(50, len(edges) - 1), st.integers(0, 2**32 - 1))
    def check(row, seed):
        moment = edges["time"][row]
        changed = with_another_future(edges, "time", moment, np.random.default_rng(seed), [row], ["source", "target"])
        place = (edges["time"] < moment).sum()
        changed.loc[place, ["fraud", "refund"]] = ["no" if edges["fraud"][row] == "yes" else "yes", "999"]
        assert_unchanged(model.predict(changed).iloc[: place + 1], expected.iloc[[*range(place), row]])

    check()
    earlier_labels_turned = edges.assign(fraud=edges["fraud"].map({"yes": "no", "no": "yes"}))
    assert not np.allclose(model.predict(earlier_labels_turned)["p_yes"], expected["p_yes"], atol=1e-3)


@NEIGHBOURS
@pytest.mark.parametrize(
    ("files", "option", "time", "ends"),
    [
        (sample_files.messages, "edges", "time", ["source", "target"]),
        (sample_files.dated_triples, "path", "date", ["head", "relation", "tail"]),
        (sample_files.dated_ratings, "path", "timestamp", ["user", "item"]),
    ],
    ids=["link", "triple", "rating"],
)
def test_a_pair(gnnrun, neighbours, files, option, time, ends):
    line = files()
    model = load(gnnrun(f"{line} {QUICK} task.neighbours={neighbours}").run)
    rows = text_table(line.split(f"dataset.{option}=")[1].split()[0]).sort_values(time, ignore_index=True)

    @ONCE_TRAINED
    @given(st.integers(200, len(rows) - 1), st.integers(0, 2**32 - 1))
    def check(row, seed):
        moment = rows[time][row]
        pairs = rows[rows[time] < moment][ends].sample(20, random_state=0).assign(**{time: moment})
        changed = with_another_future(rows, time, moment, np.random.default_rng(seed), new_ids=ends[-1:])
        assert_unchanged(model.predict(changed, pairs=pairs), model.predict(rows, pairs=pairs))

    check()


@NEIGHBOURS
def test_a_node(gnnrun, neighbours):
    line = sample_files.papers()
    model = load(gnnrun(f"{line} {QUICK} task.past_labels=true task.neighbours={neighbours}").run)
    papers, citations = text_table("papers.csv"), text_table("citations.csv")
    expected = model.predict(nodes=papers, edges=citations)

    @ONCE_TRAINED
    @given(st.integers(30, len(papers) - 1), st.integers(0, 2**32 - 1))
    def check(row, seed):
        rng = np.random.default_rng(seed)
        moment = papers["year"][row]
        changed = with_another_future(papers, "year", moment, rng, [row])
        place = (papers["year"] < moment).sum()
        changed.loc[place + 1 :, "id"] = [f"new{number}" for number in range(len(changed) - place - 1)]
        changed.loc[place, "field"] = "art" if papers["field"][row] == "law" else "law"
        later = changed["id"][place + 1 :]
        added = pd.DataFrame({"source": later, "target": rng.choice(changed["id"][: place + 1], len(later))})
        edges = pd.concat([citations[citations.isin(set(changed["id"])).all(axis=1)], added])
        found = model.predict(nodes=changed, edges=edges)
        assert_unchanged(found.iloc[: place + 1], expected.iloc[[*range(place), row]])

    check()


@NEIGHBOURS
def test_a_row_of_linked_tables(gnnrun, neighbours):
    """Items have no time but that of their order, and an order has a second date, which may be later."""
    line = sample_files.shop()
    orders = text_table("orders.csv").rename_axis("order").reset_index().astype(str)
    returned = pd.to_datetime(orders["ordered_at"]) + pd.Timedelta(days=90)
    orders["returned_on"] = returned.dt.strftime("%Y-%m-%d").where(orders.index % 2 == 0, "")
    items = pd.concat([orders[["order", "sku", "quantity"]]] * 2, ignore_index=True)
    orders = orders.drop(columns=["sku", "quantity"])
    orders.to_csv("orders.csv", index=False)
    items.to_csv("items.csv", index=False)
    schema = sample_files.SHOP_TABLES.replace(
        "links: {customer_id: customers, sku: products}", "id: order, links: {customer_id: customers}"
    )
    schema += "  items: {path: items.csv, links: {order: orders, sku: products}}\n"
    Path("shop.yaml").write_text(schema + sample_files.SHOP_EXAMPLES)
    model = load(gnnrun(f"{line} {QUICK} layers=4 task.neighbours={neighbours}".replace("layers=3", "")).run)

    @ONCE_TRAINED
    @given(st.integers(100, len(orders) - 1), st.integers(0, 2**32 - 1))
    def check(row, seed):
        rng = np.random.default_rng(seed)
        moment = orders["ordered_at"][row]
        examples = text_table("customers.csv")[["customer_id"]].assign(as_of=moment)
        changed = with_another_future(orders, "ordered_at", moment, rng)
        is_later = changed["ordered_at"] >= moment
        changed.loc[is_later, "order"] = [f"new{number}" for number in range(is_later.sum())]
        is_to_come = (changed["returned_on"] >= moment) | (changed["returned_on"] == "")
        changed.loc[is_to_come, "returned_on"] = rng.choice(["", moment, "2031-01-01"], is_to_come.sum())
        added = items.sample(is_later.sum(), replace=True, random_state=rng).assign(
            order=changed["order"][is_later].to_numpy()
        )
        # The items of the orders that were deleted stay, and lead nowhere.
        found = model.predict(examples, orders=changed, items=pd.concat([added, items]))
        assert_unchanged(found, model.predict(examples))

    check()


@pytest.mark.parametrize("history", ["rolling", "frozen"])
@pytest.mark.parametrize("files", [sample_files.payments, sample_files.messages], ids=["edge", "link"])
def test_the_test_period_steers_neither_training_nor_the_negatives_before_it(files, history):
    line = f"{files()} epochs=2 hidden=8 split=time split.history={history}"
    line += " split.val_from=2024-02-25 split.test_from=2024-03-10"
    first, metrics = trained(line)
    rng = np.random.default_rng(0)
    edit("payments.csv", lambda table: with_another_future(table, "time", "2024-03-10 00:00", rng, new_ids=["target"]))
    second, other_metrics = trained(line)
    for name, weights in first.modules.state_dict().items():
        torch.testing.assert_close(second.modules.state_dict()[name], weights, atol=1e-4, rtol=0)
    score = first.task.scoring.score
    assert other_metrics[f"val/{score}"] == pytest.approx(metrics[f"val/{score}"])
    assert other_metrics["test/roc_auc"] != metrics["test/roc_auc"]


def test_a_frozen_test_part_reads_none_of_its_own_labels(gnnrun):
    line = f"{sample_files.payments()} epochs=2 split=time split.test_from=2024-03-10"

    def test_scores(history):
        table = pd.read_csv(gnnrun(f"{line} split.history={history}").run / "predictions.csv")
        return table.query("split == 'test'")["p_yes"].to_numpy()

    before = {history: test_scores(history) for history in ("frozen", "rolling")}
    edit(
        "payments.csv",
        lambda table: table.assign(
            fraud=table["fraud"].mask((table["time"] > "2024-03-10") & (table.index % 2 == 0), "yes")
        ),
    )
    np.testing.assert_array_equal(test_scores("frozen"), before["frozen"])
    assert not np.allclose(test_scores("rolling"), before["rolling"])
