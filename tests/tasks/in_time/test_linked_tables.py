"""`dataset=tables`"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import assemble, edit, refusal, text_table, trained, write
from sample_files import SHOP_EXAMPLES, SHOP_TABLES

from gnnrun import load
from gnnrun.errors import InputError

pytestmark = [pytest.mark.usefixtures("without_plots"), pytest.mark.filterwarnings("ignore::gnnrun.errors.RunWarning")]


def with_schema(text):
    Path("shop.yaml").write_text(text)
    return "dataset=tables dataset.schema=shop.yaml"


def test_check_counts_the_links_that_lead_nowhere_and_draws_the_schema(gnnrun, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    line = sample_files.shop()
    edit("orders.csv", lambda table: table.assign(sku=["gone"] * 3 + [""] * 2 + table["sku"][5:].tolist()))
    out = gnnrun(f"check {line}").out
    assert f"{len(text_table('orders.csv')) - 5} links to products; 3 lead nowhere" in out
    (drawing,) = Path("outputs/checks").glob("*/schema.png")
    assert drawing.read_bytes().startswith(b"\x89PNG")


def test_each_example_counts_its_own_earlier_orders():
    task = assemble(sample_files.shop()).task
    past = task.data.past
    counts = np.expm1(
        2 * past.summary(task.data.examples)[:, past.summary_names.index("back along orders.customer_id: count")]
    )
    orders = text_table("orders.csv")
    asked = [name.split("@") for name in past.history.examples.ids]
    expected = [((orders["customer_id"] == customer) & (orders["ordered_at"] < day)).sum() for customer, day in asked]
    np.testing.assert_allclose(counts, expected, atol=1e-3)


def test_new_examples_are_scored_as_of_their_times_and_explained_by_rows(gnnrun):
    run = gnnrun(f"{sample_files.shop()} epochs=5").run
    saved = text_table(run / "predictions.csv")
    assert saved["node"].tolist() == text_table("churn.csv")["customer_id"].tolist()
    assert saved.groupby("split")["time"].max()["train"] < saved.groupby("split")["time"].min()["val"]

    text_table("churn.csv").drop(columns="churned").iloc[[250, 7]].to_csv("new.csv", index=False)
    gnnrun(f"predict {run} dataset.examples=new.csv --out scores.csv")
    np.testing.assert_allclose(pd.read_csv("scores.csv")["p_1"], saved["p_1"][[250, 7]].astype(float), atol=1e-5)
    gnnrun(f"predict {run} dataset.schema=shop.yaml --out all.csv")
    assert text_table("all.csv")["id"].tolist() == saved["id"].tolist()

    gnnrun(f"explain {run} --item {saved['id'][250]}")
    (folder,) = (run / "explanations").iterdir()
    assert text_table(folder / "nodes.csv")["node"].str.fullmatch(r"orders:\d+ \(20[\d-]+\)|products:s\d+").all()

    Path("orders.csv").unlink()
    with pytest.raises(InputError, match="needs orders= too"):
        load(run).predict(text_table("new.csv"))


def test_a_customer_without_orders_needs_no_rows_of_orders(gnnrun):
    model = load(gnnrun(f"{sample_files.shop()} epochs=1").run)
    tables = {name: pd.read_csv(f"{name}.csv") for name in ("customers", "products", "orders")}
    examples = pd.DataFrame({"customer_id": ["c3"], "as_of": ["2024-01-01"]})
    of_others = tables["orders"].query("customer_id != 'c3'")
    expected = model.predict(examples, **tables | {"orders": of_others})["p_1"]
    of_others[:0].to_csv("none.csv", index=False)
    for nothing in (of_others[:0], "none.csv"):
        np.testing.assert_allclose(model.predict(examples, **tables | {"orders": nothing})["p_1"], expected, atol=1e-6)


def test_without_times_it_is_a_typed_graph_in_which_the_products_tell_the_label(gnnrun):
    done = gnnrun(f"{sample_files.shop_without_times()} model=rgcn layers=2 epochs=60")
    assert done.metrics["test/accuracy"] == 1
    table = text_table(done.run / "predictions.csv")
    assert table["node"].tolist() == text_table("customers.csv")["customer_id"].tolist()
    assert assemble("dataset=tables dataset.schema=segments.yaml").task.graph.num_relations == 4


def test_a_row_with_a_time_is_asked_at_that_time_without_its_outcomes(gnnrun):
    sample_files.shop()
    rng = np.random.default_rng(0)
    edit("orders.csv", lambda table: table.assign(refund=rng.random(len(table)).round(2)))
    edit("orders.csv", lambda table: table.assign(returned=(table["refund"].astype(float) > 0.5) * 1))
    line = with_schema(
        SHOP_TABLES.replace("time: ordered_at", "time: ordered_at, outcomes: refund") + "label: orders.returned"
    )
    done = gnnrun(f"{line} epochs=3 task.past_labels=true")
    assert done.metrics["test/roc_auc"] < 0.7
    orders = text_table("orders.csv")
    model = load(done.run)
    before = model.predict(orders=orders)["p_1"]
    after = model.predict(orders=orders.assign(refund=["9", *orders["refund"][1:]]))["p_1"]
    assert after[0] == before[0] and not np.allclose(after, before)


def test_a_column_that_copies_the_label_is_left_out():
    line = sample_files.shop(120)
    last = text_table("churn.csv").query("as_of == '2023-12-27'").set_index("customer_id")["churned"]
    edit("churn.csv", lambda table: table.assign(churned=table["customer_id"].map(last)))
    edit(
        "customers.csv",
        lambda table: table.assign(status=table["customer_id"].map(last).map({"0": "active", "1": "closed"})),
    )
    assert not any("status" in name for name in assemble(line).task.data.past.feature_names)


def test_the_order_of_rows_and_tables_changes_nothing():
    line = f"{sample_files.shop()} epochs=1 hidden=8"
    _, expected = trained(line)
    for name in ("customers", "products", "orders", "churn"):
        edit(f"{name}.csv", lambda table: table.sample(frac=1, random_state=1)[table.columns[::-1]])
    heading, *tables = SHOP_TABLES.splitlines(keepends=True)
    with_schema(SHOP_EXAMPLES + heading + "".join(reversed(tables)))
    assert trained(line)[1] == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("time", ["", "time: orders, ", "time: order, ", "time: orders.ordered_at, "])
def test_a_row_takes_the_time_of_the_row_that_it_names(time):
    sample_files.shop()
    edit("orders.csv", lambda table: table.assign(id=table.index))
    write("items.csv", order=[0, 300, 99999], weight=[1.5, 2.5, 3.5])
    history = assemble(
        with_schema(f"{SHOP_TABLES}  items: {{{time}path: items.csv, links: {{order: orders}}}}\n{SHOP_EXAMPLES}")
    ).record
    times = dict(zip(history.network.ids, history.node_time, strict=True))
    assert [times[f"items:{row}"] for row in (1, 2, 3)] == [times["orders:0"], times["orders:300"], np.inf]


def test_examples_of_one_moment_are_drawn_into_the_parts():
    line = sample_files.shop()
    edit("churn.csv", lambda table: table[table["as_of"] == table["as_of"].max()])
    parts = assemble(line).task.parts
    assert (len(parts.train), len(parts.val), len(parts.test)) == (28, 6, 6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("time: ordered_at, ", "", "tables.orders: it has no time, but ordered_at may say"),
        ("time: as_of, ", "", "is asked about in an earlier row too"),
        ("time: ordered_at", "time: ordered", "tables.orders: orders.csv has no column 'ordered'"),
        ("time: ordered_at", "time: quantity", "cannot be compared"),
        ("time: ordered_at", "time: products", "takes its time from products, which has none"),
        ("sku: products", "sku: product", "Did you mean products?"),
        ("sku: products", "sku: customers", "is not an id in customers.csv, and nor is any other"),
        (", id: sku", "", "needs ids. Add `id: COLUMN`"),
        ("id: sku", "id: price", "is the id of an earlier row too"),
        ("links:", "link:", "tables.orders.link is not a key. Did you mean links?"),
        ("path: orders.csv, ", "", "tables.orders.path is missing"),
        ("  products:", "  top:", "cannot be called 'top'"),
        ("id: sku", "id: sku, outcomes: price", "outcomes has no effect"),
        ("examples:", "label: customers.segment\nexamples:", "Keep one"),
        ("table: customers", "table: products", "is not an id in products.csv"),
        ("label: churned", "label: churned, features: churned", "Take it out"),
        ("tables:", "tables: [", "It must be YAML"),
    ],
)
def test_a_wrong_schema_is_refused_with_the_cause(old, new, message):
    sample_files.shop()
    assert message in refusal(with_schema((SHOP_TABLES + SHOP_EXAMPLES).replace(old, new)))
