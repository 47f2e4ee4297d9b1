"""Small generated files with something to learn. Each function writes them and returns the overrides that read them."""

from pathlib import Path

import numpy as np
import pandas as pd


def network(count=80, seed=0):
    rng = np.random.default_rng(seed)
    group = np.arange(count) % 2
    pd.DataFrame(
        {
            "id": [f"n{node}" for node in range(count)],
            "name": [f"Person {node}" for node in range(count)],
            "age": (40 + 12 * group + 6 * rng.standard_normal(count)).round(2),
            "score": rng.standard_normal(count).round(3),
            "city": rng.choice(["Paris", "Oslo", "Lima"], count),
            "topic": np.array(["art", "law"])[group],
        }
    ).to_csv("nodes.csv", index=False)
    source = np.arange(count).repeat(3)
    target = (source + 2 * rng.integers(1, count // 2, len(source))) % count
    pd.DataFrame({"source": [f"n{node}" for node in source], "target": [f"n{node}" for node in target]}).to_csv(
        "edges.csv", index=False
    )
    return "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.label=topic"


def customers(count=120):
    """A column of each kind. The reviews tell who leaves."""
    rng = np.random.default_rng(0)
    leaves = np.arange(count) % 2 == 0
    first_names = ["Ana", "Ben", "Chloe", "Dev", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jo", "Kim", "Lea"]
    last_names = ["Abe", "Bell", "Cruz", "Diaz", "Eze", "Fox", "Gray", "Hill", "Ito", "Jain"]
    words = [
        rng.choice(["the parcel", "my order", "our box", "the delivery"], count),
        rng.choice(["came", "arrived", "was"], count),
        np.where(leaves, rng.choice(["late", "broken"], count), rng.choice(["early", "intact"], count)),
        rng.choice(["again", "today", "yesterday", "this time"], count),
    ]
    joined = pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(10**6, size=count), unit="min")
    styles = ["jazz", "folk", "rock", "pop", "soul"]
    pd.DataFrame(
        {
            "id": [f"n{node}" for node in range(count)],
            "name": [f"{first_names[node % 12]} {last_names[node // 12 % 10]}" for node in range(count)],
            "age": rng.integers(18, 80, count),
            "spent": np.where(rng.random(count) < 0.1, np.nan, rng.lognormal(3, 1.5, count).round(2)),
            "joined": joined.strftime("%Y-%m-%d %H:%M"),
            "city": rng.choice(["Paris", "Oslo", "Lima"], count),
            "likes": ["|".join(rng.choice(styles, rng.integers(1, 4), replace=False)) for _ in range(count)],
            "review": [" ".join(sentence) for sentence in zip(*words, strict=True)],
            "status": np.where(leaves, "leaves", "stays"),
        }
    ).to_csv("customers.csv", index=False)
    return "dataset=csv dataset.nodes=customers.csv dataset.label=status graph=none"


def labelled_edges():
    line = network()
    edges = pd.read_csv("edges.csv")
    edges.assign(kind=np.where(edges["source"].str[1:].astype(int) % 2, "odd", "even")).to_csv("edges.csv", index=False)
    return line + " task=edge dataset.edge_label=kind"


def fraud(count=5000, share=0.04, seed=0):
    """Frauds are newer accounts with larger amounts, and often pay each other."""
    rng = np.random.default_rng(seed)
    is_fraud = rng.permutation(count) < share * count
    pd.DataFrame(
        {
            "id": [f"a{account}" for account in range(count)],
            "amount": np.exp(4 + 1.2 * is_fraud + rng.standard_normal(count)).round(2),
            "age": (40 - 10 * is_fraud + 10 * rng.standard_normal(count)).round(1),
            "label": np.where(is_fraud, "fraud", "legit"),
        }
    ).to_csv("accounts.csv", index=False)
    source = np.arange(count).repeat(2)
    is_in_ring = is_fraud[source] & (rng.random(len(source)) < 0.4)
    others = rng.integers(count, size=len(source))
    target = np.where(is_in_ring, rng.choice(np.flatnonzero(is_fraud), len(source)), others)
    pd.DataFrame({"source": [f"a{end}" for end in source], "target": [f"a{end}" for end in target]}).to_csv(
        "transfers.csv", index=False
    )
    return "dataset=csv dataset.nodes=accounts.csv dataset.edges=transfers.csv"


def typed():
    """An author's field shows only in the words of their papers. Venues have no features."""
    rng = np.random.default_rng(0)
    nodes = [{"id": f"a{a}", "kind": "author", "age": rng.integers(25, 70), "field": "xy"[a % 2]} for a in range(40)]
    nodes += [
        {
            "id": f"p{p}",
            "kind": "paper",
            "words": round(p % 2 + 0.2 * rng.standard_normal(), 3),
            "pages": rng.integers(4, 20),
        }
        for p in range(80)
    ]
    pd.DataFrame([*nodes, *({"id": f"v{v}", "kind": "venue"} for v in range(3))]).to_csv("nodes.csv", index=False)
    edges = [(f"a{p % 40}", f"p{p}", "writes") for p in range(80)] + [(f"p{p}", f"v{p % 3}", "in") for p in range(80)]
    pd.DataFrame(edges, columns=["source", "target", "relation"]).to_csv("edges.csv", index=False)
    return (
        "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.label=field dataset.node_type=kind "
        "dataset.edge_type=relation dataset.directed=true"
    )


def collection(count=40):
    """Rings and stars, with positions."""
    rng, nodes, edges = np.random.default_rng(0), [], []
    for graph in range(count):
        size, shape = int(rng.integers(4, 9)), ("ring", "star")[graph % 2]
        for node in range(size):
            place = dict(zip(("px", "py"), rng.standard_normal(2).round(3), strict=True))
            nodes.append({"molecule": f"g{graph}", "id": node, **place, "shape": shape})
            if shape == "ring" or node:
                edges.append(
                    {"molecule": f"g{graph}", "source": node, "target": (node + 1) % size if shape == "ring" else 0}
                )
    pd.DataFrame(nodes).to_csv("nodes.csv", index=False)
    pd.DataFrame(edges).to_csv("edges.csv", index=False)
    return (
        "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.graph_id=molecule dataset.label=shape "
        "task=graph"
    )


def molecules():
    chains = [("C" * size + end, size + 3 * len(end)) for size in range(1, 9) for end in ("", "O", "N", "Cl")]
    pd.DataFrame(chains, columns=["SMILES", "size"]).to_csv("molecules.csv", index=False)
    return "dataset=smiles dataset.path=molecules.csv dataset.label=size dataset.label_type=number"


def triples():
    rows = [
        (f"e{a}", "same" if a % 3 == b % 3 else "next", f"e{b}")
        for a in range(24)
        for b in range(24)
        if a != b and (b - a) % 3 < 2
    ]
    pd.DataFrame(rows, columns=["head", "relation", "tail"]).to_csv("triples.csv", index=False)
    return "dataset=triples dataset.path=triples.csv"


def series(rows=900):
    """Three sensors that swing more while walking."""
    rng, step = np.random.default_rng(0), np.arange(rows)
    walking = step // 30 % 2
    table = pd.DataFrame({"time": pd.date_range("2024-01-13", periods=rows, freq="10min")})
    for index, sensor in enumerate(("arm", "hip", "leg")):
        for axis in "xy":
            table[f"{sensor}_{axis}"] = (
                (0.3 + 2 * walking) * np.sin(step + index) + 0.1 * rng.standard_normal(rows)
            ).round(3)
    table.assign(activity=np.array(["sit", "walk"])[walking]).to_csv("series.csv", index=False)
    pd.DataFrame({"sensor": ["arm", "hip", "leg"], "x": [0, 0, 0], "y": [3, 2, 0]}).to_csv("places.csv", index=False)
    return "dataset=series dataset.path=series.csv dataset.positions=places.csv dataset.window=8 dataset.stride=2"


def series_by_day():
    """The same series, in a file for each day."""
    line = series()
    table = pd.read_csv("series.csv")
    for number, (_, rows) in enumerate(table.groupby(table["time"].str[:10]), start=1):
        rows.to_csv(f"day_{number}.csv", index=False)
    return line.replace("series.csv", "day_*.csv")


def meter(rows=1500):
    rng = np.random.default_rng(0)
    kettle = 2000 * (np.convolve(rng.random(rows) < 0.04, np.ones(3), "same") > 0)
    total = (kettle + 200 + 30 * rng.standard_normal(rows)).round(1)
    pd.DataFrame(
        {"time": pd.date_range("2024-01-13", periods=rows, freq="min"), "mains": total, "kettle": kettle}
    ).to_csv("meter.csv", index=False)
    return (
        "dataset=series dataset.path=meter.csv dataset.label=kettle dataset.label_type=number dataset.window=9 "
        "dataset.stride=1 task=disaggregate graph=markov model=gcn"
    )


def events(rows=700):
    rng = np.random.default_rng(0)
    cooking = np.arange(rows) // 25 % 2
    pd.DataFrame(
        {
            "time": pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(1, 900, rows).cumsum(), "s"),
            "sensor": np.array([["bed", "lamp"], ["stove", "fridge"]])[cooking, rng.integers(2, size=rows)],
            "value": rng.choice(["ON", "OFF"], rows),
            "activity": np.array(["sleep", "cook"])[cooking],
        }
    ).to_csv("events.csv", index=False)
    return "dataset=events dataset.path=events.csv dataset.window=6 dataset.stride=2"


def scans(rows=300):
    rng = np.random.default_rng(0)
    points, where = rng.random((12, 2)) * 100, (rng.random((rows, 2)) * 100).round(1)
    distance = np.linalg.norm(where[:, None] - points, axis=2)
    table = pd.DataFrame(
        np.where(distance < 45, (-30 - distance).round(), 100), columns=[f"ap{index}" for index in range(12)]
    )
    table.assign(x=where[:, 0], y=where[:, 1] + 4_800_000, floor=(where[:, 0] > 50) * 1).to_csv(
        "scans.csv", index=False
    )
    return "dataset=scans dataset.path=scans.csv"


def ratings():
    """Two camps of users who like opposite halves of the items, so biases say nothing."""
    rng = np.random.default_rng(0)
    rows = [
        (f"u{user}", f"i{item}", int(np.clip(1 + 4 * ((user + item) % 2) + rng.integers(-1, 2), 1, 5)))
        for user in range(60)
        for item in range(20)
        if rng.random() < 0.7
    ]
    pd.DataFrame(rows, columns=["user", "item", "rating"]).to_csv("ratings.csv", index=False)
    return "dataset=ratings dataset.path=ratings.csv graph.k=5"


def clicks(users=60, items=90):
    """Each of three camps of users chooses among its own third of the items, so popularity says little."""
    rng = np.random.default_rng(0)
    pairs = [(user, item) for user in range(users) for item in range(user % 3, items, 3) if rng.random() < 0.5]
    rows = [(f"u{user}", f"i{item}") for user, item in pairs]
    pd.DataFrame(rows, columns=["user", "item"]).to_csv("clicks.csv", index=False)
    return "dataset=ratings dataset.path=clicks.csv"


def ratings_of_users_and_items():
    return ratings().replace("graph.k=5", "task=completion model.channels_per_type=8")


def films(count=120):
    """One table. A director keeps to one genre, of which a single film's budget says little."""
    rng = np.random.default_rng(0)
    director = rng.integers(count // 8, size=count)
    pd.DataFrame(
        {
            "id": [f"f{film}" for film in range(count)],
            "budget": (20 + 4 * (director % 2) + 4 * rng.standard_normal(count)).round(1),
            "director": [f"Director {number}" for number in director],
            "actors": ["|".join(f"Actor {number}" for number in rng.choice(count, 2, False)) for _ in range(count)],
            "genre": np.array(["comedy", "drama"])[director % 2],
        }
    ).to_csv("films.csv", index=False)
    return "dataset=csv dataset.nodes=films.csv dataset.label=genre"


def payments(count=400, accounts=30, seed=0):
    """A few accounts cheat again and again, and each account has a few others that it mostly pays."""
    rng = np.random.default_rng(seed)
    payer = rng.integers(accounts, size=count)
    payee = (
        payer + np.where(rng.random(count) < 0.8, rng.integers(1, 3, count), rng.integers(1, accounts, count))
    ) % accounts
    minutes = np.sort(rng.integers(90 * 24 * 60, size=count))
    pd.DataFrame(
        {
            "source": [f"a{account}" for account in payer],
            "target": [f"a{account}" for account in payee],
            "time": (pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, unit="min")).strftime("%Y-%m-%d %H:%M"),
            "amount": rng.lognormal(3, 1, count).round(2),
            "fraud": np.where(rng.random(count) < np.where(payer % 3 == 0, 0.9, 0.1), "yes", "no"),
        }
    ).to_csv("payments.csv", index=False)
    return "dataset=csv dataset.edges=payments.csv task=edge dataset.edge_label=fraud dataset.edge_features=amount"


def messages():
    payments()
    return "dataset=csv dataset.edges=payments.csv task=link"


def papers(count=150, seed=0):
    """Each cites earlier ones, mostly of its own field."""
    rng = np.random.default_rng(seed)
    field = np.arange(count) % 2
    pd.DataFrame(
        {
            "id": [f"p{paper}" for paper in range(count)],
            "year": 2000 + np.arange(count) // 10,
            "length": (10 + 2 * field + rng.standard_normal(count)).round(2),
            "field": np.array(["art", "law"])[field],
        }
    ).to_csv("papers.csv", index=False)
    citing = np.arange(12, count).repeat(3)
    cited = citing % 2 + 2 * rng.integers(citing // 2)
    ends = {"source": [f"p{paper}" for paper in citing], "target": [f"p{paper}" for paper in cited]}
    pd.DataFrame(ends).to_csv("citations.csv", index=False)
    return "dataset=csv dataset.nodes=papers.csv dataset.edges=citations.csv dataset.label=field dataset.time=year"


def dated_ratings(count=400, seed=0):
    rng = np.random.default_rng(seed)
    user, item = rng.integers(25, size=count), rng.integers(30, size=count)
    pd.DataFrame(
        {
            "user": user,
            "item": item,
            "rating": (1 + user % 3 + item % 2 + rng.integers(2, size=count)),
            "timestamp": 1_700_000_000 + 3600 * np.sort(rng.integers(2000, size=count)),
        }
    ).to_csv("dated_ratings.csv", index=False)
    return "dataset=ratings dataset.path=dated_ratings.csv"


def dated_triples(count=400, seed=0):
    rng = np.random.default_rng(seed)
    head, relation = rng.integers(25, size=count), rng.integers(3, size=count)
    pd.DataFrame(
        {
            "head": [f"e{entity}" for entity in head],
            "relation": np.array(["visits", "praises", "blames"])[relation],
            "tail": [f"e{entity}" for entity in (head + 1 + relation + 3 * rng.integers(2, size=count)) % 25],
            "date": (pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(60, size=count), unit="D")),
        }
    ).to_csv("dated_triples.csv", index=False)
    return "dataset=triples dataset.path=dated_triples.csv"


SHOP_TABLES = """tables:
  customers: {path: customers.csv, id: customer_id}
  products: {path: products.csv, id: sku}
  orders: {path: orders.csv, time: ordered_at, links: {customer_id: customers, sku: products}}
"""
SHOP_EXAMPLES = "examples: {path: churn.csv, table: customers, id: customer_id, time: as_of, label: churned}\n"


def shop(customers=40, seed=0):
    """Customers stop ordering at some point. One has churned if they order nothing in the next 60 days."""
    rng = np.random.default_rng(seed)
    start = pd.Timestamp("2023-01-01")
    ids = np.array([f"c{customer}" for customer in range(customers)])
    is_business = np.arange(customers) % 2
    pd.DataFrame(
        {
            "customer_id": ids,
            "age": rng.integers(18, 80, customers),
            "segment": np.array(["home", "business"])[is_business],
        }
    ).to_csv("customers.csv", index=False)
    skus = np.array([f"s{product}" for product in range(12)])
    prices = np.where(np.arange(12) % 2, 80, 10) + rng.integers(10, size=12)
    pd.DataFrame({"sku": skus, "price": prices}).to_csv("products.csv", index=False)

    last_day = rng.integers(100, 900, customers)
    buyer = np.arange(customers).repeat(last_day.clip(max=540) // 25)
    day = (rng.random(len(buyer)) * last_day.clip(max=540)[buyer]).astype(int)
    pd.DataFrame(
        {
            "customer_id": ids[buyer],
            "sku": skus[2 * rng.integers(6, size=len(buyer)) + is_business[buyer]],
            "quantity": rng.integers(1, 5, len(buyer)),
            "ordered_at": start + pd.to_timedelta(day, unit="D"),
        }
    ).sort_values("ordered_at").to_csv("orders.csv", index=False)

    asked = [(customer, as_of) for as_of in range(120, 481, 60) for customer in range(customers)]
    pd.DataFrame(
        {
            "customer_id": [ids[customer] for customer, _ in asked],
            "as_of": [start + pd.Timedelta(days=as_of) for _, as_of in asked],
            "churned": [int(not ((buyer == who) & (day >= when) & (day < when + 60)).any()) for who, when in asked],
        }
    ).to_csv("churn.csv", index=False)
    Path("shop.yaml").write_text(SHOP_TABLES + SHOP_EXAMPLES)
    return "dataset=tables dataset.schema=shop.yaml"


def shop_without_times():
    shop()
    Path("segments.yaml").write_text(SHOP_TABLES + "label: customers.segment\n")
    return "dataset=tables dataset.schema=segments.yaml"


def customers_to_score():
    pd.DataFrame({"customer_id": ["c0", "c1", "c2"], "as_of": "2024-07-01"}).to_csv("to_score.csv", index=False)
